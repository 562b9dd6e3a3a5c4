"""From a file or an array to its point."""

import os
import warnings
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from timbrel.audio.files import AudioFile
from timbrel.audio.samples import checked_mono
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


def mention_narrow_band(rate: int, taught_hz: float, name: str = "The audio") -> None:
    if rate < NARROWEST_BAND * 2 * taught_hz:
        message = (
            f"{name} has a sample rate of {rate} Hz, too low for this model: "
            "its high sounds will be unknown. Train a model on audio at that rate."
        )
        warnings.warn(message, TimbrelWarning, stacklevel=4)


def pieces_of(
    audio: Audio, rate: int | None, top_hz: float, *, taught: bool = False
) -> Iterator[Sound]:
    """`taught` says that `top_hz` is that of a model's examples."""
    if isinstance(audio, str | os.PathLike):
        with AudioFile(audio) as file:
            mention_narrow_band(file.rate, top_hz if taught else 0, file.path)
            yield from pieces(file.blocks(), file.rate, top_hz)
    elif rate is None:
        raise DataError("An array needs its sample rate, such as rate=48_000.")
    else:
        samples = checked_mono(audio, rate)
        mention_narrow_band(int(rate), top_hz if taught else 0)
        yield from pieces([samples], int(rate), top_hz)


def averaged(sounds: Iterator[Sound], values: Callable[[Sound], np.ndarray]) -> np.ndarray:
    """The mean of `values` over a file's pieces, each counting by how much sound it holds."""
    by_level: dict[int, np.ndarray] = {}
    with one_thread():
        for sound in sounds:
            weighted = np.append(values(sound), 1).astype(np.float64) * sound.amount
            level_db = -999 if sound.silent else round(sound.level_db)
            by_level[level_db] = by_level.get(level_db, 0) + weighted
    quietest = max(by_level) - BETWEEN_SOUNDS_DB
    total = np.add.reduce([sums for level_db, sums in by_level.items() if level_db >= quietest])
    return total[:-1] / total[-1]


def point_of(audio: Audio, rate: int | None, recipe: Recipe) -> np.ndarray:
    return averaged(pieces_of(audio, rate, recipe.top_hz), recipe.point)


def measure(audio: Audio, rate: int | None = None, *, features: str = "full") -> Point:
    """The point of a file, or of an array at `rate`. It starts with bass, treble and attack."""
    recipe = Recipe.named(features)
    return Point(point_of(audio, rate, recipe), axis_names(recipe))
