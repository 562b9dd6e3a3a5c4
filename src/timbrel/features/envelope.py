"""Where the power lies: over the spectrum, after the onset, along the sound, and in rhythm."""

import numpy as np

from timbrel.dsp.matrices import pooling
from timbrel.features.sound import Sound

SPECTRUM_BANDS = 32
ONSET_POWER = 0.03
ONSET_BANDS = 12
# Spans of frames from the onset, doubling in length up to a second.
ONSET_EDGES = np.array([0, 2, 4, 8, 16, 32, 64, 128])
_FRAMES = np.arange(ONSET_EDGES[-1])
ONSET_SPANS = ((ONSET_EDGES[:-1, None] <= _FRAMES) & (ONSET_EDGES[1:, None] > _FRAMES)) / np.diff(
    ONSET_EDGES
)[:, None].astype(np.float32)
LENGTH_POWERS = np.array([[0.5], [0.1], [0.01]], np.float32)
RHYTHM_BANDS = 4
RHYTHM_FFT = 1024
# Bins of 0.12 Hz: from slow swells to a 50 Hz flutter.
RHYTHM_EDGES = np.array([1, 8, 16, 32, 64, 128, 200, 300, 400])


def measure(sound: Sound) -> dict[str, np.ndarray]:
    energy, weights = sound.energy, sound.weights
    onset = int((energy > ONSET_POWER).argmax())
    opening = sound.mel[max(onset - 1, 0) :][: len(_FRAMES)]
    opening = ONSET_SPANS[:, : len(opening)] @ opening @ pooling(sound.bands, ONSET_BANDS)

    frame = np.arange(len(energy), dtype=np.float32)
    above, total = energy > LENGTH_POWERS, energy.sum()
    lengths = (
        *above.sum(axis=1),
        total,
        1 / (weights @ weights),
        1 + above[0].argmax() - onset,
        1 + energy.argmax() - onset,
        1 + max(energy @ frame / total - onset, 0),
        1 + np.sqrt(weights @ np.square(frame - weights @ frame)),
    )

    loudness = (pooling(sound.bands, RHYTHM_BANDS).T @ sound.mel.T) ** 0.3
    loudness -= loudness.sum(axis=1, keepdims=True) / len(energy)
    rates = np.square(np.abs(np.fft.rfft(loudness, RHYTHM_FFT, norm="ortho")))
    rhythm = np.add.reduceat(rates, RHYTHM_EDGES, axis=1)
    spectrum = np.ones(len(energy), np.float32) @ sound.mel
    spectrum = np.log(spectrum / spectrum.max() + 1e-6)
    return {
        "spectrum": spectrum @ pooling(sound.bands, min(sound.bands, SPECTRUM_BANDS)),
        "onset": np.log(opening + 1e-6),
        "length": np.log(np.array(lengths, np.float32)),
        "rhythm": np.log(rhythm / (rhythm.sum(axis=1, keepdims=True) + 1e-12) + 1e-4),
    }
