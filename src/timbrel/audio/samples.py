"""Checking samples and sample rates before they are analysed."""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from timbrel.audio.mixing import Mixdown
from timbrel.errors import AudioError

MIN_RATE = 8_000
MAX_RATE = 384_000
# Above floats that were scaled like 32-bit integers; below where float32 energies overflow.
MAX_SAMPLE = 1e10


def check_rate(rate: float | None) -> int:
    """The sample rate as an integer, or an error if Timbrel cannot work at it."""
    if not isinstance(rate, Real):
        raise AudioError("Samples need their sample rate in Hz, such as rate=48_000.")
    if not MIN_RATE <= rate <= MAX_RATE:
        raise AudioError(
            f"The sample rate is {rate} Hz; Timbrel takes {MIN_RATE} to {MAX_RATE} Hz."
        )
    return round(rate)


def check_finite(frames: np.ndarray, rate: int, offset: int = 0) -> None:
    """Refuses NaN, infinite and absurdly large samples. `offset` frames came before these."""
    if not frames.size or (frames.min() >= -MAX_SAMPLE and frames.max() <= MAX_SAMPLE):
        return
    first = tuple(np.argwhere(~(np.abs(frames) <= MAX_SAMPLE))[0])
    value = frames[first]
    kind = "NaN" if np.isnan(value) else "infinite" if np.isinf(value) else "impossibly large"
    raise AudioError(
        f"The audio has {kind} samples, the first at {(offset + first[0]) / rate:.3f} s."
    )


def as_float(samples: np.ndarray) -> np.ndarray:
    """Samples as float32, with the full range of an integer type scaled to -1 to 1."""
    floats = samples.astype(np.float32, copy=False)
    if samples.dtype.kind in "iu":
        floats *= 2.0 ** (1 - 8 * samples.itemsize)
    if samples.dtype.kind == "u":
        floats -= 1
    return floats


def as_samples(array: ArrayLike) -> np.ndarray:
    """A user's numbers, as an array of one or two dimensions."""
    try:
        samples = np.asarray(array)
    except ValueError as error:
        raise AudioError("The channels of the audio differ in length.") from error
    if isinstance(array, bytes | bytearray | memoryview):
        raise AudioError(
            'Bytes do not say what samples they hold. Try np.frombuffer(data, "int16").'
        )
    if samples.dtype.kind not in "iuf" or samples.ndim not in (1, 2):
        raise AudioError(
            "Audio is real numbers of shape (samples,) or (samples, channels), "
            f"not {samples.dtype} of shape {samples.shape}."
        )
    if samples.dtype == np.int64:
        # Python's integers arrive as int64, which no recorder writes: they hold 16 or 32 bits.
        for narrow in (np.int16, np.int32):
            if np.array_equal(samples.astype(narrow), samples):
                return samples.astype(narrow)
    return samples


def checked_mono(array: ArrayLike, rate: float | None, channel: int | None = None) -> np.ndarray:
    """A user's samples as mono float32. Channels are columns, or for stereo also rows."""
    samples, rate = as_samples(array), check_rate(rate)
    if not samples.size:
        return np.zeros(0, np.float32)
    frames = samples.reshape(len(samples), -1)
    if frames.shape[1] > len(frames):
        if len(frames) > 2:
            raise AudioError(
                f"An array of shape {samples.shape} may be {len(frames)} sounds, or one sound in "
                "as many channels. Give sounds to `classify_many`, and channels as `array.T`."
            )
        frames = frames.T
    if frames.dtype.kind == "f":
        check_finite(frames, rate)
    return Mixdown(frames.shape[1], channel).push(as_float(frames))
