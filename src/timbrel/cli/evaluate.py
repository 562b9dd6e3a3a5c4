"""`timbrel evaluate`: how good a model is, or would be."""

from pathlib import Path
from typing import Any

import click

from timbrel.cli import options
from timbrel.cli.terminal import progress_bar, say


@click.command("evaluate")
@options.folder_argument
@click.option(
    "--model",
    type=click.Path(path_type=Path),
    metavar="MODEL",
    help="Test this saved model instead of cross-validating.",
)
@click.option(
    "--split",
    type=click.Path(path_type=Path),
    metavar="TABLE",
    help="A CSV table with a path column, and a fold or a group column.",
)
@click.option(
    "--format", "style", type=click.Choice(["table", "json"]), default="table", show_default=True
)
@click.option(
    "--plot",
    type=click.Path(path_type=Path, dir_okay=False),
    metavar="FILE",
    help="Also draw the confusion matrix or, for recordings, each strictness. PNG or SVG.",
)
@options.channel
@options.features
@options.classifier
@options.strictness
@options.min_level
@options.latency
def command(folder: Path, style: str, plot: Path | None, **settings: Any) -> None:
    """Measure accuracy, by cross-validation or of a saved model.

    DIR has one subfolder a label. With --model, it may instead hold recordings that have a
    label file beside them, or be one: the model listens to them, and is scored on F1,
    delay and false events an hour.

    \b
    Examples:
      timbrel evaluate samples --plot confusion.png
      timbrel evaluate sounds --split sounds/index.csv --format json
      timbrel evaluate --model kit.timbrel takes
    """
    import json
    from dataclasses import asdict

    from timbrel.cli.scores import show_clip_score, show_stream_score
    from timbrel.evaluation.clips import ClipScore
    from timbrel.evaluation.streams import StreamScore
    from timbrel.training.evaluating import evaluate

    if settings["model"] and settings["split"]:
        raise click.UsageError("--split is for cross-validation, and --model tests every clip.")
    if plot:
        from timbrel.plots.confusion import draw_confusion
        from timbrel.plots.saving import picture_format
        from timbrel.plots.strictness import draw_strictness

        picture_format(plot)
    with progress_bar() as progress:
        score = evaluate(folder, progress=progress, **settings)
    if style == "json":
        click.echo(json.dumps(asdict(score)))
    elif isinstance(score, ClipScore):
        show_clip_score(score)
    else:
        show_stream_score(score)
    if plot and isinstance(score, ClipScore):
        draw_confusion(score, plot)
        say(f"Drew the confusion matrix in {plot}.")
    elif plot and isinstance(score, StreamScore):
        draw_strictness(score, plot)
        say(f"Drew the sounds found against the false events in {plot}.")
