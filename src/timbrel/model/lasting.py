"""Naming sounds that go on, such as rain or a held note, from evidence that builds up."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from timbrel.analysis.segments import FRAME_SECONDS
from timbrel.analysis.stretches import LOOK_EVERY_FRAMES
from timbrel.events import Event
from timbrel.model.judge import Verdicts
from timbrel.model.stream import Stream, Timed

# The evidence needed at each look. The longer a sound has gone on, the less there is to wait for.
NEEDED = [0.9, 0.8, 0.7, 0.6, 0.55, 0.5]
# Each look keeps this share of the evidence before it.
MEMORY = 0.7
KEEP_EVIDENCE = 0.08
SWITCH_LEAD = 0.4
OVER_ROOM_DB = 8
UNDER_PEAK_DB = 28
QUIETEST_DB = -80
# The room is the quietest quarter second of the last minute, not counting named sounds.
ROOM_LOOKS = 234
# With no quieter room to compare with, it must be about as loud as it was taught, and familiar.
UNDER_TAUGHT_DB = 12
NO_CONTRAST_TOLERANCE = -0.2
TOLERANCE = 0.2
LONGEST_BACKDATING_FRAMES = 375
SHORT_GAP_FRAMES = 20
LONG_GAP_FRAMES = 100
# Labels whose examples are longer than this may pause, as crying does, and go on.
PAUSING_SECONDS = 3


def needed(looks: int) -> float:
    return NEEDED[max(min(looks, len(NEEDED)), 1) - 1]


@dataclass(slots=True)
class Run:
    """A time in which the level stays up. The numbers are of frames."""

    began: int
    unnamed_since: int
    last_loud: int
    evidence: np.ndarray
    level_db: float = -200.0
    weight: float = 0.0
    looks: int = 0
    event: Event | None = None
    label: int = 0
    agreed: int = 0


class LastingTracker:
    def __init__(
        self,
        stream: Stream,
        look: Callable[[int, int], Verdicts],
        sample: Callable[[int], int],
        seconds: list[float],
        taught_db: float,
    ) -> None:
        """`seconds` is each label's typical length, and 0 for those that are not lasting."""
        self.named_until = -1
        """The last frame that belongs to a named sound."""
        self._stream, self._look, self._sample, self._seconds = stream, look, sample, seconds
        self._gate_db = taught_db - UNDER_TAUGHT_DB
        self._levels: list[float] = []
        self._quiet: deque[float] = deque(maxlen=ROOM_LOOKS)
        self._room_db = 0.0
        self._run: Run | None = None

    def step(self, frame: int, level_db: float) -> list[Timed]:
        self._follow_room(level_db)
        loud = level_db > max(min(self._room_db + OVER_ROOM_DB, self._gate_db), QUIETEST_DB)
        if (
            loud
            and (run := self._run)
            and not run.event
            and level_db > run.level_db + UNDER_PEAK_DB / 2
            and frame - run.began > 8
        ):
            self._run = None
        if (run := self._run) is None:
            if loud:
                self._run = Run(frame, frame, frame, np.zeros(len(self._seconds)), level_db)
            return []
        run.level_db = max(run.level_db - 0.02, level_db)
        if loud and level_db > run.level_db - UNDER_PEAK_DB:
            run.last_loud = frame
            if run.event:
                self.named_until = frame
        pauses = run.event and self._seconds[run.label] > PAUSING_SECONDS
        if frame - run.last_loud >= (LONG_GAP_FRAMES if pauses else SHORT_GAP_FRAMES):
            return self.close(frame)
        if (frame - run.began) % LOOK_EVERY_FRAMES == 0 and frame - run.last_loud < 6:
            return self._weigh(run, frame)
        return []

    def close(self, frame: int) -> list[Timed]:
        run, self._run = self._run, None
        return self._end(run, run.last_loud - 2, frame) if run else []

    def _follow_room(self, level_db: float) -> None:
        self._levels.append(level_db)
        if len(self._levels) == LOOK_EVERY_FRAMES:
            median_db = sorted(self._levels)[LOOK_EVERY_FRAMES // 2]
            self._levels.clear()
            # Digital silence says nothing of the room, unless a sound then follows it and ends.
            if not (self._run and self._run.event) and (median_db > -95 or len(self._quiet) > 1):
                self._quiet.append(median_db)
                self._room_db = min(self._quiet)
            elif median_db <= -95:
                self._quiet.append(0)

    def _weigh(self, run: Run, frame: int) -> list[Timed]:
        verdicts = self._look(run.began, frame)
        tolerance = self._stream.tolerance + TOLERANCE
        if not run.event and self._room_db > run.level_db - OVER_ROOM_DB:
            tolerance += NO_CONTRAST_TOLERANCE
        familiar = float(np.clip(0.5 + 2 * (tolerance - verdicts.strangeness[0]), 0, 1))
        taught = 1 if tolerance == np.inf else verdicts.taught[0]
        run.weight = MEMORY * run.weight + 1
        run.evidence += (verdicts.probabilities[0] * taught * familiar - run.evidence) / run.weight
        run.looks += 1
        best = int(run.evidence.argmax())

        events = []
        if run.event:
            held = run.evidence[run.label]
            if verdicts.probabilities[0].argmax() == run.label and familiar * taught > 0.5:
                run.agreed = frame
            if held > KEEP_EVIDENCE and run.evidence[best] < held + SWITCH_LEAD:
                return []
            events = self._end(run, run.agreed, frame)
        if not self._seconds[best] or run.evidence[best] < needed(run.looks):
            return events
        waited_ms = min(
            LONGEST_BACKDATING_FRAMES * FRAME_SECONDS * 1000, self._stream.settings.latency_ms
        )
        first = max(run.unnamed_since, frame - LONGEST_BACKDATING_FRAMES)
        if (frame - first + 1) * FRAME_SECONDS * 1000 > waited_ms + 8 or first == frame:
            first = frame - int(waited_ms / 1000 / FRAME_SECONDS) + 1 if first < frame else first
        chances = run.evidence / run.evidence.sum()
        run.event = self._stream.begin(
            self._sample(first - 1), self._sample(frame), chances, taught=True
        )
        run.label, run.agreed = best, frame
        if run.event:
            self.named_until = frame
            events.append((self._sample(frame), run.event))
        return events

    def _end(self, run: Run, last: int, frame: int) -> list[Timed]:
        event, run.event, run.unnamed_since = run.event, None, last + 1
        return (
            [self._stream.finish(event, self._sample(last), self._sample(frame))] if event else []
        )
