"""`timbrel.plot`."""

import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from timbrel.audio.examples import Example, find_examples
from timbrel.errors import DataError, as_path
from timbrel.events import UNKNOWN
from timbrel.model.file import load
from timbrel.model.model import Model
from timbrel.plots.layout import check_audible, lay_out, locate
from timbrel.plots.saving import picture_format
from timbrel.plots.space import NewSound, draw_space
from timbrel.training.train import train

PathName = str | os.PathLike[str]


@dataclass(frozen=True)
class Picture:
    """A notebook shows it."""

    content: bytes = field(repr=False)
    format: str
    sounds: int
    distances: dict[str, float]
    """From the added sound to each centroid, nearest first."""

    def _repr_png_(self) -> bytes | None:
        return self.content if self.format == "png" else None

    def _repr_svg_(self) -> str | None:
        return self.content.decode() if self.format == "svg" else None


def plot(
    audio: PathName,
    output: PathName | None = None,
    *,
    model: Model | PathName | None = None,
    sound: PathName | None = None,
    space: str = "classic",
    channel: int | None = None,
    progress: Callable[[str, int, int], None] | None = None,
) -> Picture:
    """A training folder as points or, with a `model`, a recording with its events marked.

    `sound` adds one to the points. `space` is "classic" or "learned". `output` is a PNG or an SVG.
    """
    source = as_path(audio, "What is drawn")
    if space not in ("classic", "learned"):
        raise DataError(f"space must be 'classic' or 'learned', not {space!r}.")
    if model and (sound or space != "classic"):
        raise DataError("A model marks the events of a recording: give no added sound or space.")
    with tempfile.TemporaryDirectory(prefix="timbrel-") as scratch:
        path = as_path(output, "A picture") if output else Path(scratch, "picture.png")
        kind, distances = picture_format(path), {}
        if model:
            from timbrel.plots.spectrograms import draw_recording

            model = model if isinstance(model, Model) else load(model)
            heard = [
                event for event in model.listen(source, channel=channel) if event.kind == "end"
            ]
            draw_recording(source, channel, model.labels, heard, path)
            return Picture(path.read_bytes(), kind, len(heard), {})
        examples, new = find_examples(source, channel), None
        added = Example(as_path(sound, "A sound"), UNKNOWN, channel=channel) if sound else None
        if added:
            check_audible(added)
        learned = train(examples, progress=progress) if space == "learned" else None
        layout = lay_out(examples, learned, progress)
        if added:
            new = NewSound(added.path.name, locate(added, learned))
            distances = layout.distances(new.point)
        draw_space(layout, path, new)
        return Picture(path.read_bytes(), kind, len(layout.examples), distances)
