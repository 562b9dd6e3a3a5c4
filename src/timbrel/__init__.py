"""Timbrel: a real-time sound classifier that learns from a few examples."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from timbrel.errors import TimbrelError, TimbrelWarning
    from timbrel.events import Event, Match, Result
    from timbrel.model.file import load
    from timbrel.model.measuring import measure
    from timbrel.model.model import Model
    from timbrel.model.transformer import AudioToPoints
    from timbrel.plots.plot import plot
    from timbrel.point import Point
    from timbrel.search.find import find
    from timbrel.training.evaluating import evaluate
    from timbrel.training.train import train

# Names load on first use, so that `--help` and `timbrel.classifiers` import no audio library.
_HOMES = {
    "AudioToPoints": "model.transformer",
    "Event": "events",
    "Match": "events",
    "Model": "model.model",
    "Point": "point",
    "Result": "events",
    "TimbrelError": "errors",
    "TimbrelWarning": "errors",
    "evaluate": "training.evaluating",
    "find": "search.find",
    "load": "model.file",
    "measure": "model.measuring",
    "plot": "plots.plot",
    "train": "training.train",
}
__all__ = [
    "AudioToPoints",
    "Event",
    "Match",
    "Model",
    "Point",
    "Result",
    "TimbrelError",
    "TimbrelWarning",
    "evaluate",
    "find",
    "load",
    "measure",
    "plot",
    "train",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'timbrel' has no attribute {name!r}")
    globals()[name] = getattr(importlib.import_module(f"timbrel.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
