"""What the detector does with held-out streams, each heard by the detector of its fold."""

from collections.abc import Container, Sequence
from statistics import median
from typing import NamedTuple

import numpy as np

from timbrel.detection.candidates import Observations, Window
from timbrel.detection.decisions import detect
from timbrel.detection.detector import Detector, Settings
from timbrel.evaluation.streams import TOLERANCE_S
from timbrel.training.background import MINUTES, Sample
from timbrel.training.excerpts import Source
from timbrel.training.simulation import Stream


class Trials(NamedTuple):
    """A training's `memory` holds this, under its class's name, for other strictnesses."""

    labels: list[str]
    detectors: list[Detector]
    streams: list[tuple[Source, int, Stream]]
    shipped: dict[Window, Sample]
    unproven: Container[int]
    """Labels with one recording, none of whose sounds was really held out."""

    def figures(self, strictness: float = 0.5) -> dict[str, dict]:
        """Those fields of a summary."""
        settings = Settings(strictness=strictness)
        found, delays_ms = _found_and_delays(self.detectors, self.streams, settings)
        shares = [None if code in self.unproven else share for code, share in enumerate(found)]
        false = _false_per_hour(self.detectors, self.shipped, settings)
        columns: dict[str, Sequence] = {
            "found": shares,
            "delay_ms": delays_ms,
            "false_per_hour": false,
        }
        return {name: dict(zip(self.labels, own, strict=True)) for name, own in columns.items()}


def _found_and_delays(
    trials: list[Detector], streams: list[tuple[Source, int, Stream]], settings: Settings
) -> tuple[list[float], list[float | None]]:
    """For each label: the share of takes whose first event is right, and their median delay."""
    labels = len(trials[0].profiles)
    takes, delays_ms = np.zeros(labels), [list[float]() for _ in range(labels)]
    for source, fold, stream in streams:
        votes = [track.vote for track in detect(trials[fold], stream.observations, settings)]
        sustained = trials[fold].profiles[source.code].sustained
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


def _false_per_hour(
    trials: list[Detector], shipped: dict[Window, Sample], settings: Settings
) -> list[float]:
    """Each label's events on the minutes of background that every window has candidates in."""
    events, minutes = np.zeros(len(trials[0].profiles)), min(MINUTES.values())
    levels_db = next(iter(shipped.values())).levels_db
    for minute in range(minutes):
        found = {w: sample.candidates[sample.minutes == minute] for w, sample in shipped.items()}
        observations = Observations(found, levels_db[minute])
        for track in detect(trials[minute % len(trials)], observations, settings):
            events[track.vote.label] += 1
    return (events * 60 / minutes).round(1).tolist()
