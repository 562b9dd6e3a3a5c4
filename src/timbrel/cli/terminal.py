"""Messages, tables and progress bars: rich in a terminal, plain text in a pipe."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

from timbrel.outputs.text import printable

if TYPE_CHECKING:
    from rich.console import Console


@cache
def console(*, stderr: bool = False) -> Console:
    """A console that never reads users' text as markup."""
    from rich.console import Console

    terminal = (sys.stderr if stderr else sys.stdout).isatty()
    # A pipe has no width, so nothing is folded or cut there.
    width = None if terminal else 100_000
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def say(message: str, *, style: str | None = None) -> None:
    """Writes a message to standard error."""
    text = "\n".join(map(printable, message.split("\n")))
    if sys.stderr.isatty():
        console(stderr=True).print(text, style=style, soft_wrap=True)
    else:
        print(text, file=sys.stderr, flush=True)


def discard_output() -> None:
    """For when nobody reads standard output any more."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def show_table(columns: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Writes a finished table to standard output."""
    from rich.table import Table

    table = Table(*map(printable, columns), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(printable(str(cell)) for cell in row))
    console().print(table)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Gives a function of (stage, done, total) that draws a bar, in a terminal only."""
    if not sys.stderr.isatty():
        yield lambda stage, done, total: None
        return
    from rich.progress import Progress

    with Progress(console=console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda stage, done, total: bar.update(
            task, description=stage, completed=done, total=total
        )
