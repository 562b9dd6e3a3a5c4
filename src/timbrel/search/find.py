"""`timbrel.find`."""

import filecmp
import os
import warnings
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from numbers import Integral
from pathlib import Path

import numpy as np

from timbrel.audio.examples import Example
from timbrel.audio.files import read_audio, seconds_in
from timbrel.audio.folders import find_audio_names
from timbrel.dsp.threads import one_thread
from timbrel.errors import AudioError, DataError, TimbrelWarning, as_path
from timbrel.events import Match
from timbrel.features.recipe import Recipe
from timbrel.model.measuring import point_of
from timbrel.search import salience
from timbrel.search.measuring import MeasureForSearch, Workforce, measured
from timbrel.search.moments import Stretch, find_moments
from timbrel.search.query import LONGEST_EXAMPLE_S, Query, read_query
from timbrel.search.templates import Template, trimmed
from timbrel.search.whole import rank_whole
from timbrel.training.workers import Progress

PathName = str | os.PathLike[str]
MOST_MATCHES = 10_000


def find(
    query: PathName,
    paths: PathName | Iterable[PathName],
    *,
    top: int = 20,
    whole: bool = False,
    channel: int | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> list[Match]:
    """The moments in some files or folders that are most like a file, or a folder of examples.

    With `whole`, files are ranked instead. The folders beside a query's folder count against a
    match, and what is already in any of them is not given again.
    """
    several = list(paths) if isinstance(paths, Iterable) and not isinstance(paths, str) else [paths]
    names = [str(as_path(path, "What is searched")) for path in several]
    wanted = read_query(as_path(query, "A query"), names, channel)
    workforce = Workforce(jobs, cluster, progress or (lambda *_: None))
    return search(
        wanted, list(find_audio_names(names)), top, MeasureForSearch(whole, channel), workforce
    )


def search(
    query: Query, files: Sequence[str], top: int, job: MeasureForSearch, workforce: Workforce
) -> list[Match]:
    if not isinstance(top, Integral) or not 1 <= int(top) <= MOST_MATCHES:
        raise DataError(f"top is a whole number from 1 to {MOST_MATCHES}, not {top!r}.")
    # A file that is named twice, or through a link, is searched once.
    distinct = {os.path.realpath(path): path for path in reversed(files)}.values()
    files = [path for path in reversed(distinct) if not query.holds_file(path)]
    if not files:
        raise DataError("There is no audio to search, apart from the examples themselves.")
    with one_thread():
        matches = (_whole_files if job.whole else _moments)(query, files, top, job, workforce)
        return list(islice(matches, top))


def _moments(
    query: Query, files: list[str], top: int, job: MeasureForSearch, workforce: Workforce
) -> Iterable[Match]:
    def template(samples: np.ndarray, rate: int) -> Template | None:
        patch = salience.of_clip(samples, rate)
        return Template(trimmed(patch)) if patch.any() else None

    wanted, unwanted = _measured_examples(query, template)
    stretches = (
        Stretch(str(part), part.start, np.frombuffer(content, np.uint8).reshape(-1, salience.BANDS))
        for part, content in measured(job, files, workforce)
    )
    found = find_moments(stretches, wanted, unwanted, top + len(query.filed))
    return (match for match in found if not query.holds(match))


def _whole_files(
    query: Query, files: list[str], top: int, job: MeasureForSearch, workforce: Workforce
) -> Iterable[Match]:
    def point(samples: np.ndarray, rate: int) -> np.ndarray | None:
        return point_of(samples, rate, Recipe.named("full")) if samples.any() else None

    wanted, unwanted = _measured_examples(query, point)
    points = {
        str(path): np.frombuffer(own, np.float32) for path, own in measured(job, files, workforce)
    }
    paths = sorted(points)
    axes = len(wanted[0])
    sides = ([points[path] for path in paths], wanted, unwanted)
    scores = rank_whole(*(np.array(side, np.float32).reshape(-1, axes) for side in sides))
    for place in np.argsort(-scores, kind="stable").tolist():
        if not _is_copied(paths[place], query.filed):
            yield Match(paths[place], 0.0, seconds_in(paths[place]), float(scores[place]))


def _is_copied(path: str, filed: list[Example]) -> bool:
    stem = Path(path).stem
    namesakes = (one.path for one in filed if one.path.stem.startswith(stem) and one.path.exists())
    return any(filecmp.cmp(path, other, shallow=False) for other in namesakes)


def _measured_examples(
    query: Query, measure: Callable[[np.ndarray, int], object]
) -> tuple[list, list]:
    sides: tuple[list, list] = [], []
    faults = []
    for side, examples in zip(sides, (query.wanted, query.unwanted), strict=True):
        for example in examples:
            start = example.start or 0
            try:
                audio = read_audio(
                    example.path, start, example.end or start + LONGEST_EXAMPLE_S, example.channel
                )
            except AudioError as error:
                faults.append(str(error))
                continue
            if (value := measure(*audio) if len(audio[0]) else None) is not None:
                side.append(value)
            elif side is sides[0]:
                faults.append(f"No sound stands out in {example.path}.")
    if not sides[0]:
        raise DataError(faults[0])
    for fault in faults:
        warnings.warn(f"{fault} It is left out.", TimbrelWarning, stacklevel=2)
    return sides
