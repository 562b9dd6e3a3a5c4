"""Where labelled sounds and their centroids lie. Nothing here draws."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from timbrel.audio.examples import Example
from timbrel.audio.files import read_audio
from timbrel.classifiers import NearestCentroid
from timbrel.dsp.bands import TOP_HZ
from timbrel.errors import AudioError, DataError, TimbrelWarning
from timbrel.events import BACKGROUND
from timbrel.model.measuring import Audio, measure, pieces_of
from timbrel.model.model import Model

CLASSIC_AXES = ("bass", "treble", "attack")


@dataclass(frozen=True, eq=False)
class Layout:
    """Examples as points, in the classic space or in the one that a model has learned."""

    axes: tuple[str, ...]
    """A learned space has its most telling axis first, and may have only one."""
    examples: tuple[Example, ...]
    points: np.ndarray
    """(examples, axes)"""
    labels: tuple[str, ...]
    """The taught labels. Background examples have points, but no centroid."""
    centroids: np.ndarray
    """(labels, axes)"""

    def points_of(self, label: str) -> np.ndarray:
        return self.points[[example.label == label for example in self.examples]]

    def distances(self, point: np.ndarray) -> dict[str, float]:
        """From a point to each centroid, over all axes, nearest first."""
        distances = np.linalg.norm(self.centroids - point, axis=1)
        return {self.labels[i]: float(distances[i]) for i in distances.argsort(kind="stable")}


def locate(example: Example, model: Model | None = None) -> np.ndarray:
    """A sound's position in the model's space, or with no model in the classic one."""
    audio, rate, channel = _audio_of(example)
    if model:
        return model.locate(audio, rate, channel=channel)
    return np.array(measure(audio, rate, features="classic", channel=channel))


def check_audible(example: Example) -> None:
    """Silence has coordinates, but they mean nothing and would pull a centroid away."""
    audio, rate, channel = _audio_of(example)
    if all(piece.silent for piece in pieces_of(audio, rate, TOP_HZ, channel)):
        where = "" if example.start is None else f" at {example.start:.2f} s"
        raise AudioError(f"{example.path} is silent{where}.")


def _audio_of(example: Example) -> tuple[Audio, int | None, int | None]:
    """With its rate and its channel, where those are still needed."""
    if example.start is None:
        return example.path, None, example.channel
    return *read_audio(example.path, example.start, example.end, example.channel), None


def arrange(positions: dict[Example, np.ndarray], model: Model | None = None) -> Layout:
    """The layout of examples that `locate` has already placed, with the same model or none."""
    examples, points = tuple(positions), np.array(list(positions.values()))
    taught = [example for example in examples if example.label != BACKGROUND]
    if not taught:
        raise DataError("There is no labelled sound to draw.")
    if model:
        axes = tuple(f"learned axis {n + 1}" for n in range(model.centroids.shape[1]))
        return Layout(axes, examples, points, model.labels, model.centroids)
    means = NearestCentroid().fit([positions[e] for e in taught], [e.label for e in taught])
    return Layout(CLASSIC_AXES, examples, points, tuple(means.classes_.tolist()), means.centroids_)


def lay_out(
    examples: Sequence[Example],
    model: Model | None = None,
    progress: Callable[[str, int, int], None] | None = None,
) -> Layout:
    """Locates and arranges examples. A silent or unreadable one is left out, with a warning."""
    positions = {}
    for done, example in enumerate(examples, start=1):
        try:
            check_audible(example)
            positions[example] = locate(example, model)
        except AudioError as error:
            warnings.warn(f"Left out of the picture: {error}", TimbrelWarning, stacklevel=2)
        if progress:
            progress("Placing", done, len(examples))
    return arrange(positions, model)
