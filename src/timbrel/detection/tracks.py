"""From votes to sounds that start and end, each named once."""

import math
from collections import deque
from collections.abc import Container
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from timbrel.detection.candidates import (
    ECHO_DB,
    LONGEST_WAIT_MS,
    LOOK_EVERY_MS,
    ONSET_WINDOWS_MS,
    STEP_MS,
    Window,
)
from timbrel.detection.detector import LONGEST_WINDOW_MS, Profile
from timbrel.dsp.frames import ONSET_FRAMES
from timbrel.dsp.history import History
from timbrel.dsp.onsets import ROLL_MS

# Onsets this close are one sound.
SAME_SOUND_MS = 45
# What is less than this over the room cannot be told from it.
AUDIBLE_DB = 6
# A hit is the echo of one that was AUDIBLE_DB louder, and this much more for each second before.
ECHO_DB_A_SECOND = 25
# One sound often turns into something like another, so that a second label has to be this sure.
FLAM_CONFIDENCE = 0.98
UNTAUGHT = -1
"""The label of a sound that no window named."""

_HOP_MS = ONSET_FRAMES.hop_ms
_UNTAUGHT_PROFILE = Profile(LONGEST_WAIT_MS, 0, 2 * SAME_SOUND_MS, True, 0, 0, 1)


class Vote(NamedTuple):
    """A candidate that speaks for a label: enough to go on with it or, if `accepted`, to start."""

    now_ms: int
    start_ms: int
    end_ms: int
    level_db: float
    before_db: float
    label: int
    accepted: bool
    confidence: float
    probabilities: np.ndarray
    window: Window
    point: np.ndarray
    together: tuple[int, ...] = ()
    """If a classifier of sets cast it: the labels that sound there, this one among them."""

    @property
    def is_stroke(self) -> bool:
        """A classifier of sets has told it from the ringing of earlier strokes."""
        return bool(self.together) and self.window.sort != "sliding"


