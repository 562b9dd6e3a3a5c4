"""`timbrel tag`: label files, or every sound in them."""

from pathlib import Path
from typing import Any

import click

from timbrel.cli import options
from timbrel.cli.batches import Batch, batch_options, find_files


@click.command("tag")
@options.model_argument
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--events", is_flag=True, help="Every sound in each file, with its times.")
@click.option(
    "--format",
    type=click.Choice(["table", "csv", "jsonl", "audacity", "raven"]),
    help="audacity and raven imply --events.  [default: as -o ends, or table]",
)
@click.option(
    "--sort-into",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Copy each file, or with --events each sound, into a folder for its label.",
)
@options.strictness
@options.unknown
@options.min_level
@options.latency
@batch_options
def command(
    model_path: Path,
    paths: tuple[str, ...],
    events: bool,
    sort_into: Path | None,
    strictness: float,
    unknown: bool,
    min_level: float | None,
    latency: float | None,
    **batch_fields: Any,
) -> None:
    """Label audio files. Folders are searched.

    \b
    Examples:
      timbrel tag kit.timbrel hit.wav
      timbrel tag kit.timbrel library/ -o tags.csv --sort-into sorted
      timbrel tag kit.timbrel take.flac --events
      timbrel tag kit.timbrel take.flac --format audacity -o take.txt
    """
    import zlib

    from timbrel.batch.jobs import FindSounds, NameFile
    from timbrel.detection.detector import Settings
    from timbrel.events import UNKNOWN
    from timbrel.model.file import load
    from timbrel.outputs.tables import TRACKS

    batch = Batch(**batch_fields)
    events = events or batch.format in TRACKS
    if not events and (min_level is not None or latency is not None):
        raise click.UsageError("--min-level and --latency go with --events.")
    model = load(model_path)
    files = find_files(paths, leaving_out=sort_into)
    listening = {
        "strictness": strictness,
        "unknown": unknown,
        "min_level": min_level,
        "latency": latency,
    }
    Settings(unknown, strictness, min_level, latency).check(model.live_detector())
    job = FindSounds(model, listening) if events else NameFile(model, strictness)
    sort = None
    if sort_into:
        from timbrel.batch.sorting import Sorter

        sort = Sorter(sort_into).add
    texts = {"label": (*model.labels, UNKNOWN), "nearest": model.labels}
    settings = (zlib.crc32(model_path.read_bytes()), listening, sort_into)
    results = batch.open_results(files, job.columns, texts, settings)
    batch.run("Tagging", job, results, len(files), sort)
