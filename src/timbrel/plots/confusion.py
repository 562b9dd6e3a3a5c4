"""The confusion matrix as a picture."""

from pathlib import Path

import numpy as np
from matplotlib.ticker import PercentFormatter

from timbrel.evaluation.clips import ClipScore
from timbrel.outputs.text import printable
from timbrel.plots.saving import picture

CELL_INCHES = 0.45  # Room for a four-digit count.
SIDE_INCHES = (4.0, 20.0)  # Past the largest side, cells and their text shrink instead.
LONGEST_NAME = 30


def draw_confusion(score: ClipScore, path: Path) -> None:
    """Cells show counts, and are shaded by their share of the row, so that rare labels show too."""
    counts = np.array(score.confusion)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    names = [printable(label) for label in score.labels]
    names = [
        name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 1]}…" for name in names
    ]
    side = float(np.clip(CELL_INCHES * len(names), *SIDE_INCHES))
    font_size = min(10, 24 * side / len(names))
    with picture(path, (side, side)) as figure:
        axes = figure.add_axes((0, 0, 1, 1))
        image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        for row, column in np.argwhere(counts):
            colour = "white" if shares[row, column] > 0.55 else "black"
            count = str(counts[row, column])
            axes.text(column, row, count, color=colour, size=font_size, ha="center", va="center")
        ticks = range(len(names))
        axes.set_xticks(
            ticks, names, size=font_size, rotation=45, ha="right", rotation_mode="anchor"
        )
        axes.set_yticks(ticks, names, size=font_size)
        axes.set_xlabel("Nearest label")
        axes.set_ylabel("True label")
        low, high = score.interval
        axes.set_title(
            f"Accuracy {score.accuracy:.1%} ({low:.1%} to {high:.1%}), {score.clips} clips", size=11
        )
        bar = figure.add_axes((1 + 0.2 / side, 0, 0.15 / side, 1))
        figure.colorbar(image, bar, format=PercentFormatter(1), label="Share of the true label")
