"""Writing a file so that a crash or a full disk never leaves half of one."""

import os
import secrets
import stat
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from timbrel.errors import OutputError


def create_like(path: Path, model: Path) -> BinaryIO:
    """Opens a new file that nobody can read who cannot read `model`, if that exists."""
    mode = stat.S_IMODE(model.stat().st_mode) & 0o666 | 0o600 if model.exists() else 0o666
    return open(path, "xb", opener=partial(os.open, mode=mode))


def write_atomically(path: Path, content: bytes) -> None:
    """Replaces `path` with `content` in one step, or leaves it as it was."""
    target = path.resolve()
    draft = target.with_name(f".{secrets.token_hex(6)}.part")
    try:
        try:
            with create_like(draft, target) as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            with suppress(OSError):  # It may be new, or on a disk that has no modes.
                draft.chmod(stat.S_IMODE(target.stat().st_mode) | 0o200)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise OutputError(f"Cannot write {path}: {error.strerror}.") from error
