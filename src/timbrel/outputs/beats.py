"""The beats of a take, from its hits."""

import numpy as np

FRAMES_A_SECOND = 200
FEWEST_BEATS = 4
# A beat this near a hit is moved onto it, and a take that stays this near one tempo has just that.
NEAR_S = 0.03


def find_beats(starts: np.ndarray, strengths: np.ndarray) -> np.ndarray:
    """In seconds, from the first hit to the last. There are none if the take shows no tempo."""
    if len(np.unique(starts.round(1))) < FEWEST_BEATS:
        return np.zeros(0)
    import librosa

    spikes = np.bincount((starts * FRAMES_A_SECOND).round().astype(int), strengths)
    envelope = np.convolve(np.pad(spikes, (0, 10)), np.hanning(9), "same")
    beats: np.ndarray
    _, beats = librosa.beat.beat_track(
        onset_envelope=envelope, sr=FRAMES_A_SECOND, hop_length=1, trim=False, units="time"
    )
    beats = beats[(beats > starts.min() - NEAR_S) & (beats < starts.max() + NEAR_S)]
    if len(beats) < FEWEST_BEATS:
        return np.zeros(0)
    starts = np.sort(starts)
    nearest = starts[((starts[1:] + starts[:-1]) / 2).searchsorted(beats)]
    beats = np.where(abs(nearest - beats) < NEAR_S, nearest, beats)
    numbers = np.arange(len(beats))
    steady = np.polyval(np.polyfit(numbers, beats, 1), numbers)
    if abs(steady - beats).max() < NEAR_S:
        beats = steady
    period = beats[1] - beats[0]
    earlier = np.arange(beats[0] - period, starts[0] - NEAR_S, -period)
    return np.concatenate((earlier[::-1], beats))
