"""A whole recording as one sound, or as several when it is too long to hold at once."""

from collections.abc import Iterable, Iterator

import numpy as np

from timbrel.dsp.frames import SOUND_FRAMES, Framer
from timbrel.dsp.segments import FRAME_SECONDS
from timbrel.features.sound import Sound

# Up to 8 s is one piece. Longer audio is cut at its quietest moment between 4 and 8 s.
LONGEST_FRAMES = 1000
SHORTEST_FRAMES = 500
STEP_SECONDS = 8
# Frames are laid out from the moment by which this share of the energy has arrived.
ANCHOR_SHARE = 0.1
ANCHOR_SAMPLES = 32


def pieces(blocks: Iterable[np.ndarray], rate: int, top_hz: float) -> Iterator[Sound]:
    """At least one sound, in bounded memory, however the audio is split into blocks."""
    framer = Framer(rate, SOUND_FRAMES)
    spectra, start = np.zeros((0, 0), np.float32), 0.0
    for number, (samples, last) in enumerate(_steps(blocks, STEP_SECONDS * rate)):
        if number == 0:
            lead_in = _lead_in(samples, rate)
            start = -len(lead_in) / rate
        before = lead_in[: 0 if number else None]
        after = lead_in[:1].repeat(last * framer.spectrum.size * 3 // 2)
        new = framer.push(before, samples, after)
        spectra = np.concatenate((spectra, new)) if number else new
        while len(spectra) > LONGEST_FRAMES:
            cut = SHORTEST_FRAMES + spectra[SHORTEST_FRAMES:LONGEST_FRAMES].sum(axis=1).argmin()
            yield _sound(spectra[:cut], framer, top_hz, start)
            spectra, start = spectra[cut:], start + cut * FRAME_SECONDS
    yield _sound(spectra, framer, top_hz, start)


def first_piece(samples: np.ndarray, rate: int, top_hz: float) -> Sound:
    return next(pieces([samples], rate, top_hz))


def _steps(blocks: Iterable[np.ndarray], size: int) -> Iterator[tuple[np.ndarray, bool]]:
    """The audio in steps of `size` samples, and whether each is the last."""
    held = np.zeros(0, np.float32)
    for block in blocks:
        held = np.concatenate((held, block)) if len(held) else block
        while len(held) > size:
            yield held[:size], False
            held = held[size:]
    yield held if len(held) else np.zeros(1, np.float32), True


def _lead_in(samples: np.ndarray, rate: int) -> np.ndarray:
    """The silence that puts the frames at the same place in a sound, wherever it lies in its file.

    Silence is the median sample, so that a DC offset makes no click at either end.
    """
    some = np.sort(samples[:: len(samples) // 500 | 1])
    rest = some[len(some) // 2]
    rows = samples[: len(samples) // ANCHOR_SAMPLES * ANCHOR_SAMPLES] - rest
    rows = rows.reshape(-1, ANCHOR_SAMPLES)
    energy = np.zeros(len(rows) + 1)
    (np.square(rows, out=rows) @ np.ones(ANCHOR_SAMPLES, np.float32)).cumsum(out=energy[1:])
    wanted = ANCHOR_SHARE * energy[-1]
    row = int(energy.searchsorted(wanted))
    within = (energy[row] - wanted) / (energy[row] - energy[row - 1]) if row else 0
    hop = FRAME_SECONDS * rate
    return rest.repeat(round(2 * hop - ANCHOR_SAMPLES * (row - within) % hop))


def _sound(spectra: np.ndarray, framer: Framer, top_hz: float, start: float) -> Sound:
    return Sound(spectra, spectra @ framer.bank, framer.spectrum.bin_hz, top_hz, start)
