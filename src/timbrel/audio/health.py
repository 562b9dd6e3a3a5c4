"""Telling the user of an input that is muted, clipping or losing audio, without nagging."""

import math
import warnings

import numpy as np

from timbrel.errors import InputStateWarning, TimbrelWarning

MUTED_S = 1.5  # A live microphone always hisses, but a sound server starts with some zeros.
FULL_SCALE = 0.999
CLIPPED_SAMPLES = 3  # One or two samples at full scale can be an honest peak.
REPEAT_S = 30.0

MUTED = (
    "The input is muted: it delivers only digital silence. Check its mute switch, and that this"
    " program is allowed to use the microphone (on macOS and Windows, in the privacy settings)."
)
CLIPPING = "The input is clipping. Turn its gain down, or move away from the microphone."


def is_clipped(samples: np.ndarray) -> bool:
    return int(np.count_nonzero(np.abs(samples) >= FULL_SCALE)) >= CLIPPED_SAMPLES


class Health:
    """Watches one stream, and warns of each kind of trouble at most every half minute."""

    def __init__(self, rate: int) -> None:
        self.lost_s = 0.0
        self._rate = rate
        self._now_s = 0.0
        self._silent_s = 0.0
        self._warned_at: dict[str, float] = {}

    @property
    def is_muted(self) -> bool:
        return self._silent_s >= MUTED_S

    def hear(self, samples: np.ndarray) -> None:
        length_s = len(samples) / self._rate
        self._now_s += length_s
        # One product rules out most blocks: a clipped one has an energy well over full scale.
        energy = float(np.vdot(samples, samples))
        if energy == 0:
            if self._silent_s < MUTED_S <= self._silent_s + length_s:
                self._warn("muted", MUTED, InputStateWarning)
            self._silent_s += length_s
        else:
            self._silent_s = 0.0
            if energy >= FULL_SCALE and is_clipped(samples):
                self._warn("clipping", CLIPPING)

    def lose(self, samples: int, *, explained: bool) -> None:
        """Counts lost audio, and warns unless the user has been told the cause."""
        self._now_s += samples / self._rate
        self.lost_s += samples / self._rate
        if not explained:
            self._warn("lost", f"Fell behind the input: {self.lost_s:.3f} s of audio lost so far.")

    def _warn(self, kind: str, message: str, category: type[Warning] = TimbrelWarning) -> None:
        if self._now_s - self._warned_at.get(kind, -math.inf) >= REPEAT_S:
            self._warned_at[kind] = self._now_s
            warnings.warn(message, category, stacklevel=2)
