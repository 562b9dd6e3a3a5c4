"""A worker's share of a batch: a few files, done in one go."""

import os
import threading
import warnings
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from timbrel.batch.jobs import Job
from timbrel.batch.parts import Part
from timbrel.errors import TimbrelError, TimbrelWarning
from timbrel.outputs.records import Record, error_record

# A chunk this big takes some tens of milliseconds: long beside the cost of handing it over,
# and short enough that results keep coming and the workers finish together.
CHUNK_FILES = 64
CHUNK_BYTES = 4 << 20

# Warnings can be caught only for a whole process, and a cluster's worker may have many threads.
_ONE_CHUNK_AT_A_TIME = threading.Lock()


class Outcome(NamedTuple):
    """All that one file gave. If it failed, its last record has an "error"."""

    path: str
    records: Iterable[Record]
    warnings: tuple[str, ...] = ()


def into_chunks(paths: Iterable[str], workers: int) -> Iterator[list[str]]:
    """Runs of paths. The first are short, so that a small batch still reaches every worker."""
    chunk: list[str] = []
    size = 0
    for count, path in enumerate(paths):
        chunk.append(path)
        size += _size(path)
        if size >= CHUNK_BYTES or len(chunk) >= min(CHUNK_FILES, count / (4 * workers)):
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _size(path: str) -> int:
    try:
        return os.stat(path).st_size  # noqa: PTH116
    except OSError:
        return 0


def attempt(job: Job, path: str) -> Iterator[Record]:
    """A file's records, ending in an error record if anything at all goes wrong."""
    try:
        yield from job(path)
    except TimbrelError as error:
        message = str(error)
        yield error_record(path, message if path in message else f"{path}: {message}")
    except Exception as error:
        yield error_record(path, f"Cannot analyse {path}: {type(error).__name__}: {error}")


def do_chunk(job: Job, paths: list[str], base: str = "") -> list[Outcome]:
    """Does each file, keeping its warnings. Relative paths start from the folder `base`."""
    outcomes = []
    with _ONE_CHUNK_AT_A_TIME, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", TimbrelWarning)
        for path in paths:
            full = os.path.join(base, path)  # noqa: PTH118
            part = Part(full, path.start, path.end) if isinstance(path, Part) else full
            records = list(attempt(job, part))
            for record in records:
                record["path"] = path
                if "error" in record:
                    record["error"] = record["error"].replace(full, path)
            messages = tuple(str(warning.message).replace(full, path) for warning in caught)
            outcomes.append(Outcome(path, records, messages))
            caught.clear()
    return outcomes
