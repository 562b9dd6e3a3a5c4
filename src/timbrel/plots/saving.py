"""Writing a figure to a PNG or SVG file, with users' text shown as they wrote it."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names

from timbrel.errors import OutputError, TimbrelWarning
from timbrel.storage import write_atomically

DOTS_PER_INCH = 130
# Matplotlib's own font has no Chinese, Japanese or Korean. Most systems have one of these.
WIDE_FONTS = {"Arial Unicode MS", "Malgun Gothic", "Microsoft YaHei", "Noto Sans CJK JP"}


def picture_format(path: Path) -> str:
    if path.suffix.lower() not in (".png", ".svg"):
        raise OutputError(f"Cannot write {path}: a picture's name must end in .png or .svg.")
    return path.suffix.lower()[1:]


@contextmanager
def picture(path: Path, size_inches: tuple[float, float]) -> Iterator[Figure]:
    """Gives an empty figure, and writes it to `path` once it has been drawn on."""
    kind, content = picture_format(path), io.BytesIO()
    style = {
        "font.family": ["DejaVu Sans", *sorted(WIDE_FONTS.intersection(get_font_names()))],
        "grid.color": "#e4e4e4",
        "text.parse_math": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "timbrel",
    }
    with (
        matplotlib.style.context(["default", style]),
        warnings.catch_warnings(record=True) as caught,
    ):
        warnings.simplefilter("always")
        figure = Figure(size_inches, DOTS_PER_INCH)
        yield figure
        figure.savefig(content, format=kind, bbox_inches="tight", metadata={"Date": None})
    write_atomically(path, content.getvalue())

    # Matplotlib warns of each missing letter each time it is measured. Say it once.
    others = [warning for warning in caught if "missing from font" not in str(warning.message)]
    if kind == "png" and len(others) < len(caught):
        message = "Some letters are in no font here, and show as boxes. An .svg file keeps them."
        warnings.warn(message, TimbrelWarning, stacklevel=3)
    for warning in others:
        warnings.warn(warning.message, stacklevel=3)
