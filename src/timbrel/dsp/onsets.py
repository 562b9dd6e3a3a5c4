"""Finding the moments at which something new starts. It is the classifier that is strict."""

import numpy as np

from timbrel.dsp.bands import bands_below
from timbrel.dsp.frames import ONSET_FRAMES, Framer
from timbrel.dsp.history import History

# Each band is compared with its own highest level in the 32 ms before, which ignores ripple.
MEMORY_MS = 32
# A click shows in one frame; a soft sound in noise shows only in the mean of several. For each:
# the time averaged, the gain that is free, and the mean gain beyond that which makes an onset.
SUDDEN = (2, 3.0, 0.9)
SOFT = (16, 1.5, 0.3)
# Onsets are at least this far apart, unless the level leaps, as from a rustle to the hit itself.
REST_MS = 12
LEAP_DB = 35
# In a roll, strokes are this far apart, and one shows as a mean gain of this much in 10 ms.
ROLL_MS, ROLL_GAIN_DB = (42, 112), 2.0
# Rises under -120 dBFS are the last bit of a quiet file flickering.
FLOOR_POWER = np.float32(1e-12)

_HOP_MS = ONSET_FRAMES.hop_ms
_MEMORY, _REST, _AVERAGED = MEMORY_MS // _HOP_MS, REST_MS // _HOP_MS, SOFT[0] // _HOP_MS
_ROLL = range(ROLL_MS[0] // _HOP_MS, ROLL_MS[1] // _HOP_MS)
# A frame's window overlaps those just before it, so they are not yet "before".
_OVERLAP = int(ONSET_FRAMES.window_ms) // _HOP_MS - 1


def _running(rows: np.ndarray, length: int, combine: np.ufunc) -> np.ndarray:
    """`combine` over each run of `length` rows, a power of two."""
    for power in range(length.bit_length() - 1):
        rows = combine(rows[1 << power :], rows[: -(1 << power)])
    return rows


class OnsetDetector:
    """Gives the numbers of the 2 ms frames at which onsets were noticed."""

    def __init__(self, rate: int, top_hz: float, keep_ms: int) -> None:
        self.framer = Framer(rate, ONSET_FRAMES)
        self._bank = self.framer.bank[:, : bands_below("onset", top_hz)].copy()
        self.bands = History(keep_ms // _HOP_MS, before=FLOOR_POWER)
        count = self._bank.shape[1]
        # All of a thump may lie in the lowest band, so that one counts twice.
        mean_db = np.append(2, np.ones(count - 1))[:, None] * 10 / count
        self._weights = np.kron(np.diag([1 / SUDDEN[2], 1 / SOFT[2]]), mean_db).astype(np.float32)
        self._free = np.repeat([10 ** (SUDDEN[1] / 10), 10 ** (SOFT[1] / 10)], count).astype("f4")
        self._latest = self._latest_sudden = self._latest_swell = -_MEMORY

    def push(self, samples: np.ndarray) -> list[int]:
        first = self.framer.count
        power = self.framer.push(samples) @ self._bank
        if not len(power):
            return []
        power += FLOOR_POWER
        self.bands.append(power)
        recent = self.bands.between(first - 2 * _AVERAGED - _MEMORY + 2, self.bands.end)
        averaged = _running(recent, _AVERAGED, np.add)
        before = recent[2 * _AVERAGED - 1 - _OVERLAP : -_OVERLAP], averaged[:-_AVERAGED]
        highest = _running(np.concatenate(before, axis=1), _MEMORY, np.maximum)
        highest *= self._free
        gain = np.concatenate((power, averaged[-len(power) :]), axis=1) / highest
        frames, scales = (np.log10(np.maximum(gain, 1)) @ self._weights > 1).nonzero()
        rising = zip(frames.tolist(), scales.tolist(), strict=True)
        return [first + frame for frame, soft in rising if self._is_new(first + frame, soft)]

    def _is_new(self, frame: int, soft: int) -> bool:
        if soft:
            new = frame > self._latest_swell + 1 and frame >= self._latest + 2 * _REST
            self._latest_swell = frame
        else:
            new = frame >= self._latest_sudden + _REST or self._leaps(frame)
            self._latest_sudden = frame if new else self._latest_sudden
        self._latest = frame if new else self._latest
        return new

    def _leaps(self, frame: int) -> bool:
        if frame < self._latest + 2:
            return False
        earlier, _, now = self.bands.between(frame - 2, frame + 1).sum(axis=1).tolist()
        return now > earlier * 10 ** (LEAP_DB / 10)


class RollDetector:
    """Gives the onsets that closely follow another, and fainter rises at such a time as well.

    A roll's next stroke hardly stands out of those that are still ringing.
    """

    def __init__(self, bands: History) -> None:
        self._bands, self._stroke = bands, -_ROLL.stop

    def push(self, first: int, onsets: list[int]) -> list[int]:
        """For the frames from `first` on, among which are these onsets."""
        end, strokes = self._bands.end, list[int]()
        if not onsets and (end - self._stroke <= _ROLL.start or first - self._stroke >= _ROLL.stop):
            return strokes
        summed = _running(self._bands.between(first - 2 * _OVERLAP - 2, end), _OVERLAP + 1, np.add)
        gain = np.maximum(summed[_OVERLAP + 2 :] / summed[: -_OVERLAP - 2], 1)
        rising = (np.log10(gain).mean(axis=1) > ROLL_GAIN_DB / 10).nonzero()[0] + first
        certain = set(onsets)
        for frame in sorted(certain.union(rising.tolist())):
            since = frame - self._stroke
            if since in _ROLL or (frame in certain and _REST < since < _ROLL.start):
                strokes.append(frame)
            if since in _ROLL or (frame in certain and since >= _ROLL.stop):
                self._stroke = frame
        return strokes
