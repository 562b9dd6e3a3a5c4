"""One run of `timbrel record`: from blocks and key presses to files and messages."""

import math

import numpy as np

from timbrel.audio.health import MUTED, is_clipped
from timbrel.audio.source import Gap
from timbrel.cli.display import Display
from timbrel.cli.terminal import say
from timbrel.dsp.cutting import Cut, Cutter
from timbrel.errors import AudioError
from timbrel.outputs.recording import Recording, Timer

UNDO_KEYS = "uU\b\x7f"
QUIT_KEYS = "qQ"
# The microphone hears a key go down a little before the terminal reports it, and then come up.
KEY_NOISE_S = (-0.15, 0.3)


class Takes:
    """Saves each sound, or with `seconds` each stretch of that length, until there are `count`."""

    def __init__(
        self,
        recording: Recording,
        display: Display,
        rate: int,
        count: int | None,
        seconds: float | None,
        min_level: float | None,
    ) -> None:
        self._recording = recording
        self._display = display
        self._rate = rate
        self._count = count or math.inf
        self._seconds = seconds
        self._min_level = min_level
        self._quit = False
        self._start_cutting()

    @property
    def done(self) -> bool:
        return self._quit or len(self._recording.paths) >= self._count

    def hear(self, block: np.ndarray | Gap) -> None:
        self._display.hear(block)
        if isinstance(block, Gap):
            # A file with a hole in it would teach a click. A timed one keeps what came before.
            self._keep(self._cutter.close() if self._seconds else [])
            self._start_cutting()
        else:
            self._now_s += len(block) / self._rate
            self._keep(self._cutter.push(block))
        progress = f"{self._recording.label}: {len(self._recording.paths)}"
        if self._count < math.inf:
            progress += f" of {self._count}"
        if self._seconds:
            progress += f", {self._seconds - self._now_s % self._seconds:.0f} s to go"
        self._display.status = progress

    def press(self, key: str) -> None:
        self._pressed_s = self._now_s
        if key in QUIT_KEYS:
            self._quit = True
        elif key in UNDO_KEYS:
            path = self._recording.undo()
            say(f"Removed {path}." if path else "Nothing to undo.")
            if self._seconds:
                self._start_cutting()

    def finish(self, *, by_key: bool) -> None:
        """Keeps a sound that was still going on."""
        if by_key:
            self._pressed_s = self._now_s
        self._keep(self._cutter.close())

    def _start_cutting(self) -> None:
        self._cutter = (
            Timer(self._rate, self._seconds)
            if self._seconds
            else Cutter(self._rate, self._min_level)
        )
        self._now_s = 0.0
        self._pressed_s = -math.inf

    def _keep(self, cuts: list[Cut]) -> None:
        for cut in cuts:
            by_key = KEY_NOISE_S[0] <= cut.start - self._pressed_s <= KEY_NOISE_S[1]
            if by_key or len(self._recording.paths) >= self._count:
                continue
            if not cut.samples.any():
                raise AudioError(f"That recording was not saved. {MUTED}")
            path = self._recording.keep(cut.samples, self._rate)
            number, length_s = len(self._recording.paths), len(cut.samples) / self._rate
            peak_db = 20 * math.log10(np.abs(cut.samples).max())
            self._display.line(f"{number:3}  {length_s:5.2f} s  {peak_db:5.1f} dB  {path}")
            if is_clipped(cut.samples):
                say(f"Warning: number {number} is clipped. Turn the gain down.", style="yellow")
