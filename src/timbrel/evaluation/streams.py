"""Figures for listening, from the sounds marked in recordings and the events that were heard."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from timbrel.audio.annotations import UNSCORED, Span
from timbrel.evaluation.clips import share
from timbrel.events import Event

# How far an event's start may lie from the mark. A word's start is vaguer than a hit's.
TOLERANCE_S = {"hit": 0.05, "bounded": 0.2}


class Take(NamedTuple):
    """One recording: its marks, the "end" events heard in it, and its length."""

    spans: Sequence[Span]
    events: Sequence[Event]
    seconds: float


@dataclass(frozen=True)
class Detection:
    """How well the sounds of one label, or of all, were heard. Delays are medians."""

    f1: float | None
    sounds: int
    right: int
    missed: int
    false: int
    events_per_sound: float | None
    delay_ms: float | None
    """From a sound's start to the decision."""
    delay_p90_ms: float | None
    delay_after_end_ms: float | None
    """From a sound's end to the decision: negative when it was named while still sounding."""


@dataclass(frozen=True)
class AtStrictness:
    strictness: float
    found: float | None
    """The share of the marked sounds."""
    false_per_hour: float | None
    f1: float | None


@dataclass(frozen=True)
class StreamScore(Detection):
    recordings: int
    seconds: float
    false_per_hour: float | None
    untaught: int
    """Marked sounds that the model was not taught."""
    untaught_labelled: int
    labels: dict[str, Detection]
    kinds: dict[str, str]
    by_strictness: list[AtStrictness] = field(default_factory=list)


@dataclass
class Matching:
    """The marks and events of one label in one recording, paired."""

    right: list[tuple[Span, Event]] = field(default_factory=list)
    missed: list[Span] = field(default_factory=list)
    false: list[Event] = field(default_factory=list)
    events: int = 0
    by_second: bool = False
    agreed: int = 0
    """F1 is twice this over `compared`. Both count seconds if `by_second`, or else sounds."""
    compared: int = 0


def match_take(take: Take, kinds: Mapping[str, str]) -> dict[str, Matching]:
    """Pairs the marks with the events, label by label."""
    spans: dict[str, list[Span]] = defaultdict(list)
    events: dict[str, list[Event]] = defaultdict(list)
    for span in sorted(take.spans, key=lambda span: span.start):
        spans[span.label].append(span)
    for event in sorted(take.events, key=lambda event: event.start):
        events[event.label].append(event)
    return {
        label: _by_onset(spans[label], events[label], spans[UNSCORED], TOLERANCE_S[kind])
        if kind in TOLERANCE_S
        else _by_second(spans[label], events[label], spans[UNSCORED])
        for label, kind in kinds.items()
    }


def _near(starts: list[float], time: float, tolerance_s: float) -> range:
    return range(bisect_left(starts, time - tolerance_s), bisect_right(starts, time + tolerance_s))


def _by_onset(
    spans: list[Span], events: list[Event], unscored: list[Span], tolerance_s: float
) -> Matching:
    """One to one: each mark takes the closest free event within the tolerance."""
    matching, starts, free = Matching(), [event.start for event in events], dict(enumerate(events))
    for span in spans:
        near = [i for i in _near(starts, span.start, tolerance_s) if i in free]
        if near:
            _, closest = min((abs(starts[i] - span.start), i) for i in near)
            matching.right.append((span, free.pop(closest)))
        else:
            matching.missed.append(span)
    for span in unscored:
        for i in _near(starts, span.start, tolerance_s):
            free.pop(i, None)
    matching.false = list(free.values())
    matching.agreed = len(matching.right)
    matching.events = matching.agreed + len(matching.false)
    matching.compared = len(spans) + matching.events
    return matching


def _end(sound: Span | Event) -> float:
    return sound.start if sound.end is None else sound.end


def _overlap(span: Span, event: Event) -> bool:
    return event.start < span.end and _end(event) > span.start


