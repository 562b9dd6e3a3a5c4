"""Reading each example once, and measuring it whole, as it is and in other rooms."""

import hashlib
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from timbrel.audio.examples import POINT_LABEL_S, Example
from timbrel.audio.files import AudioFile, read_audio
from timbrel.dsp.bands import TOP_HZ
from timbrel.dsp.bandwidth import Bandwidth
from timbrel.dsp.levels import loudest_db
from timbrel.dsp.segments import FRAME_SECONDS
from timbrel.errors import AudioError
from timbrel.features.pieces import first_piece, pieces
from timbrel.features.recipe import Recipe
from timbrel.model.measuring import too_high
from timbrel.model.summary import Kind
from timbrel.training.augmentation import elsewhere
from timbrel.training.segmentation import room_of, shape_of

# A long recording is learned from this many of its pieces, spread over its length.
MOST_PIECES = 24
MOST_HITS = 8
SHORTENED_SECONDS = (0.07, 0.2)
# The noise in a marked recording is measured this far on each side of a mark.
AROUND_SECONDS = 1.5


@dataclass
class Piece:
    """Up to eight seconds of an example."""

    points: np.ndarray
    """The clean point, then one for each augmented copy."""
    kind: Kind
    seconds: float
    level_db: float
    whole: tuple[float, float]
    """Its audible part, in seconds from the start of the file."""
    sounds: list[tuple[float, float]]
    """Each separate sound in it."""
    pause_seconds: float
    shortened: list[np.ndarray] = field(default_factory=list)
    """The point of a single hit, cut short."""
    hits: list[np.ndarray] = field(default_factory=list)
    """For a row of hits, `points` for each of them alone."""


@dataclass
class Clip:
    example: Example
    fingerprint: bytes = b""
    """The same for the same audio. It also seeds the copies, so a file's name changes nothing."""
    pieces: list[Piece] = field(default_factory=list)
    """Empty if it cannot be learned from."""
    fault: str | None = None
    """Why not, unless it is simply silent."""
    is_telephone: bool = False

    @property
    def recording(self) -> bytes | Path:
        """The same for clips that must share a fold: parts of one file, and copies of one."""
        return self.fingerprint if self.example.start is None else self.example.path


def evenly[Item](items: list[Item], most: int) -> list[Item]:
    return [items[i] for i in np.linspace(0, len(items) - 1, min(len(items), most), dtype=int)]


def measure_clip(example: Example, recipe: Recipe, copies: int) -> Clip:
    try:
        return _measured(example, recipe, copies)
    except AudioError as error:
        return Clip(example, fault=str(error))


def _room_around(example: Example, recipe: Recipe) -> np.ndarray | None:
    """The noise of the recording that an onset was marked in."""
    if not example.at_onset or example.start is None:
        return None
    span = max(example.start - AROUND_SECONDS, 0), example.start + AROUND_SECONDS
    with warnings.catch_warnings(action="ignore"):
        return room_of(
            first_piece(*read_audio(example.path, *span, example.channel), recipe.top_hz),
            marked=True,
        )


def _points(
    samples: np.ndarray, rate: int, recipe: Recipe, copies: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """Of the sound's augmented copies."""
    copied = elsewhere(samples - samples.mean(), rate, copies, rng)
    return [recipe.point(first_piece(copy, rate, recipe.top_hz)) for copy in copied]


def _measure_hits(
    piece: Piece, samples: np.ndarray, rate: int, recipe: Recipe, rng: np.random.Generator
) -> None:
    starts = [max(round((start - piece.whole[0]) * rate), 0) for start, _ in piece.sounds]
    hits = evenly(np.split(samples, starts)[1:], MOST_HITS)

    def point(part: np.ndarray) -> np.ndarray:
        return recipe.point(first_piece(part, rate, recipe.top_hz))

    if len(hits) == 1:
        piece.shortened = [point(hits[0][: round(rng.uniform(*SHORTENED_SECONDS) * rate)])]
    elif len(hits) > 2:
        piece.hits = [np.vstack((point(hit), *_points(hit, rate, recipe, 3, rng))) for hit in hits]


def _measured(example: Example, recipe: Recipe, copies: int) -> Clip:
    digest, offset = hashlib.blake2b(digest_size=8), example.start or 0.0
    only_block: list[np.ndarray] = []
    lengths: list[int] = []

    def blocks(file: AudioFile) -> Iterator[np.ndarray]:
        for number, block in enumerate(file.blocks(offset, example.end)):
            digest.update(np.ascontiguousarray(block).data)
            only_block[:] = [block] if number == 0 else []
            lengths.append(len(block))
            yield block

    found: list[tuple[float, Piece]] = []
    with AudioFile(example.path, example.channel) as file:
        rate, around, band = file.rate, _room_around(example, recipe), Bandwidth(file.rate)
        for sound in pieces(band.watching(blocks(file)), rate, recipe.top_hz):
            if not sound.silent:
                shape = shape_of(sound, room_of(sound) if around is None else around)
                start = offset + sound.start
                # A frame holds the 32 ms before its end.
                spans = [
                    (
                        max(start + (first - 3) * FRAME_SECONDS, offset),
                        min(start + stop * FRAME_SECONDS, example.end or np.inf),
                    )
                    for first, stop in [(sound.span.start, sound.span.stop), *shape.spans]
                ]
                kind = "bounded" if example.at_onset and shape.kind == "lasting" else shape.kind
                point = recipe.point(sound)[None]
                piece = Piece(
                    point, kind, shape.seconds, 0, spans[0], spans[1:], shape.pause_seconds
                )
                found.append((sound.level_db, piece))
    if example.end and sum(lengths) / rate < max(example.end - offset - POINT_LABEL_S, 1e-9):
        raise AudioError(f"The label at {offset:g} s lies past the end of {example.path}.")
    if band.lies_above():
        raise AudioError(too_high(str(example.path), TOP_HZ))
    if not found:
        return Clip(example)

    loudest = max(level_db for level_db, _ in found)
    kept = [piece for level_db, piece in found if level_db > loudest - 25]
    kept = evenly(kept, MOST_PIECES)
    for number, piece in enumerate(kept):
        if only_block:
            samples = only_block[0][slice(*(round((time - offset) * rate) for time in piece.whole))]
        else:
            samples = read_audio(example.path, *piece.whole, example.channel)[0]
        piece.level_db = loudest_db(samples, rate)
        rng = np.random.default_rng([number, *digest.digest()])
        wanted = copies if len(kept) < 4 else 2
        piece.points = np.vstack((piece.points, *_points(samples, rate, recipe, wanted, rng)))
        if piece.kind == "hit" and len(samples):
            _measure_hits(piece, samples, rate, recipe, rng)
    return Clip(example, digest.digest(), kept, is_telephone=band.is_telephone)
