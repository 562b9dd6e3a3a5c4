"""Naming sounds that go on, such as rain or a held note, from evidence that builds up."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from timbrel.dsp.stretches import LOOK_EVERY_FRAMES
from timbrel.events import Event
from timbrel.model.judge import Verdicts
from timbrel.model.stream import Stream, Timed

# The evidence needed at each look. The longer a sound has gone on, the less there is to wait for.
NEEDED = (0.9, 0.8, 0.7, 0.6, 0.55, 0.5)
# Each look keeps this share of the evidence before it.
MEMORY = 0.8
# A name holds until its evidence is this low, or another's is this far ahead.
KEEP_EVIDENCE = 0.08
SWITCH_LEAD = 0.3
TOLERANCE = 0.2
# The room is the quietest quarter second of the last minute, not counting named sounds.
ROOM_LOOKS = 234
OVER_ROOM_DB = 8
QUIETEST_DB = -80
DIGITAL_SILENCE_DB = -95
# With no quieter room to compare with, a sound must be near its taught peak, and more familiar.
UNDER_TAUGHT_DB = 22
NO_CONTRAST_TOLERANCE = -0.2
# Against a sound's usual level: what is this far under is the room again, and what is this far
# over, while it has no name, is a new sound.
UNDER_USUAL_DB = 16
OVER_USUAL_DB = 14
USUAL_FRAMES = 125
SETTLING_FRAMES = 8
# A sound that is named late is taken to have begun at most 3 s before.
LONGEST_WAIT_FRAMES = 375
# Labels whose examples are longer than 3 s may pause, as crying does, and go on.
PAUSING_SECONDS = 3
SHORT_GAP_FRAMES = 20
LONG_GAP_FRAMES = 100


def needed(looks: int) -> float:
    return NEEDED[max(min(looks, len(NEEDED)), 1) - 1]


class Room:
    """The level of the room when nothing is going on."""

    def __init__(self) -> None:
        self.level_db = 0.0
        self._levels: list[float] = []
        self._quiet: deque[float] = deque(maxlen=ROOM_LOOKS)
        self._silent_looks = 0

    def follow(self, level_db: float, *, named: bool) -> None:
        self._levels.append(level_db)
        if len(self._levels) < LOOK_EVERY_FRAMES:
            return
        median_db = sorted(self._levels)[LOOK_EVERY_FRAMES // 2]
        self._levels.clear()
        # A microphone may open with half a second of zeros, which say nothing of the room.
        if median_db < DIGITAL_SILENCE_DB and not self._quiet and self._silent_looks < 2:
            self._silent_looks += 1
        elif not named:
            self._quiet.append(median_db)
            self.level_db = min(self._quiet)


@dataclass(slots=True)
class Run:
    """A time in which the level stays up. The numbers are of frames."""

    began: int
    unnamed_since: int
    last_loud: int
    evidence: np.ndarray
    usual_db: float
    loud_frames: int = 0
    weight: float = 0.0
    looks: int = 0
    event: Event | None = None
    label: int = 0
    agreed: int = 0

    def hear(self, frame: int, level_db: float) -> None:
        self.loud_frames += 1
        self.last_loud = frame
        rising = self.loud_frames < SETTLING_FRAMES and level_db > self.usual_db
        self.usual_db += (level_db - self.usual_db) / (
            rising or min(self.loud_frames, USUAL_FRAMES)
        )


class LastingTracker:
    def __init__(
        self,
        stream: Stream,
        look: Callable[[int, int], Verdicts],
        seconds: list[float],
        taught_db: float,
    ) -> None:
        """`seconds` is each label's typical length, and 0 for those that this may not give."""
        self.named_until = -1
        """The last frame that belongs to a named sound."""
        self._stream, self._look, self._seconds = stream, look, seconds
        self._gate_db = taught_db - UNDER_TAUGHT_DB
        self._room = Room()
        self._run: Run | None = None

    def step(self, frame: int, level_db: float) -> list[Timed]:
        run = self._run
        self._room.follow(level_db, named=bool(run and run.event))
        loud = level_db > max(min(self._room.level_db + OVER_ROOM_DB, self._gate_db), QUIETEST_DB)
        outdone = (
            run
            and not run.event
            and run.loud_frames > SETTLING_FRAMES
            and level_db > run.usual_db + OVER_USUAL_DB
        )
        if run is None or outdone:
            if loud:
                self._run = Run(frame, frame, frame, np.zeros(len(self._seconds)), level_db)
            return []
        if loud and level_db > run.usual_db - UNDER_USUAL_DB:
            run.hear(frame, level_db)
            if run.event:
                self.named_until = frame
        pauses = run.event and self._seconds[run.label] > PAUSING_SECONDS
        if frame - run.last_loud >= (LONG_GAP_FRAMES if pauses else SHORT_GAP_FRAMES):
            return self.close(frame)
        # A sound that has its name needs watching only half as often.
        every = LOOK_EVERY_FRAMES * (2 if run.event else 1)
        if (frame - run.began) % every == 0 and frame - run.last_loud < 6:
            self._weigh(run, frame)
            return self._decide(run, frame)
        return []

    def close(self, frame: int) -> list[Timed]:
        run, self._run = self._run, None
        return self._end(run, run.last_loud - 2, frame) if run else []

    def _weigh(self, run: Run, frame: int) -> None:
        chances, taught, strangeness = (column[0] for column in self._look(run.began, frame))
        tolerance = self._stream.tolerance + TOLERANCE
        if not run.event and self._room.level_db > run.usual_db - OVER_ROOM_DB:
            tolerance += NO_CONTRAST_TOLERANCE
        familiar = min(max(0.5 + 2 * (tolerance - strangeness), 0), 1)
        known = 1 if tolerance == np.inf else taught * familiar
        run.weight = MEMORY * run.weight + 1
        run.evidence += (chances * known - run.evidence) / run.weight
        run.looks += 1
        if chances.argmax() == run.label and known > 0.5:
            run.agreed = frame

    def _decide(self, run: Run, frame: int) -> list[Timed]:
        best, held = int(run.evidence.argmax()), run.evidence[run.label]
        if run.event and held > KEEP_EVIDENCE and run.evidence[best] < held + SWITCH_LEAD:
            return []
        events = self._end(run, run.agreed, frame)
        if self._seconds[best] and run.evidence[best] >= needed(run.looks):
            stream, first = self._stream, max(run.unnamed_since, frame - LONGEST_WAIT_FRAMES)
            now, chances = stream.after(frame), run.evidence / run.evidence.sum()
            run.event = stream.begin(stream.after(first - 1), now, chances, taught=True)
            run.label, run.agreed = best, frame
            if run.event:
                self.named_until = frame
                events.append((now, run.event))
        return events

    def _end(self, run: Run, last: int, frame: int) -> list[Timed]:
        if run.event is None:
            return []
        event, run.event, run.unnamed_since = run.event, None, last + 1
        return [self._stream.finish(event, self._stream.after(last), self._stream.after(frame))]
