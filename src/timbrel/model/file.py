"""The model file: a signature, a format number, a checksum, and then data in MessagePack."""

import math
import os
import struct
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from timbrel.detection.detector import Detector
from timbrel.errors import ModelError, as_path
from timbrel.features.recipe import FAMILIES, Recipe, axis_names
from timbrel.model.migrations import Format1
from timbrel.model.model import Model
from timbrel.model.summary import Summary
from timbrel.model.tagger import Tagger
from timbrel.storage import write_atomically

SIGNATURE = b"TIMBREL\n"
FORMAT = 2
HEADER = struct.Struct("<8sII")
# Far above any real model. Nothing is compressed, so this bounds memory too.
LARGEST_BYTES = 256 * 2**20
LARGEST_VALUE = 1e12


@dataclass
class Contents:
    labels: tuple[str, ...]
    recipe: Recipe
    tagger: Tagger
    detector: Detector
    summary: Summary


@dataclass
class _Front:
    """What all formats share, and what has to be known before the rest can be checked."""

    recipe: Recipe


def save(model: Model, path: str | os.PathLike[str]) -> None:
    contents = Contents(
        model.labels, model.recipe, model.tagger, model.live_detector(), model.summary
    )
    body = msgspec.msgpack.encode(contents, enc_hook=_pack_array)
    write_atomically(
        as_path(path, "A model file"), HEADER.pack(SIGNATURE, FORMAT, zlib.crc32(body)) + body
    )


def load(path: str | os.PathLike[str]) -> Model:
    """Opens a model. The file is only data: loading it never runs code."""
    version, checksum, body = _read(as_path(path, "A model file"))
    try:
        if zlib.crc32(body) != checksum:
            raise ValueError("it was cut short or changed")
        recipe = msgspec.msgpack.decode(body, type=_Front).recipe
        if unknown := set(recipe.families) - set(FAMILIES):
            raise ModelError(
                f"{path} uses features from a newer Timbrel ({min(unknown)!r}). "
                "Upgrade Timbrel to open it."
            )
        contents = _decoded(version, body, recipe)
        _check(contents)
    except (ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise ModelError(
            f"The model {path} is damaged ({error}). Restore it or train again."
        ) from error
    return Model(**vars(contents))


def is_model(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(SIGNATURE)) == SIGNATURE


def _decoded(version: int, body: bytes, recipe: Recipe) -> Contents:
    if version == 1:
        old = msgspec.msgpack.decode(body, type=Format1, dec_hook=_unpack_array)
        _check_summary(old.labels, old.summary)
        return Contents(old.labels, recipe, old.tagger(), old.detector(), old.summary)
    return msgspec.msgpack.decode(body, type=Contents, dec_hook=_unpack_array)


def _read(path: Path) -> tuple[int, int, bytes]:
    try:
        with path.open("rb") as file:
            header = file.read(HEADER.size)
            if not header.startswith(SIGNATURE):
                raise ModelError(f"{path} is not a Timbrel model. `timbrel train` makes one.")
            if len(header) < HEADER.size:
                raise ModelError(f"The model {path} is damaged (it was cut short).")
            _, version, checksum = HEADER.unpack(header)
            if version > FORMAT:
                raise ModelError(
                    f"{path} is from a newer Timbrel (format {version}; "
                    f"this one reads up to {FORMAT}). Upgrade Timbrel to open it."
                )
            size = os.fstat(file.fileno()).st_size
            if size > LARGEST_BYTES:
                raise ModelError(
                    f"{path} is over the limit of {LARGEST_BYTES >> 20} MB for a model."
                )
            return version, checksum if version else -1, file.read(size or LARGEST_BYTES)
    except OSError as error:
        raise ModelError(f"Cannot open the model {path}: {error.strerror}.") from error


def _pack_array(array: np.ndarray) -> tuple[tuple[int, ...], bytes]:
    return array.shape, array.astype("<f4").tobytes()


def _unpack_array(_: type, packed: Any) -> np.ndarray:
    shape, values = msgspec.convert(packed, tuple[tuple[int, ...], bytes])
    array = np.frombuffer(values, "<f4").reshape(shape)
    if not (np.abs(array) < LARGEST_VALUE).all():
        raise ValueError("it holds a number out of range")
    return array


def _check(contents: Contents) -> None:
    """Makes sure that the parts fit, so that a model that loads also runs."""
    labels, axes = len(contents.labels), len(axis_names(contents.recipe))
    scorers = filter(None, (contents.tagger.scorer, contents.tagger.background))
    if len(contents.detector.profiles) != labels or any(
        (len(scorer.origin), scorer.labels) != (axes, labels) for scorer in scorers
    ):
        raise ValueError("its classifiers do not fit its features and labels")
    _check_summary(contents.labels, contents.summary)


def _check_summary(labels: tuple[str, ...], summary: Summary) -> None:
    tables = summary.kinds, summary.seconds, summary.level_db
    figures = (
        summary.seconds,
        summary.level_db,
        summary.delay_ms,
        summary.found,
        summary.false_per_hour,
    )
    if (
        not labels
        or any(tuple(table) != labels for table in tables)
        or not set(labels) <= set(summary.clips)
        or not all(math.isfinite(number or 0) for table in figures for number in table.values())
        or [len(row) for row in summary.confusion] != [len(labels)] * len(labels)
    ):
        raise ValueError("its summary does not fit its labels")
