"""What Timbrel raises and warns of. Every message is written for the user."""

import errno
import importlib
import os
import sys
from pathlib import Path
from types import ModuleType


class TimbrelError(Exception):
    """The root of all errors that a user can put right."""


class AudioError(TimbrelError):
    """Audio that cannot be read or analysed."""


class DeviceError(TimbrelError):
    """A microphone that is missing or cannot be opened."""


class ModelError(TimbrelError):
    """A model file that is damaged, foreign or too new."""


class DataError(TimbrelError, ValueError):
    """A folder, table, array or setting that cannot be used as it is."""


class OutputError(TimbrelError):
    """Results that cannot be written or sent."""


class TimbrelWarning(UserWarning):
    """Something the user should know of, which does not stop the work."""


class InputStateWarning(TimbrelWarning):
    """The microphone has gone, come back or been muted, which a display may show instead."""


def as_path(path: object, what: str) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise DataError(f"{what} is given by its path, not as {type(path).__name__}.")
    return Path(path)


def is_closed_pipe(error: BaseException | None) -> bool:
    """Whether writing failed because its reader has gone. Windows calls that EINVAL."""
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return not error.filename
    return isinstance(error, BrokenPipeError)


def import_extra(module: str, extra: str) -> ModuleType:
    """Imports an optional library, or says how to install the extra that brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise TimbrelError(
            f"This needs the '{extra}' extra ({error.name} is not installed). "
            f'In Timbrel\'s folder, run: pip install ".[{extra}]"'
        ) from error
