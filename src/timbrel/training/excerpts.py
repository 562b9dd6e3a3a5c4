"""Choosing which sounds of the examples are played in simulated streams, and how often."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np

from timbrel.model.summary import Kind
from timbrel.training.dataset import Clip, Piece, evenly
from timbrel.training.segmentation import LASTING_SECONDS
from timbrel.training.simulation import SHORT_LEAD_SECONDS, Excerpt

MOST_SOUNDS = 40
# Takes for each label, shared among its sounds: whole ones, up to so many seconds, and short ones.
WHOLE_TAKES, WHOLE_SECONDS = 70, 120
SHORT_TAKES, TAKES_STEP = 240, 1.3
# What really came before and after a sound is played with it, up to this long.
AROUND_SECONDS = 0.3
# A sound's echo has this long to die away before the next one's lead begins.
ECHO_SECONDS = 0.1
# Two bursts within this time are one word.
ONE_WORD_SECONDS = 1.0
TAILS = 10


class Source(NamedTuple):
    """One sound of a label."""

    excerpt: Excerpt
    code: int
    recording: Hashable
    whole_takes: int
    short_takes: int
    level_db: float
    together: tuple[int, ...]
    """The codes of other labels that sound in it."""


def _times(clip: Clip, piece: Piece, kind: Kind) -> Iterator[tuple[float, float, float, float]]:
    """The lead, start, end and tail of each sound in a piece."""
    first, last = clip.example.start or 0, clip.example.end or np.inf
    if clip.example.at_onset:
        # Other taught sounds may lie just before a mark.
        end = min(first + max(piece.seconds, 0.05), last)
        yield max(first - SHORT_LEAD_SECONDS, 0), first, end, last
        return
    sounds = piece.sounds
    if kind == "lasting" and (piece.kind != kind or piece.seconds > LASTING_SECONDS):
        yield piece.whole[0], *piece.whole, piece.whole[1]
        return
    if kind != "hit" and len(sounds) == 2 and sounds[1][1] - sounds[0][0] < ONE_WORD_SECONDS:
        sounds = [(sounds[0][0], sounds[1][1])]
    free_from = [first, *(end + ECHO_SECONDS for _, end in sounds[:-1])]
    free_until = [*(start for start, _ in sounds[1:]), last]
    for (start, end), since, until in zip(sounds, free_from, free_until, strict=True):
        lead, tail = max(start - AROUND_SECONDS, since), min(end + AROUND_SECONDS, until)
        yield min(lead, start), start, end, max(tail, end)


def choose_sources(
    clips: list[Clip], labels: list[str], kind: Kind, *, sustained: bool
) -> list[Source]:
    """For one label's clips."""
    found = [
        (
            Excerpt(
                clip.example.path,
                *times,
                clip.example.at_onset,
                clip.fingerprint + n.to_bytes(4),
                clip.example.channel,
            ),
            clip,
        )
        for clip in clips
        for n, times in enumerate(each for p in clip.pieces for each in _times(clip, p, kind))
    ]
    found = evenly(found, MOST_SOUNDS)
    seconds = sum(excerpt.end - excerpt.start + 0.5 for excerpt, _ in found)
    whole = int(np.clip(min(WHOLE_TAKES / len(found), WHOLE_SECONDS / seconds), 1, 24))
    # The opening of a sustained sound mostly has to be told from hits, which needs fewer takes.
    wanted = SHORT_TAKES / (4 if sustained else 1) / len(found)
    # In steps, so that one more example seldom makes all the others be simulated again.
    short = int(np.clip(TAKES_STEP ** np.round(np.log(wanted) / np.log(TAKES_STEP)), 2, 48))
    return [
        Source(
            *(excerpt, labels.index(clip.example.label), clip.recording, whole, short),
            level_db=clip.pieces[0].level_db,
            together=tuple(n for n, label in enumerate(labels) if label in clip.example.together),
        )
        for excerpt, clip in found
    ]


def choose_tails(sources: list[Source]) -> tuple[Excerpt, ...]:
    """A few sounds, from each label in turn. One more example seldom changes which."""
    turns, ranked = dict.fromkeys((source.code for source in sources), 0), []
    for source in sorted(sources, key=lambda source: source.excerpt.seed):
        turns[source.code] += 1
        ranked.append((turns[source.code], source.excerpt))
    return tuple(excerpt for _, excerpt in sorted(ranked, key=lambda pair: pair[0])[:TAILS])
