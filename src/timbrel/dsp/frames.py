"""From samples to causal power spectra, at the input's own sample rate."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from timbrel.dsp.bands import TOP_HZ, filter_bank

# Frames go through the FFT in batches small enough to stay in the processor's cache.
BATCH_SAMPLES = 120_000
# Having freed one large block, glibc keeps smaller ones for reuse. Otherwise it returns each
# clip's arrays to the system, and the next clip pays for them in page faults.
np.empty(16 << 20, np.uint8)


@dataclass(frozen=True)
class Layout:
    """How audio is cut into frames."""

    window_ms: float
    hop_ms: int
    bank: str
    peak: float = 0.5
    """Where the window is highest, from 0 (oldest sample) to 1 (newest)."""


# 1,440 samples at 44.1 kHz and 1,568 at 48 kHz are the same time, so their FFT bins coincide.
SOUND_FRAMES = Layout(window_ms=32.66, hop_ms=8, bank="sound")
# Weighted toward the newest samples, so that an onset shows within a millisecond or two.
ONSET_FRAMES = Layout(window_ms=8, hop_ms=2, bank="onset", peak=0.85)


@lru_cache(maxsize=4096)
def quick_size(length: float, sevens: int = 0) -> int:
    """The nearest length that an FFT is quick at: a product of 2s, 3s, 5s and so many 7s."""
    odd = [3**a * 5**b * 7**c for a in range(5) for b in range(4) for c in range(sevens + 1)]
    sizes = [factor << max(1, round(math.log2(max(length, 1) / factor))) for factor in odd]
    return min(sizes, key=lambda size: abs(size - length))


class Spectrum:
    """Turns windows of samples into power spectra whose bins sum to the mean square."""

    def __init__(self, rate: int, window_ms: float, peak: float, rise: float = 1.0) -> None:
        self.size = quick_size(rate * window_ms / 1000, sevens=2)
        self.bin_hz = rate / self.size
        self.bins = min(self.size // 2, int(TOP_HZ / self.bin_hz)) + 1
        corners = [0, peak * rise, peak, 1]
        phase = np.interp(np.arange(self.size) / self.size, corners, [0, 0.5, 0.5, 1])
        window = np.sin(np.pi * phase) ** 2
        self._window = (window * np.sqrt(2 / np.mean(window**2))).astype(np.float32)
        # What a constant adds to each bin, relative to bin 0. Taking it off removes any DC offset.
        leak = np.fft.rfft(window)[: self.bins] / window.sum()
        self._leak = leak[: np.flatnonzero(abs(leak) > 1e-6)[-1] + 1].astype(np.complex64)

    def power(self, windows: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """(n, size) float32 samples, which are overwritten, to (n, bins) powers."""
        windows *= self._window
        # Without a `norm`, NumPy does a float32 FFT in float64, several times slower.
        spectra = np.fft.rfft(windows, norm="forward")[:, : self.bins]
        spectra[:, : len(self._leak)] -= spectra[:, :1] * self._leak
        power = np.abs(spectra, out=out)
        power *= power
        return power


spectrum = lru_cache(maxsize=256)(Spectrum)


def windows_at(samples: np.ndarray, starts: np.ndarray, size: int) -> np.ndarray:
    """A copy of `size` samples from each start, as rows. `samples` is contiguous float32."""
    shape = (len(samples) - size + 1, size)
    return np.ndarray(shape, np.float32, samples, strides=(4, 4))[starts]


class Framer:
    """Takes samples in blocks of any size, and gives each frame as soon as it is complete."""

    def __init__(self, rate: int, layout: Layout) -> None:
        self.rate = rate
        self.count = 0
        self.spectrum = spectrum(rate, layout.window_ms, layout.peak)
        self.bank = filter_bank(layout.bank, self.spectrum.bin_hz, self.spectrum.bins)
        self._step = rate * layout.hop_ms
        self._batch = max(BATCH_SAMPLES // self.spectrum.size // 8, 1) * 8
        self._received = 0
        self._tail = np.zeros(0, np.float32)

    def end_sample(self, frame: np.ndarray) -> np.ndarray:
        """How many samples have arrived when a frame is complete. Exact, so time cannot drift."""
        return (frame + 1) * self._step // 1000

    def push(self, *blocks: np.ndarray) -> np.ndarray:
        """The (frames, bins) power spectra of the frames that these samples complete."""
        size = self.spectrum.size
        if self._received == 0:
            # Holding the first sample, rather than zero, keeps a DC offset from being a click.
            self._tail = np.repeat(blocks[0][:1], size)
        held = np.concatenate((self._tail, *blocks))
        origin = self._received
        self._received += len(held) - len(self._tail)
        self._tail = held[-size:].copy()
        first, self.count = self.count, (self._received * 1000 + 999) // self._step
        if first == self.count:
            return np.zeros((0, self.spectrum.bins), np.float32)
        # As `end_sample`, in the fewest NumPy calls: this runs hundreds of times a second.
        offset = self._step - 1000 * origin
        starts = np.arange(
            first * self._step + offset, self.count * self._step + offset, self._step
        )
        starts //= 1000
        power = np.empty((len(starts), self.spectrum.bins), np.float32)
        for at in range(0, len(starts), self._batch):
            rows = slice(at, at + self._batch)
            self.spectrum.power(windows_at(held, starts[rows], size), out=power[rows])
        return power
