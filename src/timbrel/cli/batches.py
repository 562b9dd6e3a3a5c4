"""What `tag` and `features` share: finding files, guarding the output and reporting failures."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, nullcontext
from dataclasses import dataclass
from functools import partial, reduce
from pathlib import Path
from typing import TYPE_CHECKING

import click

from timbrel.cli.terminal import progress_bar, say
from timbrel.errors import DataError, OutputError

if TYPE_CHECKING:
    from timbrel.batch.jobs import Job
    from timbrel.batch.results import Results
    from timbrel.batch.tracks import TrackFormat
    from timbrel.outputs.records import Record

FORMAT_OF_EXTENSION = {".csv": "csv", ".mid": "midi", ".midi": "midi"}
FORMAT_OF_EXTENSION |= dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl")


def batch_options(*, resumable: bool = True) -> Callable[[Callable], Callable]:
    """Adds the options that become the fields of a `Batch`."""
    resume = click.option("--resume", is_flag=True, help="Go on with an interrupted run's -o FILE.")
    options = (
        click.option("--cluster", metavar="ADDRESS", help="Work on this Dask scheduler's cluster."),
        click.option(
            "-j",
            "--jobs",
            type=click.IntRange(min=1),
            metavar="N",
            help="Cores to work on at once.  [default: all]",
        ),
        click.option("--overwrite", is_flag=True, help="Replace existing results."),
        *[resume] * resumable,
        click.option("-o", "--output", metavar="FILE", help="Write the results here."),
    )
    return lambda command: reduce(lambda so_far, option: option(so_far), options, command)


def find_files(paths: Sequence[str], *, leaving_out: Path | None = None) -> list[str]:
    """The audio that the arguments name. No search goes down into the folder `leaving_out`."""
    from timbrel.audio.folders import find_audio_names

    files: list[str] = []
    for path in paths:
        found = find_audio_names([path])
        if leaving_out and Path(path).resolve() in leaving_out.resolve().parents:
            inside = leaving_out.resolve().relative_to(Path(path).resolve())
            prefix = os.path.join(path, inside, "")  # noqa: PTH118
            found = iter([name for name in found if not name.startswith(prefix)])
        before = len(files)
        files += found
        if len(files) == before and len(paths) > 1:
            say(f"Warning: there is no audio in {path}.", style="yellow")
    if not files:
        raise DataError(f"There is no audio in {', '.join(paths)}.")
    return files


@dataclass
class Batch:
    """One run over many files, as the command line asked for it."""

    format: str
    output: str | None
    resume: bool
    overwrite: bool
    jobs: int | None
    cluster: str | None

    def __post_init__(self) -> None:
        extension = Path(self.output or "").suffix.lower()
        self.format = self.format or FORMAT_OF_EXTENSION.get(extension, "table")
        if self.output == "-":
            self.output = None
        if self.resume and not self.output:
            raise click.UsageError("--resume needs the interrupted run's -o FILE.")
        if self.resume and self.overwrite:
            raise click.UsageError("Give either --resume or --overwrite.")
        if self.jobs and self.cluster:
            raise click.UsageError("--jobs is for this computer; a cluster uses all its workers.")

    def open_results(
        self,
        files: list[str],
        columns: Sequence[str],
        texts: Mapping[str, Sequence[str]],
        settings: object,
        midi: TrackFormat | None = None,
    ) -> Results:
        """Opens the output. `settings` is whatever else a resumed run has to repeat."""
        import zlib

        from timbrel.batch.results import ResultFile, Stream, sole_writer
        from timbrel.batch.tracks import TrackFiles, TrackFormat, track_files
        from timbrel.outputs.tables import TRACKS, choose_layout

        target, track = Path(self.output) if self.output else None, midi
        if self.format == "midi" and not midi:
            raise click.UsageError("Only `timbrel tag` writes MIDI files.")
        if kind := TRACKS.get(self.format):
            track = TrackFormat(kind.extension, lambda records: kind().whole(records))
        repeated = f"{zlib.crc32(ascii((self.format, columns, settings)).encode()):08x}"
        if target and (target.is_dir() or str(self.output).endswith(("/", os.sep))):
            if not track:
                raise click.UsageError(f"{self.output} is a folder; -o needs a file's name.")
            targets = track_files(target, files, track.extension)
            self._guard(targets.values())
            return TrackFiles(targets, track, target, settings=repeated, resume=self.resume)
        if self.format in ("audacity", "midi") and len(files) > 1:
            raise click.UsageError(
                f"Each recording needs its own {self.format} file, and there are {len(files)}. "
                "Give a folder, as in -o tracks/."
            )
        if midi:
            if not target:
                raise click.UsageError("A MIDI file needs a name, as in -o take.mid.")
            self._guard([target])
            return TrackFiles({files[0]: target}, midi, None, settings=repeated, resume=self.resume)
        layout = choose_layout(self.format, columns, {"path": files, **texts}, saved=bool(target))
        if not target or (target.exists() and not target.is_file()):
            return Stream(layout, files, target)
        click.get_current_context().with_resource(sole_writer(target))
        self._guard([target])
        return ResultFile(
            *(layout, files, target),
            settings=repeated,
            resume=self.resume,
            one_line_each="start" not in columns,
        )

    def _guard(self, targets: Iterable[Path]) -> None:
        from timbrel.audio.folders import is_audio
        from timbrel.model.file import is_model

        # An empty label file says something: that nothing should be heard.
        existing = [
            target
            for target in targets
            if target.is_file() and (self.format == "audacity" or target.stat().st_size)
        ]
        for target in existing:
            if is_audio(str(target)) or target.suffix == ".timbrel" or is_model(target):
                raise OutputError(f"{target} is audio or a model. Give -o another name.")
        if not existing or self.resume or self.overwrite:
            return
        name = click.format_filename(existing[0])
        which = f"{name} and {len(existing) - 1} more exist" if existing[1:] else f"{name} exists"
        at_terminal = sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()
        if not (at_terminal and click.confirm(f"{which}. Replace?", err=True)):
            can_resume = "resume" in click.get_current_context().params
            raise OutputError(
                f"{which}. Add --overwrite to replace{', or --resume to go on' * can_resume}."
            )

    def run(
        self,
        stage: str,
        job: Job,
        results: Results,
        total: int,
        also: Callable[[Record], None] | None = None,
    ) -> None:
        """Does the job, giving each good record to `also` too. Exits with 1 if a file failed."""
        from timbrel.audio.files import reporting_progress
        from timbrel.batch.running import run_batch

        failures = results.earlier_failures

        def watched(records: Iterable[Record]) -> Iterator[Record]:
            nonlocal failures
            for record in records:
                if "error" in record:
                    failures += 1
                    say(f"Error: {record['error']}", style="red")
                elif also:
                    also(record)
                yield record

        done = total - len(results.remaining)
        if done:
            say(f"Resuming after {done} of {total} files.")
        outcomes = run_batch(job, results.remaining, jobs=self.jobs, cluster=self.cluster)
        # Rows that scroll by show the progress themselves, and would tear a bar.
        scrolling = not self.output and sys.stdout.isatty()
        bar = nullcontext(lambda *_: None) if scrolling else progress_bar()
        with closing(results), closing(outcomes), bar as progress, ExitStack() as stack:
            progress(stage, done, total)
            if total == 1:
                stack.enter_context(reporting_progress(partial(progress, stage)))
            for count, outcome in enumerate(outcomes, done + 1):
                results.write(outcome.path, watched(outcome.records))
                progress(stage, count, total)
            results.finish()
        if failures:
            if total > 1:
                say(f"{failures} of {total} files could not be read.", style="red")
            sys.exit(1)
