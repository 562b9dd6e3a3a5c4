"""Cutting a stream into its separate sounds, with no model: for recording examples."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from timbrel.dsp.bands import TOP_HZ
from timbrel.dsp.frames import SOUND_FRAMES, Framer
from timbrel.dsp.history import History
from timbrel.dsp.levels import loudest_db
from timbrel.dsp.segments import FRAME_SECONDS, LEAP_FRAMES, NoiseFloor, Segment, Segmenter

LONGEST_SECONDS = 8
LEAD_FRAMES = 8
TAIL_FRAMES = 12
# An example has to stand well out of the room: breaths and rustles do not.
LEAST_CONTRAST_DB = 15
LEAST_LEVEL_DB = -70
# The room itself, heard after a silence, is as loud at its end as anywhere.
LEAST_FALL_DB = 8


@dataclass(frozen=True)
class Cut:
    start: float
    samples: np.ndarray


class Cutter:
    """Gives each sound 200 ms after its end, or at the next hit, from just before its attack."""

    def __init__(self, rate: int, min_level: float | None = None) -> None:
        self._rate = rate
        self._min_level = LEAST_LEVEL_DB if min_level is None else min_level
        self._framer = Framer(rate, SOUND_FRAMES)
        self._floor = NoiseFloor(TOP_HZ, memory_seconds=LONGEST_SECONDS)
        self._segmenter = Segmenter(round(LONGEST_SECONDS / FRAME_SECONDS))
        self._samples = History((LONGEST_SECONDS + 1) * rate)
        self._peak_db = self._contrast_db = 0.0
        self._levels_db: deque[float] = deque(maxlen=LEAP_FRAMES + 1)

    def push(self, samples: np.ndarray) -> list[Cut]:
        self._samples.append(samples)
        first = self._framer.count
        levels = self._floor.push(self._framer.push(samples) @ self._framer.bank)
        cuts = []
        for frame, (level_db, above_db) in enumerate(zip(*levels, strict=True), first):
            if self._segmenter.began is None:
                self._peak_db, self._contrast_db = level_db, above_db
            self._levels_db.append(level_db)
            if segment := self._segmenter.step(frame, level_db, above_db):
                cuts += self._cut(segment, self._levels_db[segment.now - frame - 1])
                self._peak_db, self._contrast_db = level_db, above_db
            self._peak_db = max(self._peak_db, level_db)
            self._contrast_db = max(self._contrast_db, above_db)
        return cuts

    def close(self) -> list[Cut]:
        segment = self._segmenter.finish(self._framer.count - 1)
        return self._cut(segment, self._levels_db[-1]) if segment else []

    def _cut(self, segment: Segment, last_db: float) -> list[Cut]:
        edges = (
            max(segment.start - LEAD_FRAMES, -1),
            min(segment.last_loud + TAIL_FRAMES, segment.now),
        )
        start, stop = self._framer.end_sample(np.array(edges)).tolist()
        samples = self._samples.between(start, stop).copy()
        stands_out = (
            self._contrast_db >= LEAST_CONTRAST_DB
            and self._peak_db - last_db >= LEAST_FALL_DB
            and loudest_db(samples, self._rate) >= self._min_level
        )
        return [Cut(start / self._rate, samples)] if stands_out else []
