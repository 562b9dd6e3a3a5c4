"""`timbrel features`: show sounds as points, with no model."""

import sys
from typing import Any

import click

from timbrel.cli import options
from timbrel.cli.batches import Batch, batch_options, find_files
from timbrel.cli.terminal import say


@click.command("features")
@click.argument("paths", metavar="PATH...", nargs=-1)
@options.features
@click.option(
    "--format",
    type=click.Choice(["table", "csv", "jsonl"]),
    help="[default: as -o ends, or table]",
)
@click.option("--live", is_flag=True, help="Bass, treble and attack from the microphone.")
@options.device
@options.channel
@batch_options()
def command(
    paths: tuple[str, ...],
    features: str,
    live: bool,
    device: str | None,
    channel: int | None,
    **batch_fields: Any,
) -> None:
    """Show each file's point, axis by axis.

    \b
    Examples:
      timbrel features samples/kick --features classic
      timbrel features samples -o points.csv
      timbrel features --live
    """
    batch = Batch(**batch_fields)
    if live:
        if paths or batch.output or batch.jobs or batch.cluster:
            raise click.UsageError("--live takes no files, and writes to standard output.")
        from timbrel.cli.meter import show_live_axes

        show_live_axes(device, channel, batch.format)
        return
    if not paths:
        raise click.UsageError("Give files or folders, or --live for the microphone.")
    if device is not None:
        raise click.UsageError("--device goes with --live.")
    from timbrel.batch.jobs import MeasureFile

    files = find_files(paths)
    job = MeasureFile(features, channel)
    axes = job.axes()
    if (
        features != "classic"
        and batch.format == "table"
        and not batch.output
        and sys.stdout.isatty()
    ):
        say(f"These are the first 3 of {len(axes)} axes. --format csv gives them all.")
        axes = axes[:3]
    results = batch.open_results(files, ["path", *axes], {}, (features, channel))
    batch.run("Measuring", job, results, len(files))
