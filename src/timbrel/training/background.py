"""The everyday sound that ships with Timbrel, and the points in it.

`scripts/make_background.py` generates the audio. Its points depend on a model's band, so they are
measured when first needed, and kept in the user's cache folder.
"""

import hashlib
import io
import zipfile
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import platformdirs
import soxr

from timbrel.audio.ffmpeg import FFmpegDecoder
from timbrel.detection.candidates import Candidates, Observations, Window, find_all
from timbrel.errors import OutputError
from timbrel.features.pieces import first_piece
from timbrel.features.recipe import Recipe
from timbrel.storage import write_atomically
from timbrel.training.fitting import cluster
from timbrel.training.workers import Workers, threads

PACKAGE = Path(__file__).parent.parent
FOLDER = PACKAGE / "background"
PASSAGE_SECONDS = 5
# Points of sliding windows cost far more than those of onsets, and more of them taught no more.
MINUTES = {"onset": 30, "sliding": 6}
CLUSTERS = {"onset": 48, "sliding": 24}
# As whole sounds: each passage of the first minutes, and pieces of it with these lengths.
WHOLE_MINUTES = 5
WHOLE_SECONDS = (PASSAGE_SECONDS, 1.5, 0.6, 0.3)

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Sample:
    """One window's candidates in the background."""

    candidates: Candidates
    minutes: np.ndarray
    clusters: np.ndarray
    levels_db: np.ndarray
    """(minutes, frames)"""


def minute(number: int, rate: int) -> np.ndarray:
    # FFmpeg decodes Opus three times as fast as libsndfile.
    decoder = FFmpegDecoder(str(FOLDER / f"{number:02}.opus"))
    try:
        samples = np.concatenate(list(decoder.frames(0, 10 * decoder.rate)))[:, 0]
    finally:
        decoder.close()
    return soxr.resample(samples[: 60 * decoder.rate], decoder.rate, rate)


@lru_cache(maxsize=8)
def kept_minute(number: int, rate: int) -> np.ndarray:
    """For the few minutes that every training mixes under its examples."""
    arrays = _recall(number, rate) or _keep({"samples": minute(number, rate)}, number, rate)
    return arrays["samples"]


def candidates(
    recipe: Recipe, rate: int, windows: tuple[Window, ...], workers: Workers
) -> dict[Window, Sample]:
    stored = {window: _recall(recipe, rate, window) for window in windows}
    if missing := [window for window, arrays in stored.items() if not arrays]:
        by_minute = (
            tuple(w for w in missing if n < MINUTES[w.sort]) for n in range(MINUTES["onset"])
        )
        jobs = [(number, rate, recipe, own) for number, own in enumerate(by_minute) if own]
        heard = workers.map_once("Measuring the background, once", _observe, jobs)
        with threads() as pool:
            packed = pool.map(lambda w: _packed(w, heard[: MINUTES[w.sort]]), missing)
        for window, arrays in zip(missing, packed, strict=True):
            stored[window] = _keep(arrays, recipe, rate, window)
    return {window: _unpacked(arrays) for window, arrays in stored.items()}


def whole_sounds(recipe: Recipe, workers: Workers) -> tuple[np.ndarray, np.ndarray]:
    """The points of some of it, as if it were files, and the minute of each."""
    if not (arrays := _recall(recipe, "whole")):
        jobs = [(number, recipe) for number in range(WHOLE_MINUTES)]
        points = np.array(workers.map_once("Measuring the background, once", _whole_points, jobs))
        arrays = _keep({"points": points}, recipe, "whole")
    minutes, each, axes = arrays["points"].shape
    return arrays["points"].reshape(-1, axes), np.arange(minutes).repeat(each)


def _observe(number: int, rate: int, recipe: Recipe, windows: tuple[Window, ...]) -> Observations:
    return find_all(minute(number, rate), rate, recipe, windows)


def _whole_points(number: int, recipe: Recipe) -> list[np.ndarray]:
    rate, rng, points = 48_000, np.random.default_rng([6, number]), []
    for passage in minute(number, rate).reshape(-1, PASSAGE_SECONDS * rate):
        for length in (round(seconds * rate) for seconds in WHOLE_SECONDS):
            piece = passage[rng.integers(len(passage) - length + 1) :][:length]
            points.append(recipe.point(first_piece(piece, rate, recipe.top_hz)))
    return points


def _packed(window: Window, heard: list[Observations]) -> Arrays:
    parts = [found[window] for found, _ in heard]
    joined = Candidates.join(parts)
    return {field.name: getattr(joined, field.name) for field in fields(joined)} | {
        "minutes": np.arange(len(parts)).repeat(list(map(len, parts))),
        "clusters": cluster(joined.points, CLUSTERS[window.sort]),
        "levels_db": np.array([levels_db for _, levels_db in heard], np.float16),
    }


def _unpacked(arrays: Arrays) -> Sample:
    found = Candidates(*(arrays[field.name] for field in fields(Candidates)))
    return Sample(found, arrays["minutes"], arrays["clusters"], arrays["levels_db"])


@cache
def version() -> str:
    """Changes with the audio, and with the code that measures it."""
    sources = [PACKAGE / "detection" / "candidates.py", Path(__file__), FOLDER / "00.opus"]
    sources += sorted(path for part in ("dsp", "features") for path in PACKAGE.glob(f"{part}/*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]


def _path(*key: object) -> Path:
    name = hashlib.sha256(repr(key).encode()).hexdigest()[:12]
    return platformdirs.user_cache_path("timbrel", False) / "background" / version() / f"{name}.npz"


def _recall(*key: object) -> Arrays:
    """Nothing, if it was never kept or is damaged."""
    with suppress(OSError, ValueError, EOFError, zipfile.BadZipFile), np.load(_path(*key)) as file:
        return dict(file)
    return {}


def _keep(arrays: Arrays, *key: object) -> Arrays:
    """With no cache folder to write in, training is only slower."""
    content = io.BytesIO()
    np.savez(content, **arrays)  # type: ignore[arg-type]
    with suppress(OSError, OutputError):
        _path(*key).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(_path(*key), content.getvalue())
    return arrays
