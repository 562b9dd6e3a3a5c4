"""The record of the label files that `tag` wrote into a folder, so that they can be told from the
user's own, and from stale ones.
"""

import json
import os
import zlib
from contextlib import suppress
from pathlib import Path

RECORD_NAME = ".timbrel-tags"


class Predictions:
    """A line a file: its name under `folder`, a checksum, and what it was made from."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._entries: dict[str, tuple[int, str]] = {}
        with suppress(OSError):
            for line in (folder / RECORD_NAME).read_bytes().splitlines():
                with suppress(ValueError, TypeError):  # A run that was killed leaves half a line.
                    name, checksum, origin = json.loads(line)
                    self._entries[name] = checksum, origin

    def origin(self, path: Path) -> str | None:
        """None unless the file is just as `tag` wrote it."""
        with suppress(KeyError, OSError):
            checksum, origin = self._entries[self._name(path)]
            if zlib.crc32(path.read_bytes()) == checksum:
                return origin
        return None

    def add(self, path: Path, content: bytes, origin: str) -> None:
        with (self._folder / RECORD_NAME).open("a", encoding="ascii") as file:
            file.write("\n" + json.dumps([self._name(path), zlib.crc32(content), origin]))

    def _name(self, path: Path) -> str:
        return Path(os.path.relpath(path, self._folder)).as_posix()
