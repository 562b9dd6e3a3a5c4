"""Writing a file so that a crash or a full disk never leaves half of one."""

import os
import secrets
from pathlib import Path

from timbrel.errors import OutputError


def write_atomically(path: Path, content: bytes) -> None:
    """Replaces `path` with `content` in one step, or leaves it as it was."""
    target = path.resolve()
    draft = target.with_name(f".{secrets.token_hex(6)}.part")
    try:
        try:
            with draft.open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise OutputError(f"Cannot write {path}: {error.strerror}.") from error
