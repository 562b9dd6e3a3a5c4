"""`timbrel find`: more sounds like an example."""

import sys
import warnings
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from timbrel.cli import options
from timbrel.cli.batches import Batch, batch_options, find_files
from timbrel.cli.terminal import progress_bar, say

COLUMNS = ("path", "start", "end", "score")


@click.command("find")
@click.argument("query", type=click.Path(path_type=Path))
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option(
    "--top",
    type=click.IntRange(1, 10_000),
    default=20,
    show_default=True,
    metavar="N",
    help="How many matches.",
)
@click.option("--whole", is_flag=True, help="Rank whole files, as of a sample library.")
@click.option(
    "--format",
    type=click.Choice(["table", "csv", "jsonl", "audacity", "raven"]),
    help="[default: as -o ends, or table]",
)
@click.option(
    "--sort-into",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Cut the matches out, into a folder there that is named after the query.",
)
@click.option(
    "--plot",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Also draw their spectrograms, as PNG or SVG.",
)
@options.channel
@batch_options(resumable=False)
def command(
    query: Path,
    paths: tuple[str, ...],
    top: int,
    whole: bool,
    sort_into: Path | None,
    plot: Path | None,
    channel: int | None,
    **batch_fields: Any,
) -> None:
    """Find the sounds that are most like QUERY: a file, or a folder of examples.

    The folders beside a query's folder count against a match, and what is in any of them is not
    offered again. So file the matches, and search again.

    \b
    Examples:
      timbrel find owl.wav nights/ --top 50 --plot owls.png
      timbrel find sounds/owl nights/ --sort-into found
      timbrel find snare.wav library/ --whole
    """
    from timbrel.batch.sorting import Sorter
    from timbrel.outputs.records import match_record
    from timbrel.search.find import search
    from timbrel.search.measuring import MeasureForSearch, NotSearched, Workforce
    from timbrel.search.query import read_query

    batch = Batch(**batch_fields, resume=False)
    if plot:
        from timbrel.plots.saving import picture_format
        from timbrel.plots.spectrograms import draw_matches

        picture_format(plot)
    wanted, files = read_query(query, paths, channel), find_files(paths, leaving_out=sort_into)
    if others := sorted({example.label for example in wanted.unwanted}):
        say(f"Counting against a match: {', '.join(others)}.")
    with closing(batch.open_results(files, COLUMNS, {}, "find")) as results:
        with progress_bar() as progress, warnings.catch_warnings(record=True) as caught:
            workforce = Workforce(batch.jobs, batch.cluster, progress)
            matches = search(wanted, files, top, MeasureForSearch(whole, channel), workforce)
        for warning in caught:
            warnings.warn(warning.message, stacklevel=1)
        records = [match_record(match, wanted.label) for match in matches]
        results.write_ranked(records)
        results.finish()
    if sort_into:
        sorter = Sorter(sort_into)
        for record in records:
            sorter.add({"path": record["path"], "label": wanted.label} if whole else record)
    if plot:
        draw_matches(wanted.wanted, matches, channel, plot)
    if any(isinstance(warning.message, NotSearched) for warning in caught):
        sys.exit(1)
