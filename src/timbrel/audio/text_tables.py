"""What label files and split tables share: text as editors and spreadsheets save it."""

import csv
import re
from pathlib import Path

from timbrel.errors import DataError

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d{1,2})?", re.IGNORECASE)


def read_lines(path: Path) -> list[str]:
    """The lines of a UTF-8 file, with or without a byte-order mark, from any system."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise _not_utf8(path) from error
    if "\0" in text:
        raise _not_utf8(path)
    return text.split("\n")


def _not_utf8(path: Path) -> DataError:
    return DataError(
        f"{path} is not UTF-8 text. Save it again with the encoding UTF-8 "
        '(in a spreadsheet, as "CSV UTF-8").'
    )


def split_cells(line: str, delimiter: str) -> list[str]:
    """One line's cells, without their quotes and the space around them."""
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        cells = [line]
    return [cell.strip() for cell in cells]


def as_number(cell: str) -> float | None:
    """A number with a decimal point or comma, or None for other text."""
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None
