"""The moments of recordings that are most like some examples."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from timbrel.events import Match
from timbrel.search.salience import HOP_S
from timbrel.search.templates import COARSER, SLACK_FRAMES, Template, coarse, sharpened
from timbrel.training.dataset import evenly

# A quick pass with a few of the examples proposes candidates, which all of them then score.
PROPOSERS, CANDIDATES = 8, 3000
BATCH = 500
# The likest examples count most in this mean.
EXPONENT = 8
# Two matches lie at least this share of their length apart.
APART = 0.8


class Stretch(NamedTuple):
    """A part of a recording."""

    path: str
    start: float
    salience: np.ndarray


class Candidate(NamedTuple):
    likeness: float
    path: str
    middle: float
    end_of_audio: float
    patch: np.ndarray


def _mean(likenesses: list[np.ndarray]) -> np.ndarray:
    squares = np.square(np.maximum(likenesses, 0))
    return np.mean(squares ** (EXPONENT // 2), axis=0) ** (1 / EXPONENT)


def find_moments(
    stretches: Iterable[Stretch], wanted: list[Template], unwanted: list[Template], top: int
) -> Iterator[Match]:
    """Best first. There are `top` or more, if the recordings are long enough."""
    most, kept, least = CANDIDATES + top, list[Candidate](), 0.0
    width = max(one.frames for one in wanted + unwanted) + 2 * SLACK_FRAMES + 2
    for stretch in stretches:
        kept += _proposed(stretch, evenly(wanted, PROPOSERS), width, least)
        if len(kept) > most:
            kept.sort(key=lambda one: (-one.likeness, one.path, one.middle))
            del kept[most:]
            least = kept[-1].likeness
    scored = []
    for first in range(0, len(kept), BATCH):
        batch = kept[first : first + BATCH]
        patches = sharpened(np.array([one.patch for one in batch]))
        squares = np.square(patches)
        like = [one.against(patches, squares) for one in wanted]
        unlike = np.max([0 * like[0], *(one.against(patches, squares) for one in unwanted)], axis=0)
        # What is nearer to an unwanted sound than to any wanted one loses the difference.
        scores = _mean(like) - np.maximum(unlike - np.max(like, axis=0), 0)
        for one, score, likest in zip(batch, scores.tolist(), np.argmax(like, axis=0), strict=True):
            half_s = wanted[likest].frames * HOP_S / 2
            edges = max(one.middle - half_s, 0), min(one.middle + half_s, one.end_of_audio)
            scored.append(Match(one.path, *edges, score))
    return _apart(sorted(scored, key=lambda match: (-match.score, match.path, match.start)))


def _proposed(
    stretch: Stretch, templates: list[Template], width: int, least: float
) -> list[Candidate]:
    padded = np.pad(stretch.salience, ((COARSER * width,) * 2, (0, 0)))
    spectrogram, count = coarse(padded), len(stretch.salience) // COARSER
    squares = np.square(spectrogram)
    along = [
        one.along(spectrogram, squares)[width - one.frames // COARSER // 2 :] for one in templates
    ]
    likeness = _mean([each[: count + 1] for each in along])
    reach = max(min(one.frames for one in templates) // COARSER // 2, 1)
    highest, around = likeness, np.pad(likeness, reach)
    for at in range(2 * reach + 1):
        highest = np.maximum(highest, around[at : at + len(likeness)])
    peaks = np.flatnonzero((likeness == highest) & (likeness > least))
    patches = padded[(COARSER * (peaks + width) - width // 2)[:, None] + np.arange(width)]
    end = stretch.start + len(stretch.salience) * HOP_S
    # A frame holds the audio before its end.
    middles = stretch.start + np.maximum(COARSER * peaks - 0.5, 0) * HOP_S
    return [
        Candidate(own, stretch.path, middle, end, patch.copy())
        for own, middle, patch in zip(
            likeness[peaks].tolist(), middles.tolist(), patches, strict=True
        )
    ]


def overlap(first: Match, second: Match) -> bool:
    """Whether two stretches of one recording are the same moment."""
    lengths = first.end - first.start + second.end - second.start
    return abs(first.start + first.end - second.start - second.end) < APART * lengths


def _apart(matches: list[Match]) -> Iterator[Match]:
    given: dict[str, list[Match]] = defaultdict(list)
    for match in matches:
        if match.end > match.start and not any(
            overlap(match, other) for other in given[match.path]
        ):
            given[match.path].append(match)
            yield match