@dataclass(slots=True, eq=False)
class Track:
    """One sound."""

    vote: Vote
    """The one that named it."""
    profile: Profile
    start_ms: int
    end_ms: int
    """The last moment at which it was loud."""
    followed_ms: int
    supported_ms: int
    """How far the scores vouch for it."""
    peak_db: float

    def follow(self, now_ms: int, levels_db: History) -> int | None:
        """Follows the level as far as `now_ms`, and says when the sound ended, if it has.

        It ends when it has been back in the room, or down to its echo, for longer than it pauses.
        """
        first_ms, self.followed_ms = self.followed_ms, now_ms
        overdue_ms = self.supported_ms + self.profile.pause_ms + 2 * LOOK_EVERY_MS
        for frame, level_db in enumerate(
            levels_db.between(first_ms // _HOP_MS, now_ms // _HOP_MS).tolist(), 1
        ):
            at_ms = first_ms + frame * _HOP_MS
            if at_ms <= self.vote.start_ms + ONSET_WINDOWS_MS[-1]:
                self.peak_db = max(self.peak_db, level_db)
            range_db = self.peak_db - self.vote.before_db - AUDIBLE_DB
            if level_db > self.peak_db - min(max(range_db, ECHO_DB / 2), ECHO_DB):
                self.end_ms = at_ms
            if at_ms >= overdue_ms:
                self.end_ms = min(self.end_ms, self.supported_ms)
            if at_ms >= min(overdue_ms, self.end_ms + STEP_MS + self.profile.pause_ms):
                return max(at_ms, self.vote.now_ms)
        return None

    @property
    def own_onsets_ms(self) -> range:
        """No other sound can start in this time."""
        body_ms = max(SAME_SOUND_MS, math.ceil(self.profile.body_ms))
        return range(self.start_ms - SAME_SOUND_MS + 1, self.start_ms + body_ms)

    def covers(self, vote: Vote) -> bool:
        """Whether the vote is for this same sound."""
        late_ms = vote.start_ms - self.start_ms
        if vote.label == UNTAUGHT:
            return late_ms > -LOOK_EVERY_MS and vote.start_ms < self.end_ms + SAME_SOUND_MS
        if self.vote.label == UNTAUGHT:
            return False
        if vote.label == self.vote.label and self._is_echoed_by(vote):
            return True
        if vote.is_stroke:
            is_own = vote.label == self.vote.label or vote.window.sort == "roll"
            return is_own and abs(late_ms) < ROLL_MS[0]
        if vote.label == self.vote.label and self._goes_on_in(vote):
            return True
        if vote.window.sort == "onset":
            return vote.start_ms in self.own_onsets_ms
        if self.start_ms >= vote.end_ms or self.vote.label in vote.together:
            return False
        reach_ms = min(self.profile.length_ms, vote.window.length_ms) + SAME_SOUND_MS
        return -vote.window.length_ms / 2 < late_ms < reach_ms

    def _is_echoed_by(self, vote: Vote) -> bool:
        late_ms = vote.start_ms - self.start_ms
        if not 0 < late_ms < 1000 or self.profile.sustained:
            return False
        fall_db = _gained_db(self.peak_db, self.vote.before_db) - _gained_db(
            vote.level_db, vote.before_db
        )
        # The level of a set is not this label's own.
        least_db = ECHO_DB if len(self.vote.together) > 1 else AUDIBLE_DB
        return fall_db > least_db + ECHO_DB_A_SECOND * late_ms / 1000

    def _goes_on_in(self, vote: Vote) -> bool:
        """Whether a vote for the same label is more of this sound, and not another one."""
        if (
            vote.end_ms <= self.start_ms
            or vote.start_ms >= self.end_ms + self.profile.pause_ms + STEP_MS
        ):
            return False
        is_echo = vote.level_db < self.peak_db - 2 * AUDIBLE_DB
        if vote.window.sort == "sliding":
            return (
                self.profile.sustained or is_echo or vote.start_ms + vote.end_ms < 2 * self.end_ms
            )
        rises = vote.level_db > vote.before_db + AUDIBLE_DB and not is_echo
        ringing = vote.start_ms < self.start_ms + 2 * self.profile.length_ms
        was_in_window = (
            self.vote.window.sort != "sliding" and vote.start_ms < self.vote.now_ms + STEP_MS
        )
        return was_in_window or (
            ringing and not rises and self.peak_db > self.vote.before_db + ECHO_DB / 2
        )


def _gained_db(level_db: float, before_db: float) -> float:
    """A sound's own level, without what was sounding already."""
    return level_db + 10 * math.log10(max(1 - 10 ** ((before_db - level_db) / 10), 0.25))


class Change(NamedTuple):
    now_ms: int
    track: Track
    ended: bool


class Tracker:
    """Takes levels, and then the votes that were cast meanwhile, in order of time."""

    def __init__(
        self,
        profiles: tuple[Profile, ...],
        longest_ms: float = math.inf,
        rolling: Container[int] = (),
    ) -> None:
        """`rolling` holds the labels that the window for rolls knows."""
        self._rolling = rolling
        self._longest_ms = longest_ms
        self._unheard = set(range(len(profiles)))
        self._likely: deque[Vote] = deque(maxlen=32)
        """The latest votes at onsets, whether or not they were enough."""
        self._profiles = (*profiles, _UNTAUGHT_PROFILE)
        self.levels_db = History((LONGEST_WINDOW_MS + 2 * LOOK_EVERY_MS) // _HOP_MS)
        self._open: dict[int, Track] = {}
        self._recent: list[Track] = []
        """Those that are open, or that a late vote may still be for."""
        self._runs: dict[int, tuple[int, int]] = {}
        """For each label, the start and the latest time of its unbroken sliding votes."""

    def follow(self, now_ms: int) -> list[Change]:
        """Ends the sounds that are over by `now_ms`."""
        ended = []
        for label, track in list(self._open.items()):
            if (at_ms := track.follow(now_ms, self.levels_db)) is not None:
                ended.append(Change(at_ms, self._open.pop(label), ended=True))
        return sorted(ended, key=lambda change: change.now_ms)

    def count(self, vote: Vote) -> list[Change]:
        changes, profile = self.follow(vote.now_ms), self._profiles[vote.label]
        start_ms = self._support(vote) if vote.window.sort == "sliding" else vote.start_ms
        goes_on = profile.sustained and vote.label in self._open and not vote.is_stroke
        accepted = self._after_strokes(vote) if vote.window.sort != "sliding" else vote.accepted
        if goes_on or not accepted or self._is_early(vote) or self._is_named(vote):
            return changes
        self._unheard.discard(vote.label)
        for label, track in list(self._open.items()):
            earlier = track.start_ms < start_ms - SAME_SOUND_MS * vote.is_stroke
            if label == vote.label or (earlier and not track.profile.sustained):
                track.end_ms = min(track.end_ms, max(start_ms, track.start_ms))
                changes.append(Change(vote.now_ms, self._open.pop(label), ended=True))
        expected_ms = start_ms + round(min(profile.length_ms, profile.window_ms or LONGEST_WAIT_MS))
        end_ms = vote.end_ms
        track = Track(
            vote, profile, start_ms, end_ms, end_ms, max(end_ms, expected_ms), vote.level_db
        )
        self._open[vote.label] = track
        since_ms = vote.now_ms - LONGEST_WAIT_MS
        self._recent = [*(t for t in self._recent if t.followed_ms > since_ms), track]
        return [*changes, Change(vote.now_ms, track, ended=False)]

    def close(self, now_ms: int) -> list[Change]:
        changes = self.follow(now_ms)
        ended, self._open = self._open.values(), {}
        return changes + [Change(now_ms, track, ended=True) for track in ended]

    def _is_early(self, vote: Vote) -> bool:
        """A label's first hit is heard up to its peak, so that its strength is known."""
        needed_ms = min(self._profiles[vote.label].attack_ms, self._longest_ms)
        return vote.label in self._unheard and vote.window.length_ms < needed_ms

    def _after_strokes(self, vote: Vote) -> bool:
        """Whether a vote at an onset is accepted, given those that came just before it."""
        before = range(vote.start_ms - ROLL_MS[1] + 1, vote.start_ms - ROLL_MS[0] + 1)
        tracks = (track for track in self._recent if track.vote.start_ms in before)
        named = [track.vote for track in tracks if not track.profile.sustained]
        if vote.window.sort == "onset":
            self._likely.append(vote)
            # Only a classifier of sets has heard strokes this close, and can tell them from rings.
            is_ring = vote.label in self._rolling and any(v.label == vote.label for v in named)
            return vote.accepted and (vote.is_stroke or not is_ring)
        likely = (v for v in self._likely if v.start_ms in before)
        if not (alike := [v for v in (*named, *likely) if v.label == vote.label]):
            return vote.accepted and bool(named) and vote.confidence > FLAM_CONFIDENCE
        self._likely.append(vote)
        # Two bumps may be one sound, but three are a roll, unless none was clearly a stroke.
        return vote.accepted or (bool(named) and any(v.window.sort == "roll" for v in alike))

    def _is_named(self, vote: Vote) -> bool:
        return any(track.covers(vote) for track in reversed(self._recent))

    def _support(self, vote: Vote) -> int:
        """Lets a sliding window vouch for its label's sound, and says when that began."""
        since_ms, latest_ms = self._runs.get(vote.label, (0, -LONGEST_WAIT_MS))
        if vote.now_ms > latest_ms + LOOK_EVERY_MS:
            since_ms = vote.start_ms
        self._runs[vote.label] = since_ms, vote.now_ms
        profile = self._profiles[vote.label]
        if profile.sustained and (track := self._open.get(vote.label)):
            track.supported_ms = max(track.supported_ms, vote.end_ms - vote.window.length_ms // 4)
            # A clap over rain must not make the rain seem to have died away.
            track.peak_db = min(track.peak_db, vote.level_db)
        if profile.length_ms <= vote.window.length_ms:
            return vote.start_ms
        ends_ms = (track.end_ms for track in self._recent if track.vote.label == vote.label)
        return min(vote.start_ms, max(since_ms, vote.now_ms - LONGEST_WAIT_MS, *ends_ms))
