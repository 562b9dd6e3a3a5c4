"""`timbrel info`."""

from pathlib import Path

import click

from timbrel.cli import options


@click.command("info")
@options.model_argument
def command(model_path: Path) -> None:
    """Show what a model knows, and how soon and how well it answers.

    \b
    Example:
      timbrel info kit.timbrel
    """
    from timbrel.cli.summary import show_summary
    from timbrel.model.file import load

    show_summary(load(model_path))
