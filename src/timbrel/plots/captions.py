"""Writing names beside points so that they cover neither each other nor the points."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

# Where a caption may go: in these directions, across a gap of so many pixels.
ANGLES = np.radians([45, 135, 315, 225, 0, 90, 180, 270, 20, 70, 110, 160, 200, 250, 290, 340])
GAPS = (16, 28, 44, 64, 88, 116, 150, 190)
# The costs of a place, in pixels of extra gap: hiding a point is bad, hiding a name far worse.
POINT_COST, MOST_POINTS_COUNTED, CAPTION_COST = 8, 8, 1000
# A name that lies nearer to another anchor than to its own is easily misread.
RIVAL_COST = 60
ANCHOR_PIXELS = 22


def caption(axes: Axes, texts: Sequence[str], anchors: np.ndarray, points: np.ndarray) -> None:
    """Puts each text near its anchor, joined to it by a line. Positions are in pixels."""
    taken = [Bbox.from_bounds(*(xy - ANCHOR_PIXELS / 2), *[ANCHOR_PIXELS] * 2) for xy in anchors]
    to_axes = axes.transAxes.inverted().transform
    for text, anchor in zip(texts, anchors, strict=True):
        note = axes.annotate(text, (0, 0), xycoords="axes fraction")
        size = np.array(note.get_window_extent().padded(3).size)
        note.remove()
        places = _places(anchor, size)
        costs = [
            gap + _clutter(box, axes, taken, points) + RIVAL_COST * _rivals(box, anchor, anchors)
            for gap, box in places
        ]
        _, box = places[np.argmin(costs)]
        taken.append(box)
        axes.annotate(
            text,
            tuple(to_axes(anchor)),
            tuple(to_axes(box.get_points().mean(axis=0))),
            xycoords="axes fraction",
            ha="center",
            va="center",
            zorder=6,
            bbox={"boxstyle": "round,pad=0.12", "color": "white", "alpha": 0.8},
            arrowprops={"arrowstyle": "-", "linewidth": 0.7, "shrinkA": 0, "shrinkB": 6},
        )


def _places(anchor: np.ndarray, size: np.ndarray) -> list[tuple[float, Bbox]]:
    directions = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])
    to_edge = directions / np.abs(directions).max(axis=1, keepdims=True) * size / 2
    return [
        (gap, Bbox.from_bounds(*(centre - size / 2), *size))
        for gap in GAPS
        for centre in anchor + directions * gap + to_edge
    ]


def _clutter(box: Bbox, axes: Axes, taken: list[Bbox], points: np.ndarray) -> float:
    outside = 4 - axes.bbox.count_contains(box.corners())
    hidden = min(box.count_contains(points), MOST_POINTS_COUNTED)
    return CAPTION_COST * (box.count_overlaps(taken) + outside) + POINT_COST * hidden


def _rivals(box: Bbox, anchor: np.ndarray, anchors: np.ndarray) -> int:
    """How many anchors are nearer to the box than its own."""
    places = np.vstack([anchor, anchors])
    distances = np.linalg.norm(places - places.clip(*box.get_points()), axis=1)
    return int((distances < distances[0]).sum())
