"""What `train` and `info` print of a model."""

from typing import TYPE_CHECKING

from timbrel.cli.terminal import console, show_table
from timbrel.outputs.text import printable

if TYPE_CHECKING:
    from timbrel.model.model import Model


def show_summary(model: Model) -> None:
    from timbrel.model.describing import COLUMNS, findings, label_rows

    show_table(COLUMNS, label_rows(model))
    for line in ["", *findings(model)]:
        console().print(printable(line))
