"""The `timbrel` program: finds the command, and turns errors into plain messages."""

import importlib
import io
import os
import sys
import warnings
from typing import Any

import click

from timbrel.cli.terminal import discard_output, say
from timbrel.errors import TimbrelError, TimbrelWarning, is_closed_pipe

COMMANDS = (
    *("demo", "train", "tag", "find", "listen", "record", "studio"),
    *("evaluate", "features", "plot", "info", "devices"),
)


class Commands(click.Group):
    """Each command is the function `command` in the module of its name."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return importlib.import_module(f"timbrel.cli.{cmd_name}").command


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="timbrel")
def timbrel() -> None:
    """Names sounds, live or in files, after a few examples of each.

    \b
    Examples:
      timbrel demo
      timbrel train samples -o kit.timbrel
      timbrel listen kit.timbrel
      timbrel tag kit.timbrel recordings/
    """


def show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    say(f"Warning: {message}", style="yellow")


def main() -> None:
    # The matrices here are small: BLAS threads would only spin, and fight the worker processes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        # On Windows a pipe would otherwise get the local code page, which lacks most letters.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(
                encoding=None if stream.isatty() else "utf-8", errors="backslashreplace"
            )
    warnings.simplefilter("always", TimbrelWarning)
    warnings.showwarning = show_warning
    try:
        timbrel(prog_name="timbrel")
    except (TimbrelError, OSError) as error:
        if is_closed_pipe(error):
            discard_output()
        else:
            say(f"Error: {error}", style="red")
        sys.exit(1)
