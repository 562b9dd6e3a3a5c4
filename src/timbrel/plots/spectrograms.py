"""Spectrograms, drawn with librosa: a sheet of matches, and a recording with its events."""

import math
import warnings
from collections.abc import Sequence
from pathlib import Path

import librosa
import librosa.display
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import AutoLocator

from timbrel.audio.examples import Example
from timbrel.audio.files import AudioFile, read_audio
from timbrel.dsp.bands import TOP_HZ, centres_hz
from timbrel.dsp.frames import SOUND_FRAMES, Framer
from timbrel.events import Event, Match
from timbrel.outputs.text import printable
from timbrel.plots.marks import mark
from timbrel.plots.saving import picture

RANGE_DB = 60
MOST_COLUMNS = 3000
SHEET_WIDTH, MOST_EXAMPLES, MOST_MATCHES = 5, 5, 40
AROUND_S, LONGEST_TILE_S = 0.1, 5
NAME_LETTERS = 26


def _shortened(name: str) -> str:
    return printable(
        name if len(name) <= NAME_LETTERS else f"{name[:10]}…{name[11 - NAME_LETTERS :]}"
    )


def _show(axes: Axes, mel: np.ndarray, start: float, end: float) -> None:
    """`mel` is (frames, bands) of power."""
    mel = np.pad(mel, ((0, max(2 - len(mel), 0)), (0, 0)))
    librosa.display.specshow(
        librosa.power_to_db(mel.T, ref=np.max, amin=1e-14, top_db=RANGE_DB),
        x_coords=np.linspace(start, max(end, start + 0.01), len(mel)),
        y_coords=centres_hz("sound"),
        y_axis="mel",
        cmap="magma",
        ax=axes,
        rasterized=True,
    )
    axes.xaxis.set_major_locator(AutoLocator())  # librosa leaves an unnamed axis with no ticks.
    axes.set_ylim(centres_hz("sound")[0], TOP_HZ * 0.95)
    axes.set_yticks([250, 1000, 4000, 12_000], ["0.25", "1", "4", "12"], minor=False)
    axes.set_ylabel("kHz")


def _tile(
    axes: Axes, path: Path, start: float, end: float, channel: int | None, title: str
) -> None:
    with warnings.catch_warnings(action="ignore"):
        samples, rate = read_audio(path, start, min(end, start + LONGEST_TILE_S), channel)
    framer = Framer(rate, SOUND_FRAMES)
    _show(
        axes,
        framer.push(np.append(samples, samples[-1:])) @ framer.bank,
        start,
        start + len(samples) / rate,
    )
    axes.set_title(f"{title}\n{_shortened(path.name)}", size=9, loc="left")
    axes.locator_params("x", nbins=3)
    axes.ticklabel_format(axis="x", useOffset=False, style="plain")
    axes.tick_params(labelsize=8)
    if not axes.get_subplotspec().is_first_col():  # type: ignore[union-attr]
        axes.set(ylabel="", yticklabels=[])


def draw_matches(
    examples: Sequence[Example], matches: Sequence[Match], channel: int | None, path: Path
) -> None:
    """The examples are the first row."""
    matches = matches[:MOST_MATCHES]
    rows = 1 + math.ceil(len(matches) / SHEET_WIDTH)
    with picture(path, (2.4 * SHEET_WIDTH, 2.0 * rows)) as figure:
        figure.set_layout_engine("constrained")
        for place, example in enumerate(examples[:MOST_EXAMPLES], 1):
            axes, span = (
                figure.add_subplot(rows, SHEET_WIDTH, place),
                (example.start or 0, example.end or math.inf),
            )
            _tile(axes, example.path, *span, example.channel, "Example")
        for rank, match in enumerate(matches, 1):
            axes, span = (
                figure.add_subplot(rows, SHEET_WIDTH, SHEET_WIDTH + rank),
                (max(match.start - AROUND_S, 0), match.end + AROUND_S),
            )
            _tile(axes, Path(match.path), *span, channel, f"{rank}. score {match.score:.2f}")
        figure.supxlabel("Seconds into the file", size=10)


def _overview(recording: Path, channel: int | None) -> tuple[np.ndarray, float]:
    """Its mel spectrogram, in which a column is the loudest of its frames; and its length."""
    with AudioFile(recording, channel) as file, warnings.catch_warnings(action="ignore"):
        framer, step = Framer(file.rate, SOUND_FRAMES), 1
        columns = np.zeros((2 * MOST_COLUMNS, framer.bank.shape[1]), np.float32)
        for block in file.blocks():
            first, mel = framer.count, framer.push(block) @ framer.bank
            while framer.count > step * len(columns):
                halved, step = np.maximum(columns[::2], columns[1::2]), 2 * step
                columns = np.pad(halved, ((0, len(halved)), (0, 0)))
            np.maximum.at(columns, np.arange(first, framer.count) // step, mel)
    return columns[: -(-framer.count // step)], framer.count * SOUND_FRAMES.hop_ms / 1000


def draw_recording(
    recording: Path, channel: int | None, labels: Sequence[str], sounds: Sequence[Event], path: Path
) -> None:
    """Each label has a lane above the spectrogram, so that close events never overprint."""
    mel, seconds = _overview(recording, channel)
    lanes_inches = 0.1 + 0.22 * len(labels)
    with picture(path, (12, 3.9 + lanes_inches)) as figure:
        lanes, axes = figure.subplots(
            2, sharex=True, height_ratios=(lanes_inches, 3.2), gridspec_kw={"hspace": 0.03}
        )
        _show(axes, mel, 0, seconds)
        axes.set_xlabel("Seconds")
        for lane, label in enumerate(labels):
            own, style = [sound for sound in sounds if sound.label == label], mark(lane)
            spans = [(sound.start, (sound.end or sound.start) - sound.start) for sound in own]
            lanes.broken_barh(spans, (lane - 0.25, 0.5), color=style["color"], alpha=0.5)
            lanes.plot([sound.start for sound in own], [lane] * len(own), markersize=5, **style)
        lanes.set_yticks(range(len(labels)), map(_shortened, labels))
        lanes.set_ylim(len(labels) - 0.4, -0.6)
        lanes.grid(axis="y")
        lanes.set_axisbelow(True)
        lanes.set_title(f"{printable(recording.name)}: {len(sounds)} sounds", loc="left")
