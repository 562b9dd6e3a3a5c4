"""Getting what a search needs of each file: from the index, or else from all the cores."""

import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from timbrel.audio.files import AudioFile
from timbrel.batch.parts import Part, parts_of
from timbrel.batch.running import run_batch
from timbrel.dsp.bands import TOP_HZ
from timbrel.dsp.threads import one_thread
from timbrel.errors import TimbrelWarning
from timbrel.features.recipe import Recipe
from timbrel.model.measuring import checking_band, point_of
from timbrel.outputs.records import Record
from timbrel.search import salience
from timbrel.search.index import Index, version_of
from timbrel.training.workers import Progress

PART_SECONDS = 320


class NotSearched(TimbrelWarning):
    """A file could not be read."""


@dataclass(frozen=True)
class MeasureForSearch:
    whole: bool
    channel: int | None

    def __call__(self, path: str) -> Iterator[Record]:
        if self.whole:
            values = point_of(path, None, Recipe.named("full"), self.channel).astype(np.float32)
        else:
            span = (path.start, path.end) if isinstance(path, Part) else ()
            with AudioFile(path, self.channel) as file, one_thread():
                blocks = checking_band(file.blocks(*span), file.rate, TOP_HZ, path, taught=False)
                values = salience.of_recording(blocks, file.rate)
        yield {"path": path, "content": values.tobytes()}


class Workforce(NamedTuple):
    jobs: int | None
    cluster: str | None
    progress: Progress


def measured(
    job: MeasureForSearch, paths: Sequence[str], workforce: Workforce
) -> Iterator[tuple[Part, bytes]]:
    """Each file, or each part of a long one. One that cannot be read is named in a warning."""

    def entry(part: Part) -> tuple[str, str]:
        return ascii((os.path.realpath(part), part.start, job)), versions[part]

    versions = {path: version_of(path) for path in paths}
    parts = [
        p for path in paths for p in ([Part(path)] if job.whole else parts_of(path, PART_SECONDS))
    ]
    missing, failed = [], set()
    with closing(Index()) as index:
        for done, part in enumerate(parts):
            if (content := index.get(*entry(part))) is None:
                missing.append(part)
            else:
                workforce.progress("Searching", done, len(parts))
                yield part, content
        outcomes = run_batch(job, missing, jobs=workforce.jobs, cluster=workforce.cluster)
        with closing(outcomes):
            for done, (part, outcome) in enumerate(zip(missing, outcomes, strict=True)):
                workforce.progress("Indexing", done, len(missing))
                [record] = outcome.records
                if "error" not in record:
                    index.put(*entry(part), record["content"])
                    yield part, record["content"]
                elif part not in failed:
                    failed.add(part)
                    warnings.warn(f"Not searched. {record['error']}", NotSearched, stacklevel=2)
