"""A colour and a shape for each label, so that colour alone never tells two apart."""

from typing import Any

# From Okabe and Ito's palette for colour-blind readers. Their yellow is too faint on white.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#444444")
# Their count shares no factor with that of the colours, so a pair recurs only after 70 labels.
SHAPES = ("o", "s", "^", "D", "v", "P", "X", "<", "p", ">")


def mark(number: int) -> dict[str, Any]:
    """Options for Matplotlib's `plot` that draw the points of a label."""
    colour, shape = COLOURS[number % len(COLOURS)], SHAPES[number % len(SHAPES)]
    # Shapes come round again hollow.
    hollow = number // len(SHAPES) % 2
    return {
        "linestyle": "none",
        "marker": shape,
        "color": colour,
        "markerfacecolor": "white" if hollow else colour,
    }
