"""Where separate sounds begin and end above a quiet room: for recording examples."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from timbrel.dsp.bands import bands_below
from timbrel.dsp.matrices import pooling

FRAME_SECONDS = 0.008
FLOOR_BANDS = 8
# The floor of each band is its quietest 64 ms in recent memory.
CHUNK_FRAMES = 8
SILENT_POWER = np.float32(1e-11)
# After digital silence, a quarter second that is level within 4 dB and quiet is the room.
SETTLE_CHUNKS = 4
SETTLE_RATIO = 2.5
ROOM_POWER = 10 ** (-35 / 10)
START_DB = 10
HOLD_DB = 6.5
# What is this far under a sound's peak is its echo.
ECHO_DB = 28
# The echo may outlast the sound, so the next has to rise this far out of it.
RISE_DB = 9
# What meets the floor without falling this far is a new room tone, which the floor has risen to.
FALL_DB = 4
FALL_FRAMES = 6
# A silence ends the sound at 200 ms, beyond the gaps in a word.
END_FRAMES = 25
# A hit is at its peak at once, and has fallen by so much after so long. While it still rings,
# another that leaps this far, and is no mere echo of it, is the next sound.
HIT_FRAMES, HIT_FALL_DB = (5, 13), 6
LEAP_FRAMES, LEAP_DB = 4, 9


class NoiseFloor:
    """Gives each frame's level, and how far it stands above the floor, both in dB."""

    def __init__(self, top_hz: float, memory_seconds: float) -> None:
        bands = bands_below("sound", top_hz)
        self._pool = np.zeros((64, FLOOR_BANDS), np.float32)
        self._pool[:bands] = pooling(bands, FLOOR_BANDS) * (bands / FLOOR_BANDS)
        chunks = round(memory_seconds / FRAME_SECONDS / CHUNK_FRAMES)
        self._chunks = np.full((chunks, FLOOR_BANDS), SILENT_POWER)
        self._totals: deque[float] = deque(maxlen=SETTLE_CHUNKS)
        self._chunk = np.zeros((CHUNK_FRAMES, FLOOR_BANDS), np.float32)
        self._floor = self._chunks[0].copy()
        self._count = 0

    def push(self, mel: np.ndarray) -> tuple[list[float], list[float]]:
        power = mel @ self._pool + SILENT_POWER
        floors = np.empty_like(power)
        done = 0
        while done < len(power):
            filled = self._count % CHUNK_FRAMES
            step = min(CHUNK_FRAMES - filled, len(power) - done)
            self._chunk[filled : filled + step] = power[done : done + step]
            floors[done : done + step] = self._floor
            done, self._count = done + step, self._count + step
            if filled + step == CHUNK_FRAMES:
                self._follow(self._chunk.sum(axis=0) / CHUNK_FRAMES)
        levels = 10 * np.log10((power.sum(axis=1), (power / floors).sum(axis=1) / FLOOR_BANDS))
        return levels[0].tolist(), levels[1].tolist()

    def _follow(self, chunk: np.ndarray) -> None:
        self._chunks[self._count // CHUNK_FRAMES % len(self._chunks)] = chunk
        self._totals.append(sum(chunk.tolist()))
        steady = max(self._totals) < min(SETTLE_RATIO * min(self._totals), ROOM_POWER)
        if steady and len(self._totals) == SETTLE_CHUNKS and self._floor.max() < 2 * SILENT_POWER:
            self._chunks[:] = chunk
        self._floor = self._chunks.min(axis=0)


@dataclass(frozen=True, slots=True)
class Segment:
    """A sound that has fallen quiet. The numbers are of frames."""

    start: int
    """Where it came within reach of its peak, and not a faint rustle before it."""
    last_loud: int
    now: int


class Segmenter:
    """Takes one frame's levels at a time."""

    def __init__(self, longest_frames: int) -> None:
        self.began: int | None = None
        self._longest = longest_frames
        self._peaks: list[tuple[int, float]] = []
        self._last_loud = 0
        self._valley_db = -math.inf
        self._levels_db: list[float] = []
        """Of the sound so far."""

    def step(self, frame: int, level_db: float, above_db: float) -> Segment | None:
        if self.began is None:
            self._valley_db = min(self._valley_db, level_db)
            if above_db > START_DB and level_db > self._valley_db + RISE_DB:
                self.began, self._last_loud, self._peaks = frame, frame, [(frame, level_db)]
                self._levels_db = [level_db]
            return None
        self._levels_db.append(level_db)
        if self._is_next_hit():
            self._last_loud = min(self._last_loud, frame - LEAP_FRAMES)
            ended = self.finish(frame - LEAP_FRAMES)
            self.began, self._last_loud, self._peaks = frame, frame, [(frame, level_db)]
            self._levels_db = [level_db]
            return ended
        if above_db > HOLD_DB and level_db > self._peaks[-1][1] - ECHO_DB:
            self._last_loud = frame
            if level_db > self._peaks[-1][1]:
                self._peaks.append((frame, level_db))
        quiet = frame - self._last_loud
        if quiet == FALL_FRAMES and level_db > self._peaks[-1][1] - FALL_DB:
            self.began = None
            return None
        if quiet == END_FRAMES or frame - self.began >= self._longest:
            self._valley_db = level_db if quiet == END_FRAMES else -math.inf
            return self.finish(frame)
        return None

    def _is_next_hit(self) -> bool:
        levels_db = self._levels_db
        if (
            len(levels_db) < END_FRAMES - LEAP_FRAMES
            or levels_db[-1] < levels_db[-1 - LEAP_FRAMES] + LEAP_DB
        ):
            return False
        earlier_db = levels_db[:-LEAP_FRAMES]
        peak_db = max(earlier_db)
        rise = next(n for n, level_db in enumerate(earlier_db) if level_db > peak_db - ECHO_DB)
        peak, late_db = earlier_db.index(peak_db), earlier_db[rise + HIT_FRAMES[1] :]
        was_hit = (
            peak - rise <= HIT_FRAMES[0] and max(late_db, default=peak_db) < peak_db - HIT_FALL_DB
        )
        return was_hit and levels_db[-1] > peak_db - ECHO_DB / 2

    def finish(self, frame: int) -> Segment | None:
        if self.began is None:
            return None
        self.began = None
        within_reach = self._peaks[-1][1] - ECHO_DB
        start = next(at for at, level_db in self._peaks if level_db > within_reach)
        return Segment(start, self._last_loud, frame)
