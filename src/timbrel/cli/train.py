"""`timbrel train`."""

from pathlib import Path

import click

from timbrel.cli import options
from timbrel.cli.terminal import progress_bar, say
from timbrel.errors import OutputError


@click.command("train")
@options.folder_argument
@click.option(
    "-o",
    "--output",
    required=True,
    metavar="MODEL",
    type=click.Path(path_type=Path),
    help="The model file to write. An existing model is replaced.",
)
@options.classifier
@options.features
@options.channel
def command(
    folder: Path, output: Path, classifier: str, features: str, channel: int | None
) -> None:
    """Learn sounds from DIR, which has a subfolder for each label.

    A subfolder named _background holds sounds to ignore.

    \b
    Examples:
      timbrel train samples -o kit.timbrel
      timbrel train samples -o simple.timbrel --features classic --classifier centroid
    """
    from timbrel.cli.summary import show_summary
    from timbrel.training.train import train

    _check_output(output)
    with progress_bar() as progress:
        model = train(
            folder, features=features, classifier=classifier, channel=channel, progress=progress
        )
    model.save(output)
    show_summary(model)
    say(f"Saved {output}", style="green")


def _check_output(output: Path) -> None:
    """Fails before the work rather than after it, and never costs the user another file."""
    from timbrel.model.file import is_model

    if not output.parent.is_dir():
        raise OutputError(f"Cannot write {output}: the folder {output.parent} does not exist.")
    if output.exists() and not output.is_file():
        raise OutputError(
            f"Cannot write {output}: it is not a file. Give a name such as kit.timbrel."
        )
    if output.exists() and output.stat().st_size and not is_model(output):
        raise OutputError(
            f"{output} exists and is not a model, so it is left alone. Choose another name."
        )
