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

from timbrel.dsp.bands import TOP_HZ
from timbrel.errors import ModelError
from timbrel.features.onset import GLANCE_FRAMES, glance_axes
from timbrel.features.recipe import FAMILIES, Recipe, axis_names
from timbrel.model.judge import Judge
from timbrel.model.listener import Ears
from timbrel.model.model import Model
from timbrel.model.summary import Summary
from timbrel.storage import write_atomically

SIGNATURE = b"TIMBREL\n"
FORMAT = 1
HEADER = struct.Struct("<8sII")
# Far above any real model. Nothing is compressed, so this bounds memory too.
LARGEST_BYTES = 256 * 2**20
LARGEST_VALUE = 1e12


@dataclass
class Contents:
    labels: tuple[str, ...]
    recipe: Recipe
    judge: Judge
    ears: Ears
    summary: Summary


def save(model: Model, path: str | os.PathLike[str]) -> None:
    contents = Contents(model.labels, model.recipe, model.judge, model.ears, model.summary)
    body = msgspec.msgpack.encode(contents, enc_hook=_pack_array)
    write_atomically(Path(path), HEADER.pack(SIGNATURE, FORMAT, zlib.crc32(body)) + body)


def load(path: str | os.PathLike[str]) -> Model:
    """Opens a model. The file is only data: loading it never runs code."""
    checksum, body = _read(Path(path))
    try:
        if zlib.crc32(body) != checksum:
            raise ValueError("it was cut short or changed")
        contents = msgspec.msgpack.decode(body, type=Contents, dec_hook=_unpack_array)
        if unknown := set(contents.recipe.families) - set(FAMILIES):
            raise ModelError(
                f"{path} uses features from a newer Timbrel ({min(unknown)!r}). "
                "Upgrade Timbrel to open it."
            )
        _check(contents)
    except (ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise ModelError(
            f"The model {path} is damaged ({error}). Restore it or train again."
        ) from error
    return Model(**vars(contents))


def _read(path: Path) -> tuple[int, bytes]:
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
            return checksum if version else -1, file.read(size or LARGEST_BYTES)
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
    labels, recipe, ears, summary = (
        contents.labels,
        contents.recipe,
        contents.ears,
        contents.summary,
    )
    if (
        recipe.families[:1] != ("classic",)
        or len(recipe.families) > len(FAMILIES)
        or not 3000 <= recipe.top_hz <= TOP_HZ
    ):
        raise ValueError("its features are not valid")
    axes = len(axis_names(recipe))
    widths = [(judge, axes) for judge in (contents.judge, ears.words, ears.windows) if judge]
    if len(ears.glances) not in (0, len(GLANCE_FRAMES)):
        raise ValueError("it has the wrong number of glances")
    widths += [(judge, glance_axes(n, recipe.top_hz)) for n, judge in enumerate(ears.glances)]
    if any(len(judge.origin) != width or judge.labels != len(labels) for judge, width in widths):
        raise ValueError("its classifiers do not fit its features and labels")
    tables = summary.kinds, summary.seconds, summary.level_db
    numbers = [
        *summary.seconds.values(),
        *summary.level_db.values(),
        *filter(None, summary.delay_ms.values()),
    ]
    if (
        any(tuple(table) != labels for table in tables)
        or not set(labels) <= set(summary.clips)
        or not all(map(math.isfinite, numbers))
        or [len(row) for row in summary.confusion] != [len(labels)] * len(labels)
        or bool(ears.windows) > ("lasting" in summary.kinds.values())
    ):
        raise ValueError("its summary does not fit its labels")
