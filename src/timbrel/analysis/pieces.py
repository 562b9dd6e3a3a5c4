"""A whole recording as one sound, or as several when it is too long to hold at once."""

from collections.abc import Iterable, Iterator

import numpy as np

from timbrel.analysis.frames import SOUND_FRAMES, Framer
from timbrel.analysis.sound import Sound

# Up to 8 s is one piece. Longer audio is cut at its quietest moment between 4 and 8 s.
LONGEST_FRAMES = 1000
SHORTEST_FRAMES = 500


def pieces(blocks: Iterable[np.ndarray], rate: int, top_hz: float) -> Iterator[Sound]:
    """At least one sound, in bounded memory, however the audio is split into blocks."""
    framer = Framer(rate, SOUND_FRAMES)
    held: list[np.ndarray] = []

    for block, last in _steps(blocks, 8 * rate):
        held.append(framer.push(framer.with_ending(block) if last else block))
        while sum(map(len, held)) > LONGEST_FRAMES:
            spectra = np.concatenate(held)
            cut = SHORTEST_FRAMES + spectra[SHORTEST_FRAMES:LONGEST_FRAMES].sum(axis=1).argmin()
            yield _sound(spectra[:cut], framer, top_hz)
            held = [spectra[cut:]]
    yield _sound(held[0] if len(held) == 1 else np.concatenate(held), framer, top_hz)


def _steps(blocks: Iterable[np.ndarray], most: int) -> Iterator[tuple[np.ndarray, bool]]:
    """Blocks of at most `most` samples, and whether each is the last."""
    waiting = None
    for block in blocks:
        for start in range(0, len(block), most):
            if waiting is not None:
                yield waiting, False
            waiting = block[start : start + most]
    yield np.zeros(1, np.float32) if waiting is None else waiting, True


def as_one_sound(samples: np.ndarray, rate: int, top_hz: float) -> Sound:
    """Audio that is short enough to hold, whatever its length."""
    framer = Framer(rate, SOUND_FRAMES)
    return _sound(framer.push(framer.with_ending(samples)), framer, top_hz)


def _sound(spectra: np.ndarray, framer: Framer, top_hz: float) -> Sound:
    return Sound(spectra, spectra @ framer.bank, framer.spectrum.bin_hz, top_hz)