def _seconds(sounds: Iterable[Span | Event]) -> set[int]:
    """The seconds whose middle lies within one of the sounds."""
    return {
        second
        for sound in sounds
        for second in range(math.ceil(sound.start - 0.5), math.ceil(_end(sound) - 0.5))
    }


def _by_second(spans: list[Span], events: list[Event], unscored: list[Span]) -> Matching:
    matching = Matching(events=len(events), by_second=True)
    for span in spans:
        during = [event for event in events if _overlap(span, event)]
        if during:
            matching.right.append((span, min(during, key=lambda event: event.decided)))
        else:
            matching.missed.append(span)
    excuses = spans + unscored
    matching.false = [e for e in events if not any(_overlap(span, e) for span in excuses)]
    marked = _seconds(spans)
    heard = _seconds(events) - (_seconds(unscored) - marked)
    matching.agreed, matching.compared = len(marked & heard), len(marked) + len(heard)
    return matching


def _f1(matchings: Sequence[Matching]) -> float | None:
    """Seconds and onsets do not add up: each has its own F1, weighted by its sounds."""
    total, weights = 0.0, 0
    for by_second in (False, True):
        alike = [matching for matching in matchings if matching.by_second == by_second]
        if compared := sum(matching.compared for matching in alike):
            weight = sum(len(m.right) + len(m.missed) + len(m.false) for m in alike)
            total += weight * 2 * sum(matching.agreed for matching in alike) / compared
            weights += weight
    return share(total, weights)


def _quantile_ms(seconds: list[float], quantile: float) -> float | None:
    return 1000 * float(np.quantile(seconds, quantile, method="higher")) if seconds else None


def _detection(matchings: Sequence[Matching]) -> Detection:
    right = [pair for matching in matchings for pair in matching.right]
    missed = sum(len(matching.missed) for matching in matchings)
    # A mark can be a little late, but no sound is named before it is made.
    delays = [max(0.0, event.decided - span.start) for span, event in right]
    return Detection(
        f1=_f1(matchings) if right or missed else None,
        sounds=len(right) + missed,
        right=len(right),
        missed=missed,
        false=sum(len(matching.false) for matching in matchings),
        events_per_sound=share(sum(matching.events for matching in matchings), len(right) + missed),
        delay_ms=_quantile_ms(delays, 0.5),
        delay_p90_ms=_quantile_ms(delays, 0.9),
        delay_after_end_ms=_quantile_ms([event.decided - span.end for span, event in right], 0.5),
    )


def _fooled(span: Span, matchings: Mapping[str, Matching], kinds: Mapping[str, str]) -> bool:
    for label, matching in matchings.items():
        early_s = TOLERANCE_S.get(kinds[label], TOLERANCE_S["bounded"])
        last = span.end if span.end > span.start else span.start + early_s
        if any(span.start - early_s <= event.start <= last for event in matching.false):
            return True
    return False


def score_takes(takes: Sequence[Take], kinds: Mapping[str, str]) -> StreamScore:
    """`kinds` says of each taught label whether it is a "hit", "bounded" or "lasting"."""
    matched = [match_take(take, kinds) for take in takes]
    overall = _detection([matching for matchings in matched for matching in matchings.values()])
    fooled = [
        _fooled(span, matchings, kinds)
        for take, matchings in zip(takes, matched, strict=True)
        for span in take.spans
        if span.label not in kinds and span.label != UNSCORED
    ]
    seconds = sum(take.seconds for take in takes)
    return StreamScore(
        **vars(overall),
        recordings=len(takes),
        seconds=seconds,
        false_per_hour=share(3600 * overall.false, seconds),
        untaught=len(fooled),
        untaught_labelled=sum(fooled),
        labels={label: _detection([matchings[label] for matchings in matched]) for label in kinds},
        kinds=dict(kinds),
    )


def at_strictness(strictness: float, score: StreamScore) -> AtStrictness:
    return AtStrictness(
        strictness, share(score.right, score.sounds), score.false_per_hour, score.f1
    )
