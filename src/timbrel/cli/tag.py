"""`timbrel tag`: label files, or every sound in them."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from timbrel.cli import options
from timbrel.cli.batches import Batch, batch_options, find_files
from timbrel.cli.terminal import say

# Longer than most examples, and so perhaps a row of sounds.
LONG_SECONDS = 6


@click.command("tag")
@options.model_argument
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--events", is_flag=True, help="Every sound in each file, with its times.")
@click.option(
    "--format",
    type=click.Choice(["table", "csv", "jsonl", "audacity", "raven", "midi"]),
    help="The last three imply --events.  [default: as -o ends, or table]",
)
@click.option(
    "--sort-into",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Copy each file, or with --events each sound, into a folder for its label.",
)
@options.map_path
@click.option(
    "--tempo",
    type=click.FloatRange(20, 400),
    metavar="BPM",
    help="Of the MIDI file.  [default: the take's own beats]",
)
@options.channel
@options.strictness
@options.unknown
@options.min_level
@options.latency
@batch_options()
def command(
    model_path: Path,
    paths: tuple[str, ...],
    events: bool,
    sort_into: Path | None,
    map_path: Path | None,
    tempo: float | None,
    channel: int | None,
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
      timbrel tag kit.timbrel take.flac -o take.mid
    """
    import zlib

    from timbrel.batch.jobs import FindSounds, NameFile
    from timbrel.detection.detector import Settings
    from timbrel.events import UNKNOWN
    from timbrel.model.file import load
    from timbrel.outputs.tables import TRACKS

    batch = Batch(**batch_fields)
    events = events or batch.format in (*TRACKS, "midi")
    if batch.format != "midi" and (map_path or tempo):
        raise click.UsageError("--map and --tempo go with --format midi.")
    if not events and (min_level is not None or latency is not None):
        raise click.UsageError("--min-level and --latency go with --events.")
    model = load(model_path)
    files = find_files(paths, leaving_out=sort_into)
    listening: dict[str, Any] = {
        "channel": channel,
        "strictness": strictness,
        "unknown": unknown,
        "min_level": min_level,
        "latency": latency,
    }
    Settings(unknown, strictness, min_level, latency).check(model.live_detector())
    midi, rules = None, {}
    if batch.format == "midi":
        from timbrel.batch.tracks import TrackFormat
        from timbrel.outputs.midi_file import midi_bytes
        from timbrel.outputs.notes import Instrument
        from timbrel.outputs.rules import read_rules, strictness_by_label

        rules = read_rules(map_path, (*model.labels, UNKNOWN)) if map_path else {}
        listening["strictness"] = strictness_by_label(model.labels, rules, strictness)
        instrument = Instrument(model.summary.level_db, rules)
        midi = TrackFormat(".mid", partial(midi_bytes, instrument=instrument, tempo=tempo))
    job = FindSounds(model, listening, rules) if events else NameFile(model, strictness, channel)
    sorter, long_unknown = None, []
    if sort_into:
        from timbrel.batch.sorting import Sorter

        sorter = Sorter(sort_into)

    def note(record: dict[str, Any]) -> None:
        if sorter:
            sorter.add(record)
        if record["label"] == UNKNOWN and record.get("seconds", 0) > LONG_SECONDS:
            long_unknown.append(record["path"])

    texts = {"label": (*model.labels, UNKNOWN), "nearest": model.labels}
    settings = (zlib.crc32(model_path.read_bytes()), listening, sort_into, rules, tempo)
    results = batch.open_results(files, job.columns, texts, settings, midi)
    batch.run("Tagging", job, results, len(files), note)
    if long_unknown:
        more = f" and {len(long_unknown) - 1} more" if long_unknown[1:] else ""
        say(
            f"Long, and unknown as a whole: {long_unknown[0]}{more}. "
            "Add --events to list the sounds inside."
        )
