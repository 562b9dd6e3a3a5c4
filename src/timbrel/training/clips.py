"""Reading each example once, and measuring it whole, as it is and in other rooms."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from timbrel.audio.examples import POINT_LABEL_S, Example
from timbrel.audio.files import AudioFile, read_audio
from timbrel.dsp.levels import loudest_db
from timbrel.dsp.segments import FRAME_SECONDS
from timbrel.errors import AudioError
from timbrel.features.pieces import first_piece, pieces
from timbrel.features.recipe import Recipe
from timbrel.model.summary import Kind
from timbrel.training.augmentation import elsewhere
from timbrel.training.shapes import shape_of

# A long recording is learned from this many of its pieces, spread over its length.
MOST_PIECES = 24
Item = TypeVar("Item")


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


@dataclass
class Clip:
    example: Example
    fingerprint: bytes = b""
    """The same for the same audio. It also seeds the copies, so a file's name changes nothing."""
    pieces: list[Piece] = field(default_factory=list)
    """Empty if it cannot be learned from."""
    fault: str | None = None
    """Why not, unless it is simply silent."""


def evenly(items: list[Item], most: int) -> list[Item]:
    return [items[i] for i in np.linspace(0, len(items) - 1, min(len(items), most), dtype=int)]


def measure_clip(example: Example, recipe: Recipe, copies: int) -> Clip:
    try:
        return _measured(example, recipe, copies)
    except AudioError as error:
        return Clip(example, fault=str(error))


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
    with AudioFile(example.path) as file:
        rate = file.rate
        for sound in pieces(blocks(file), rate, recipe.top_hz):
            if not sound.silent:
                shape, start = shape_of(sound), offset + sound.start
                # A frame holds the 32 ms before its end.
                spans = [
                    (
                        max(start + (first - 3) * FRAME_SECONDS, offset),
                        min(start + stop * FRAME_SECONDS, example.end or np.inf),
                    )
                    for first, stop in [(sound.span.start, sound.span.stop), *shape.spans]
                ]
                piece = Piece(
                    recipe.point(sound)[None], shape.kind, shape.seconds, 0, spans[0], spans[1:]
                )
                found.append((sound.level_db, piece))
    if example.end and sum(lengths) / rate < max(example.end - offset - POINT_LABEL_S, 1e-9):
        raise AudioError(f"The label at {offset:g} s lies past the end of {example.path}.")
    if not found:
        return Clip(example)

    loudest = max(level_db for level_db, _ in found)
    kept = [piece for level_db, piece in found if level_db > loudest - 25]
    kept = evenly(kept, MOST_PIECES)
    for number, piece in enumerate(kept):
        if only_block:
            samples = only_block[0][slice(*(round((time - offset) * rate) for time in piece.whole))]
        else:
            samples = read_audio(example.path, *piece.whole)[0]
        piece.level_db = loudest_db(samples, rate)
        rng = np.random.default_rng([number, *digest.digest()])
        wanted = copies if len(kept) < 4 else 2
        copied = elsewhere(samples - samples.mean(), rate, wanted, rng)
        sounds = (first_piece(copy, rate, recipe.top_hz) for copy in copied)
        piece.points = np.vstack((piece.points, *map(recipe.point, sounds)))
    return Clip(example, digest.digest(), kept)
