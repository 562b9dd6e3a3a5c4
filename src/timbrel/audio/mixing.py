"""Mixing many channels down to one, for files, pipes and microphones alike."""

import numpy as np

from timbrel.errors import AudioError

MAX_CHANNELS = 256  # Seventh-order ambisonics and the largest common interfaces have 64.

# Agreement runs from 1 (in phase) to -1 (opposite). Wide stereo stays above the first figure.
# Between the two a channel's gain slides from 1 to -1, because a sudden flip would click.
UPRIGHT_AGREEMENT = -0.7
INVERTED_AGREEMENT = -0.9
CHANGE_FRAMES = 4
PIECE_FRAMES = 16_384  # The running sums of a piece fit in the processor's cache.


class Mixdown:
    """Averages the channels of one stream, or picks one of them (counted from 1).

    A plain average would cancel channels in opposite phase and be thinned by dead ones. Here a
    channel that has so far opposed the others is turned over, and one that has so far been all
    zeros does not count. Each sample depends on none that follow, nor on the size of the blocks.
    """

    def __init__(self, channels: int, channel: int | None = None) -> None:
        if not 1 <= channels <= MAX_CHANNELS:
            raise AudioError(f"There are {channels} channels; Timbrel takes 1 to {MAX_CHANNELS}.")
        if channel is not None and channel not in range(1, channels + 1):
            raise AudioError(f"There is no channel {channel!r}: the input has {channels}.")
        self._only = 1 if channels == 1 else channel
        self._alive = [False] * channels
        self._sums = [0j] * channels
        self._latest: np.ndarray | None = None

    def push(self, frames: np.ndarray) -> np.ndarray:
        """Turns float samples of shape (frames, channels) into float32 of shape (frames,)."""
        if self._only:
            return np.ascontiguousarray(frames[:, self._only - 1], dtype=np.float32)
        mono = np.empty(len(frames), np.float32)
        for start in range(0, len(frames), PIECE_FRAMES):
            piece = slice(start, start + PIECE_FRAMES)
            mono[piece] = self._mix(np.ascontiguousarray(frames[piece].T, dtype=np.float32))
        return mono

    def _mix(self, channels: np.ndarray) -> np.ndarray:
        total = np.zeros(channels.shape[1], np.float32)
        living, total_change = np.zeros_like(total), np.zeros_like(total)
        # Phase is judged by changes, in which an offset or a hum that the channels share is faint.
        if self._latest is None:
            self._latest = channels[:, :1].repeat(CHANGE_FRAMES, axis=1)
        joined = np.concatenate((self._latest, channels), axis=1)
        changes, self._latest = channels - joined[:, :-CHANGE_FRAMES], joined[:, -CHANGE_FRAMES:]
        for index, (samples, change) in enumerate(zip(channels, changes, strict=True)):
            first_sound = 0 if self._alive[index] else int(np.argmax(samples != 0))
            if self._alive[index] or samples[first_sound]:
                self._alive[index] = True
                living[first_sound:] += 1
                gain = self._gain(index, change * total_change) if index else 1
                total += samples * gain
                if index + 1 < len(channels):
                    total_change += change * gain
        return total / np.maximum(living, 1)

    def _gain(self, index: int, products: np.ndarray) -> np.ndarray | float:
        """A channel's gain at each sample, from its products with the channels before it."""
        # One complex sum carries both running sums at the price of one.
        sums = np.empty(len(products), np.complex128)
        sums.real, sums.imag = products, np.abs(products)
        sums[0] += self._sums[index]
        self._sums[index] = np.cumsum(sums, out=sums)[-1]
        opposed = sums.real < UPRIGHT_AGREEMENT * sums.imag
        if not opposed.any():
            return 1.0
        gain = np.ones_like(products)
        agreement = sums.real[opposed] / sums.imag[opposed]
        gain[opposed] = np.interp(agreement, [INVERTED_AGREEMENT, UPRIGHT_AGREEMENT], [-1, 1])
        return gain
