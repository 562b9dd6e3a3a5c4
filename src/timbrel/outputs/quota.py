"""Keeping saved events within a size, by removing the oldest of those that Timbrel wrote."""

import json
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from timbrel.storage import write_atomically

LIST_NAME = ".timbrel-saved"


class Saved(NamedTuple):
    label: str
    name: str
    size: int
    modified_ns: int


class Quota:
    """A list in `folder` outlasts a run. A file that was since changed or moved is the user's."""

    def __init__(self, folder: Path, limit_bytes: float) -> None:
        self._folder, self._limit_bytes = folder, limit_bytes
        self._saved: deque[Saved] = deque()
        with suppress(OSError):
            for line in (folder / LIST_NAME).read_bytes().splitlines():
                with suppress(ValueError, TypeError):  # A run that was killed leaves half a line.
                    if self._is_intact(saved := Saved(*json.loads(line))):
                        self._saved.append(saved)
        self._bytes = sum(saved.size for saved in self._saved)
        self._rewrite()

    def add(self, path: Path) -> None:
        status = path.stat()
        self._saved.append(Saved(path.parent.name, path.name, status.st_size, status.st_mtime_ns))
        self._bytes += status.st_size
        with (self._folder / LIST_NAME).open("a", encoding="ascii") as file:
            file.write(json.dumps(self._saved[-1]) + "\n")
        while self._bytes > self._limit_bytes:
            oldest = self._saved.popleft()
            self._bytes -= oldest.size
            self._removed += 1
            if self._is_intact(oldest):
                (self._folder / oldest.label / oldest.name).unlink()
        if self._removed > len(self._saved):
            self._rewrite()

    def _is_intact(self, saved: Saved) -> bool:
        path = self._folder / saved.label / saved.name
        with suppress(OSError):
            status = path.lstat()
            is_inside = path.parent.resolve().parent == self._folder.resolve()
            return is_inside and (status.st_size, status.st_mtime_ns) == saved[2:]
        return False

    def _rewrite(self) -> None:
        lines = "".join(json.dumps(saved) + "\n" for saved in self._saved)
        write_atomically(self._folder / LIST_NAME, lines.encode())
        self._removed = 0
