"""From a file or an array to its point."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from timbrel.audio.files import AudioFile
from timbrel.audio.samples import as_samples, checked_mono
from timbrel.dsp.bandwidth import Bandwidth
from timbrel.dsp.threads import one_thread
from timbrel.errors import DataError, TimbrelWarning
from timbrel.features.pieces import pieces
from timbrel.features.recipe import Recipe, axis_names
from timbrel.features.sound import Sound
from timbrel.point import Point

Audio = str | os.PathLike[str] | ArrayLike
# In a long file, pieces this far under the loudest are the silence between its sounds.
BETWEEN_SOUNDS_DB = 35
# Training prepares a model for a 16 kHz headset, which has half of its band, but not for less.
NARROWEST_BAND = 0.45
TELEPHONE_TOP_HZ = 4000


def mention_narrow_band(rate: int, taught_hz: float, name: str = "The audio") -> None:
    if rate < NARROWEST_BAND * 2 * taught_hz:
        message = (
            f"{name} has a sample rate of {rate} Hz, too low for this model: "
            "its high sounds will be unknown. Train a model on audio at that rate."
        )
        warnings.warn(message, TimbrelWarning, stacklevel=4)


def too_high(name: str, top_hz: float) -> str:
    return (
        f"Nearly all the sound in {name} lies above {top_hz / 1000:.3g} kHz, where it is not heard."
        + " Slow ultrasound down first, by saving it with a lower sample rate." * (top_hz > 15_000)
    )


def checking_band(
    blocks: Iterable[np.ndarray], rate: int, top_hz: float, name: str, *, taught: bool
) -> Iterator[np.ndarray]:
    """The blocks. After the last, it warns if their content lies outside the band of `top_hz`."""
    band = Bandwidth(rate)
    yield from band.watching(blocks)
    if band.lies_above(top_hz):
        warnings.warn(too_high(name, top_hz), TimbrelWarning, stacklevel=2)
    elif taught and NARROWEST_BAND * top_hz > TELEPHONE_TOP_HZ and band.is_telephone:
        message = (
            f"{name} holds nothing above 4 kHz, like telephone audio, which is too little for this "
            "model: its high sounds will be unknown. Train a model on such audio."
        )
        warnings.warn(message, TimbrelWarning, stacklevel=2)


def each_of(sounds: Any) -> list[Audio]:
    """Several sounds, and not the letters of one path or the samples of one array."""
    each = (
        list(sounds)
        if isinstance(sounds, Iterable) and not isinstance(sounds, str | bytes)
        else None
    )
    if each is None or any(isinstance(sound, Number) for sound in each[:1]):
        raise DataError("This takes a list of sounds. Put a single one in [brackets].")
    return each


def pieces_of(
    audio: Audio,
    rate: int | None,
    top_hz: float,
    channel: int | None = None,
    *,
    taught: bool = False,
) -> Iterator[Sound]:
    """`taught` says that `top_hz` is that of a model's examples."""
    if isinstance(audio, str | os.PathLike):
        with AudioFile(audio, channel) as file:
            mention_narrow_band(file.rate, top_hz if taught else 0, file.path)
            blocks = checking_band(file.blocks(), file.rate, top_hz, file.path, taught=taught)
            yield from pieces(blocks, file.rate, top_hz)
    elif rate is None:
        as_samples(audio)
        raise DataError("An array needs its sample rate, such as rate=48_000.")
    else:
        samples = checked_mono(audio, rate, channel)
        mention_narrow_band(int(rate), top_hz if taught else 0)
        blocks = checking_band([samples], int(rate), top_hz, "the audio", taught=taught)
        yield from pieces(blocks, int(rate), top_hz)


def averaged(
    sounds: Iterator[Sound], values: Callable[[Sound], tuple[np.ndarray, bool]]
) -> np.ndarray:
    """The mean of `values` over a file's pieces, each counting by how much sound it holds.

    `values` also says whether a piece is a taught sound, which counts however faint it is.
    """
    by_level: dict[tuple[int, bool], np.ndarray] = {}
    with one_thread():
        for sound in sounds:
            own, is_taught = values(sound)
            key = -999 if sound.silent else round(sound.level_db), is_taught
            by_level[key] = by_level.get(key, 0) + np.append(own, 1).astype(float) * sound.amount
    quietest = max(by_level)[0] - BETWEEN_SOUNDS_DB
    kept = [sums for (level_db, taught), sums in by_level.items() if taught or level_db >= quietest]
    total = np.add.reduce(kept)
    return total[:-1] / total[-1]


def point_of(
    audio: Audio, rate: int | None, recipe: Recipe, channel: int | None = None
) -> np.ndarray:
    sounds = pieces_of(audio, rate, recipe.top_hz, channel)
    return averaged(sounds, lambda sound: (recipe.point(sound), False))


def measure(
    audio: Audio, rate: int | None = None, *, features: str = "full", channel: int | None = None
) -> Point:
    """The point of a file, or of an array at `rate`. It starts with bass, treble and attack."""
    recipe = Recipe.named(features)
    return Point(point_of(audio, rate, recipe, channel), axis_names(recipe))
