"""One recording heard at every strictness, to see what each finds and what it costs."""

from dataclasses import replace

import numpy as np

from timbrel.detection.candidates import Finder
from timbrel.detection.decisions import Decider, sounds_in
from timbrel.detection.detector import Detector, Settings
from timbrel.detection.tracks import Change
from timbrel.events import Event

STRICTNESSES = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)


class Sweep:
    """The candidates are found once, and decided on many times."""

    def __init__(self, rate: int, detector: Detector, settings: Settings) -> None:
        self._finder = Finder(rate, detector.recipe, detector.windows)
        each = (replace(settings, strictness=strictness) for strictness in STRICTNESSES)
        self._runs = [(Decider(detector, one), list[Change]()) for one in each]

    def push(self, samples: np.ndarray) -> None:
        observations = self._finder.push(samples)
        for decider, changes in self._runs:
            changes += decider.push(observations)

    def close(self, labels: tuple[str, ...]) -> list[list[Event]]:
        """For each strictness, "end" events with as much in them as scoring needs."""
        self.push(self._finder.silence())
        return [
            [
                Event(
                    *(
                        "end",
                        labels[track.vote.label],
                        track.start_ms / 1000,
                        track.vote.now_ms / 1000,
                    ),
                    confidence=track.vote.confidence,
                    level_db=track.peak_db,
                    end=track.end_ms / 1000,
                )
                for track in sounds_in(changes + decider.close())
            ]
            for decider, changes in self._runs
        ]
