"""What the detector does with held-out streams, each heard by the detector of its fold."""

from collections.abc import Callable, Container
from dataclasses import replace
from statistics import mean, median
from typing import NamedTuple

import numpy as np

from timbrel.detection.candidates import Observations, Window
from timbrel.detection.decisions import detect
from timbrel.detection.detector import Detector, Profile, Settings
from timbrel.detection.tracks import Vote
from timbrel.evaluation.streams import TOLERANCE_S
from timbrel.model.summary import Summary
from timbrel.training.background import MINUTES, Sample
from timbrel.training.excerpts import Source
from timbrel.training.simulation import Stream
from timbrel.training.window_fitting import FOLDS

Hear = Callable[[int, Observations], list[Vote]]
"""The votes that named the sounds of a stream, for the detector of a fold."""


class Trials(NamedTuple):
    labels: list[str]
    detectors: list[Detector]
    streams: list[tuple[Source, int, Stream]]
    shipped: dict[Window, Sample]
    unproven: Container[int]
    """Labels with one recording, none of whose sounds was really held out."""

    def report(
        self, summary: Summary, strictness: float = 0.5, check: Callable[[], None] = lambda: None
    ) -> Summary:
        """`summary` with the live figures in it. `check` is called often, and may raise to stop."""
        settings = Settings(strictness=strictness)

        def hear(fold: int, observations: Observations) -> list[Vote]:
            check()
            return [track.vote for track in detect(self.detectors[fold], observations, settings)]

        found, delays_ms = _found_and_delays(hear, self.detectors[0].profiles, self.streams)
        shares = [None if code in self.unproven else share for code, share in enumerate(found)]
        scored = [share for share in shares if share is not None]
        false = _false_per_hour(hear, len(self.labels), self.shipped)
        return replace(
            summary,
            live_accuracy=mean(scored) if scored else None,
            found=dict(zip(self.labels, shares, strict=True)),
            delay_ms=dict(zip(self.labels, delays_ms, strict=True)),
            false_per_hour=dict(zip(self.labels, false, strict=True)),
        )


def _found_and_delays(
    hear: Hear, profiles: tuple[Profile, ...], streams: list[tuple[Source, int, Stream]]
) -> tuple[list[float], list[float | None]]:
    """For each label: the share of takes whose first event is right, and their median delay."""
    labels = len(profiles)
    takes, delays_ms = np.zeros(labels), [list[float]() for _ in range(labels)]
    for source, fold, stream in streams:
        votes = hear(fold, stream.observations)
        sustained = profiles[source.code].sustained
        tolerance_ms = 1000 * TOLERANCE_S["bounded" if sustained else "hit"]
        takes[source.code] += len(stream.marks_ms)
        for start_ms, end_ms in stream.marks_ms.tolist():
            latest_ms = end_ms if sustained else start_ms + tolerance_ms
            during = [
                vote for vote in votes if start_ms - tolerance_ms <= vote.start_ms <= latest_ms
            ]
            if during and (first := min(during, key=lambda vote: vote.now_ms)).label == source.code:
                delays_ms[source.code].append(max(first.now_ms - start_ms, 0))
    found = [len(own) / count for own, count in zip(delays_ms, takes.tolist(), strict=True)]
    return found, [round(median(own), 1) if own else None for own in delays_ms]


def _false_per_hour(hear: Hear, labels: int, shipped: dict[Window, Sample]) -> list[float]:
    """Each label's events on the minutes of background that every window has candidates in."""
    events, minutes = np.zeros(labels), min(MINUTES.values())
    levels_db = next(iter(shipped.values())).levels_db
    for minute in range(minutes):
        found = {w: sample.candidates[sample.minutes == minute] for w, sample in shipped.items()}
        observations = Observations(found, levels_db[minute])
        for vote in hear(minute % FOLDS, observations):
            events[vote.label] += 1
    return (events * 60 / minutes).round(1).tolist()
