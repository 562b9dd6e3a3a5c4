"""Stretches of a stream that are worth a look. Times are milliseconds from its start."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cache, partial
from typing import Literal, NamedTuple

import numpy as np

from timbrel.dsp.bands import bands_below
from timbrel.dsp.frames import ONSET_FRAMES, SOUND_FRAMES, Framer
from timbrel.dsp.history import History
from timbrel.dsp.onsets import FLOOR_POWER, OnsetDetector, RollDetector
from timbrel.features import onset, patch
from timbrel.features.recipe import Recipe, axis_names
from timbrel.features.sound import Sound

# An onset is looked at again and again, after about twice as long each time.
ONSET_WINDOWS_MS = (4, 8, 14, 24, 44, 80)
# Windows slide, and the room's level is noted, in steps of this length.
STEP_MS = 32
# A window is looked at when a sound is in its middle, and at least this often.
LOOK_EVERY_MS = 256
# It is also looked at each time this has passed, where frames fall on a whole sample at any rate.
# A finder that starts at such a time soon finds just what one does that has heard everything.
IN_STEP_MS = 4000
# The noise floor is the quietest moment in this long.
FLOOR_MEMORY_MS = 8000
# Under the last bit of a 16-bit file: a stream that has not begun, or a noise gate.
DIGITAL_SILENCE_DB = -105
# What lies this far under a sound's peak is its echo, or the room.
ECHO_DB = 25
# A sound that is named late is taken to have begun at most this long before.
LONGEST_WAIT_MS = 3000
# Longer blocks are cut up, to stay in the processor's cache.
LONGEST_BLOCK_SECONDS = 6

_FLOOR_STEPS = np.arange(-FLOOR_MEMORY_MS // STEP_MS, 0)
_SILENT_POWER = 10 ** (DIGITAL_SILENCE_DB / 10)
_STEP_ONSET_FRAMES = STEP_MS // ONSET_FRAMES.hop_ms


class Window(NamedTuple):
    """One sort of candidate."""

    sort: Literal["onset", "roll", "sliding"]
    length_ms: int
    with_patch: bool = False

    def axis_count(self, recipe: Recipe) -> int:
        if self.sort != "sliding":
            return onset.axis_count(self.length_ms, recipe.top_hz)
        return len(axis_names(recipe)) + self.with_patch * patch.axis_count()


ONSET_WINDOWS = tuple(Window("onset", length_ms) for length_ms in ONSET_WINDOWS_MS)
ROLL_WINDOW = Window("roll", 24)


@dataclass(slots=True)
class Candidates:
    """Some candidates of one window, in order of time: each array has a row for each."""

    now_ms: np.ndarray
    """The end of the window, and so the earliest time for a decision."""
    start_ms: np.ndarray
    end_ms: np.ndarray
    """These two are of the sound within the window."""
    centred: np.ndarray
    """The window was chosen for the sound in it, and not by the clock."""
    level_db: np.ndarray
    before_db: np.ndarray
    floor_db: np.ndarray
    points: np.ndarray

    def __len__(self) -> int:
        return len(self.now_ms)

    def __getitem__(self, rows: np.ndarray | slice) -> Candidates:
        return Candidates(*(getattr(self, field.name)[rows] for field in fields(self)))

    @staticmethod
    def join(parts: list[Candidates]) -> Candidates:
        names = (field.name for field in fields(Candidates))
        return Candidates(*(np.concatenate([getattr(p, name) for p in parts]) for name in names))


class Observations(NamedTuple):
    """All that decisions need to know of a piece of a stream."""

    candidates: dict[Window, Candidates]
    levels_db: np.ndarray
    """Of each 2 ms frame."""


Choose = Callable[[Window, Candidates], np.ndarray]
"""Given candidates that have no points yet, the rows that are worth measuring."""


@cache
def _taper(steps: int) -> np.ndarray:
    return np.sin(np.pi * (np.arange(steps) + 0.5) / steps)


class Finder:
    """Takes samples in blocks of any size, and gives each candidate as soon as it is complete."""

    def __init__(
        self, rate: int, recipe: Recipe, windows: tuple[Window, ...], choose: Choose | None = None
    ) -> None:
        self._recipe, self._choose, self._rate = recipe, choose, rate
        longest_ms = max(window.length_ms for window in windows) + 2 * LOOK_EVERY_MS
        self.samples = History(rate * (longest_ms + LONGEST_WAIT_MS) // 1000)
        self.detector = OnsetDetector(rate, recipe.top_hz, longest_ms)
        self._rolls = RollDetector(self.detector.bands)
        self._waiting: dict[Window, list[int]] = {w: [] for w in windows if w.sort != "sliding"}
        self._looked = {window: 0 for window in windows if window.sort == "sliding"}
        self._framer, self._bands = Framer(rate, SOUND_FRAMES), bands_below("sound", recipe.top_hz)
        self._spectra = History(longest_ms // SOUND_FRAMES.hop_ms, before=0)
        self._mel = History(self._spectra.keep, before=0)
        self._step_power = History((FLOOR_MEMORY_MS + longest_ms) // STEP_MS, before=0)

    @property
    def now_ms(self) -> int:
        return self.detector.framer.count * ONSET_FRAMES.hop_ms

    def push(self, samples: np.ndarray) -> Observations:
        self.samples.append(samples)
        first_frame = self.detector.framer.count
        onsets, found = self.detector.push(samples), dict[Window, Candidates | None]()
        first, steps = self._step_power.end, self.now_ms // STEP_MS
        if steps > first:
            self._advance(first, steps)
            for window in self._looked:
                found[window] = self._sliding(window, first, steps)
        for window, waiting in self._waiting.items():
            waiting += onsets if window.sort == "onset" else self._rolls.push(first_frame, onsets)
            last = self.detector.framer.count - onset.frames_of(window.length_ms)
            if waiting and waiting[0] <= last:
                due = [frame for frame in waiting if frame <= last]
                del waiting[: len(due)]
                found[window] = self._after_onsets(window, np.array(due))
        power = self.detector.bands.between(first_frame, self.detector.bands.end)
        levels_db = 10 * np.log10(power.sum(axis=-1)) if len(power) else np.zeros(0)
        return Observations({window: own for window, own in found.items() if own}, levels_db)

    def pass_over(self, start_ms: int, but: tuple[Window, ...]) -> None:
        """An onset that has its name is of no more use to most windows."""
        for window, waiting in self._waiting.items():
            if window.sort == "onset" and window not in but:
                waiting[:] = [n for n in waiting if n * ONSET_FRAMES.hop_ms != start_ms]

    def silence(self) -> np.ndarray:
        """What to push at a stream's end, so that its last sound passes through the windows."""
        longest_ms = max(window.length_ms for window in (*self._waiting, *self._looked))
        last = self.samples.between(self.samples.end - 1, self.samples.end)
        return last.repeat((longest_ms // 2 + LOOK_EVERY_MS) * self._rate // 1000)

    def _advance(self, first: int, stop: int) -> None:
        bands = self.detector.bands.between(first * _STEP_ONSET_FRAMES, stop * _STEP_ONSET_FRAMES)
        self._step_power.append(bands.reshape(stop - first, -1).sum(axis=1) / _STEP_ONSET_FRAMES)
        if self._looked:
            edges = (step * STEP_MS * self._rate // 1000 for step in (first, stop))
            spectra = self._framer.push(self.samples.between(*edges))
            self._spectra.append(spectra)
            self._mel.append(spectra @ self._framer.bank)

    def _floor_db(self, now_ms: np.ndarray) -> np.ndarray:
        """The quietest two steps in a row. Digital silence says nothing of the room."""
        steps = self._step_power
        if not steps.end:
            return np.zeros(len(now_ms))
        power = steps.rows[(now_ms // STEP_MS - steps.origin)[:, None] + _FLOOR_STEPS]
        power[power < _SILENT_POWER] = 1
        return 10 * np.log10(np.maximum(power[:, 1:], power[:, :-1]).min(axis=1))

    def _measured(
        self, window: Window, found: Candidates, measure: Callable[[Candidates], np.ndarray]
    ) -> Candidates | None:
        if self._choose:
            found = found[self._choose(window, found)]
        if not found:
            return None
        found.points = measure(found)
        return found

    def _after_onsets(self, window: Window, onsets: np.ndarray) -> Candidates | None:
        frames, bands = onset.frames_of(window.length_ms), self.detector.bands
        around = np.append(onset.BEFORE_FRAMES, np.arange(frames)) - bands.origin
        power = bands.rows[onsets[:, None] + around].sum(axis=2)
        before = power[:, :-frames].sum(axis=1) / len(onset.BEFORE_FRAMES)
        before_db, level_db = 10 * np.log10((before, power[:, -frames:].max(axis=1)))
        start_ms = onsets * ONSET_FRAMES.hop_ms
        now_ms, centred = start_ms + window.length_ms, np.zeros(len(onsets), bool)
        levels = level_db, before_db, self._floor_db(now_ms)

        def measure(chosen: Candidates) -> np.ndarray:
            frames = chosen.start_ms // ONSET_FRAMES.hop_ms
            return onset.points(
                window.length_ms, frames, self.samples, self.detector, self._recipe.top_hz
            )

        found = Candidates(now_ms, start_ms, now_ms, centred, *levels, centred)
        return self._measured(window, found, measure)

    def _looks(self, window: Window, first: int, stop: int) -> list[tuple[int, bool]]:
        """The ends of the windows to look at, and whether each has a sound in its middle."""
        steps = window.length_ms // STEP_MS
        amplitude = np.sqrt(self._step_power.between(first - steps - 1, stop))
        held = np.correlate(amplitude, _taper(steps)).tolist()
        looks = []
        for step, (earlier, last, now) in enumerate(
            zip(held, held[1:], held[2:], strict=False), first + 1
        ):
            centred = earlier < last > now
            is_due = step * STEP_MS >= self._looked[window] + LOOK_EVERY_MS
            if centred or is_due or step * STEP_MS % IN_STEP_MS == 0:
                self._looked[window] = step * STEP_MS
                looks.append((step * STEP_MS, centred))
        return looks

    def _sliding(self, window: Window, first: int, stop: int) -> Candidates | None:
        if not (looks := self._looks(window, first, stop)):
            return None
        now_ms, centred = map(np.array, zip(*looks, strict=True))
        hop_ms, frames = SOUND_FRAMES.hop_ms, window.length_ms // SOUND_FRAMES.hop_ms
        lead = patch.BEFORE_FRAMES
        places = (now_ms // hop_ms - self._mel.origin)[:, None] + np.arange(-frames - lead, 0)
        power = self._mel.rows[places, : self._bands].sum(axis=2) + FLOOR_POWER
        before, power = power[:, :lead].sum(axis=1) / lead, power[:, lead:]
        peak = power.max(axis=1)
        # The sound starts where the rise to its body does: what came earlier is another sound.
        body = (power > peak[:, None] / 4).argmax(axis=1)
        least = np.maximum(peak * 10 ** (-ECHO_DB / 10), np.minimum(2 * before, peak / 4))
        quiet = power < least[:, None]
        rise = (quiet * np.arange(1, frames + 1) * (np.arange(frames) < body[:, None])).max(axis=1)
        start_ms = now_ms - window.length_ms + rise * hop_ms
        end_ms = now_ms - hop_ms * quiet[:, ::-1].argmin(axis=1)
        levels = 10 * np.log10(peak), 10 * np.log10(before), self._floor_db(now_ms)
        found = Candidates(now_ms, start_ms, end_ms, centred, *levels, centred)
        return self._measured(window, found, partial(self._sliding_points, window))

    def _sliding_points(self, window: Window, chosen: Candidates) -> np.ndarray:
        frames, points = window.length_ms // SOUND_FRAMES.hop_ms, []
        for stop in (chosen.now_ms // SOUND_FRAMES.hop_ms).tolist():
            mel = self._mel.between(stop - frames - patch.BEFORE_FRAMES, stop)
            power = mel[-frames:, : self._bands].sum(axis=1)
            loud = np.flatnonzero(power >= power.max() * 10 ** (-ECHO_DB / 10))
            span = stop - frames + max(loud[0] - 3, 0), min(stop - frames + loud[-1] + 7, stop)
            spectra, trimmed = self._spectra.between(*span), self._mel.between(*span)
            sound = Sound(spectra, trimmed, self._framer.spectrum.bin_hz, self._recipe.top_hz)
            points.append(self._recipe.point(sound))
            if window.with_patch:
                points[-1] = np.append(points[-1], patch.point(mel[:, : self._bands]))
        return np.array(points)


def find_all(
    samples: np.ndarray,
    rate: int,
    recipe: Recipe,
    windows: tuple[Window, ...],
    choose: Choose | None = None,
) -> Observations:
    """For a whole recording."""
    finder, step = Finder(rate, recipe, windows, choose), LONGEST_BLOCK_SECONDS * rate
    found = [finder.push(samples[at : at + step]) for at in range(0, len(samples), step)]
    parts = {w: [block[w] for block, _ in found if w in block] for w in windows}
    candidates = {window: Candidates.join(own) for window, own in parts.items() if own}
    return Observations(candidates, np.concatenate([levels_db for _, levels_db in found]))
