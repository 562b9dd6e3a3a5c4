"""The picture of a layout: its sounds and centroids, flat and in 3-D."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from mpl_toolkits.mplot3d.proj3d import proj_transform

from timbrel.events import BACKGROUND
from timbrel.outputs.text import printable
from timbrel.plots.captions import caption
from timbrel.plots.layout import CLASSIC_AXES, Layout
from timbrel.plots.marks import mark
from timbrel.plots.saving import picture

PANEL_INCHES = 5.4
# With more labels than this, the panels grow to make room for their names.
FEW_LABELS = 10
LEGEND_ROWS = 26
LONGEST_NAME = 28
SHARE_TICKS = (0, 0.01, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1)

CENTROID: dict[str, Any] = {"markersize": 12, "markeredgecolor": "black", "markeredgewidth": 1.4}
IGNORED: dict[str, Any] = {"linestyle": "none", "marker": "x", "color": "#999999"}
LEGEND_SIZE: dict[str, Any] = {"markersize": 8}
NEW_SOUND: dict[str, Any] = {
    "linestyle": "none",
    "marker": "*",
    "markersize": 18,
    "color": "black",
    "markerfacecolor": "#F0E442",
}


@dataclass(frozen=True, eq=False)
class NewSound:
    """A sound to show among the examples."""

    name: str
    point: np.ndarray


def draw_space(layout: Layout, path: Path, sound: NewSound | None = None) -> None:
    """Writes a PNG or SVG of the first two axes and, if there is a third, of the first three."""
    panels = 2 if len(layout.axes) > 2 else 1
    inches = PANEL_INCHES * (1 if len(layout.labels) <= FEW_LABELS else 1.35)
    height = inches if len(layout.axes) > 1 else inches * 0.6
    with picture(path, (inches * panels, height)) as figure:
        flat = figure.add_axes((0, 0, 0.93 / panels, 0.93))
        flat.grid()
        _draw_panel(flat, layout, sound)
        if panels == 2:
            solid: Any = figure.add_axes(
                (0.48, -0.04, 0.5, 1), projection="3d", computed_zorder=False
            )
            solid.view_init(elev=22, azim=-55)
            solid.locator_params(nbins=5)
            solid.set_box_aspect((1, 1, 0.9), zoom=0.92)
            _draw_panel(solid, layout, sound)
        _draw_legend(figure, layout, sound)


def _draw_panel(axes: Any, layout: Layout, sound: NewSound | None) -> None:
    dimensions = 3 if axes.name == "3d" else 2
    axes.set(**dict(zip(("xlabel", "ylabel", "zlabel")[:dimensions], layout.axes, strict=False)))
    if len(layout.axes) == 1:
        axes.set_yticks([])
        axes.margins(y=0.3)
        axes.invert_yaxis()

    def shown(points: np.ndarray, row: Any) -> np.ndarray:
        """A space with one axis is drawn with a row for each label."""
        if len(layout.axes) > 1:
            return points[:, :dimensions]
        return np.column_stack([points, np.broadcast_to(row, len(points))])

    # The more sounds, the smaller their marks.
    size = float(np.clip(90 / math.sqrt(len(layout.points)), 2.5, 6))
    drawn = [shown(layout.points_of(BACKGROUND), len(layout.labels))]
    axes.plot(*drawn[0].T, **IGNORED, markersize=size)
    anchors = shown(layout.centroids, np.arange(len(layout.labels)))
    for number, label in enumerate(layout.labels):
        drawn.append(shown(layout.points_of(label), number))
        axes.plot(*drawn[-1].T, **mark(number), markersize=size, alpha=0.75, markeredgewidth=0.8)
        axes.plot(*anchors[[number]].T, **_centroid_mark(number), zorder=4)

    texts = [_short(label) for label in layout.labels]
    if sound:
        spot, distances = shown(sound.point[None], -1), layout.distances(sound.point)
        for label, anchor in zip(layout.labels, anchors, strict=True):
            nearest = label == next(iter(distances))
            style = {"lw": 2, "color": "black"} if nearest else {"lw": 0.8, "color": "#888888"}
            axes.plot(*np.vstack([spot, anchor]).T, "-" if nearest else "--", **style, zorder=3)
        axes.plot(*spot.T, **NEW_SOUND, zorder=5)
        texts = [*(_with_distance(name, distances) for name in layout.labels), _short(sound.name)]
        anchors = np.vstack([anchors, spot])

    if dimensions == 3:
        _draw_stems(axes, anchors)
    elif layout.axes == CLASSIC_AXES:
        _spread_small_shares(axes)
    elif len(layout.axes) > 1:
        axes.set_aspect("equal", adjustable="datalim")
    axes.figure.draw_without_rendering()
    caption(axes, texts, _pixels(axes, anchors), _pixels(axes, np.vstack(drawn)))


def _spread_small_shares(axes: Any) -> None:
    """Most sounds have next to no bass or next to no treble, and would pile up on the axes."""
    roots = (lambda share: np.sign(share) * np.sqrt(np.abs(share)), lambda root: root * abs(root))
    axes.set_xscale("function", functions=roots)
    axes.set_yscale("function", functions=roots)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(SHARE_TICKS, [f"{share:g}" for share in SHARE_TICKS])
        axis.set_label_text(f"{axis.get_label_text()} (square-root scale)")
    axes.set(xlim=(-0.003, 1.1), ylim=(-0.003, 1.1))


def _draw_stems(axes: Any, points: np.ndarray) -> None:
    """Lines down to the floor, without which depth cannot be read."""
    floor, _ = axes.set_zlim(axes.get_zlim())
    for x, y, z in points:
        axes.plot([x, x], [y, y], [floor, z], ":", color="#666666", linewidth=0.9, zorder=1.9)


def _pixels(axes: Any, points: np.ndarray) -> np.ndarray:
    if axes.name == "3d":
        points = np.column_stack(proj_transform(*points.T, axes.get_proj())[:2])
    return axes.transData.transform(points)


def _draw_legend(figure: Figure, layout: Layout, sound: NewSound | None) -> None:
    marks = {label: mark(number) for number, label in enumerate(layout.labels)}
    notes = []
    if sound:
        distances = layout.distances(sound.point)
        entries = [(_with_distance(label, distances), marks[label]) for label in distances]
        entries.insert(0, (_short(sound.name), NEW_SOUND | {"markersize": 13}))
        notes.append("In brackets: distance\nfrom the star.")
    else:
        entries = [(_short(label), marks[label]) for label in layout.labels]
    if len(layout.points_of(BACKGROUND)):
        entries.append(("background", IGNORED))
    entries.append(("centroid", mark(0) | CENTROID | {"markerfacecolor": "#dddddd"}))
    if len(layout.axes) > 3:
        notes.append(f"3 of {len(layout.axes)} axes are drawn.")
        notes += ["Distances use them all."] if sound else []

    legend = figure.legend(
        handles=[Line2D([], [], **(LEGEND_SIZE | style)) for _, style in entries],
        # Matplotlib would drop a name that starts with an underscore.
        labels=[f" {text}" for text, _ in entries],
        loc="center left",
        bbox_to_anchor=(1.0, 0.5),
        ncols=math.ceil(len(entries) / LEGEND_ROWS),
        handletextpad=0.2,
        frameon=False,
    )
    figure.axes[0].annotate(
        "\n".join(notes), (0.08, -0.03), xycoords=legend, va="top", color="#555555", size=9
    )


def _centroid_mark(number: int) -> dict[str, Any]:
    style = mark(number)
    if style["markerfacecolor"] == "white":
        return style | {"markersize": 11, "markeredgewidth": 3}
    return style | CENTROID


def _with_distance(label: str, distances: dict[str, float]) -> str:
    return f"{_short(label)} ({distances[label]:.2f})"


def _short(name: str) -> str:
    text, half = printable(name), LONGEST_NAME // 2
    return text if len(text) <= LONGEST_NAME else f"{text[: half - 1]}…{text[-half:]}"
