"""Where a batch's lines go: standard output, or a file that can be resumed."""

import errno
import json
import os
import sys
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from timbrel.errors import OutputError, is_closed_pipe
from timbrel.outputs.records import Record
from timbrel.outputs.tables import Layout


class Results:
    """Takes each file's records in turn."""

    remaining: Sequence[str]
    """The files still to do: all of them, unless an earlier run is being resumed."""
    earlier_failures = 0

    def write(self, path: str, records: Iterable[Record]) -> None:
        raise NotImplementedError

    def write_ranked(self, records: Sequence[Record]) -> None:
        """Takes the records of all the files at once, in an order of their own."""
        self.write("", records)

    def finish(self) -> None:
        """Called once every file is done."""

    def close(self) -> None:
        """Called last, however the run ends."""


@contextmanager
def writing(name: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if is_closed_pipe(error):
            raise BrokenPipeError(errno.EPIPE, "Broken pipe") from error
        raise OutputError(f"Cannot write {name}: {error.strerror}.") from error


def version_of(path: str) -> int:
    """A number that changes when the file is replaced."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return 0
    return zlib.crc32(ascii((path, status.st_size, status.st_mtime_ns)).encode())


def cannot_resume(target: Path) -> OutputError:
    return OutputError(
        f"Cannot resume {target}: it was written for other or changed files, another model or "
        "other options. Repeat the first command, or start afresh with --overwrite."
    )


@contextmanager
def sole_writer(target: Path) -> Iterator[None]:
    """Refuses at once if another run is writing the same file."""
    from filelock import FileLock, Timeout

    real = target.resolve()
    lock = FileLock(real.with_name(f".{real.name}.lock"), blocking=False)
    if not real.parent.is_dir():
        raise OutputError(f"Cannot write {target}: the folder {target.parent} does not exist.")
    with writing(target):
        try:
            lock.acquire()
        except Timeout:
            raise OutputError(f"Another run is writing {target}. Give -o another name.") from None
    try:
        yield
    finally:
        lock.release()
        with suppress(OSError):
            Path(lock.lock_file).unlink()


class Stream(Results):
    """Lines sent on as they come, to standard output or to a device or pipe at `target`."""

    def __init__(self, layout: Layout, paths: Sequence[str], target: Path | None = None) -> None:
        self.remaining, self._layout, self._target = paths, layout, target
        self._header = layout.header
        with writing(target):
            self._file: BinaryIO = self._open(target) if target else sys.stdout.buffer

    def _open(self, target: Path) -> BinaryIO:
        return target.open("ab")

    def write(self, path: str, records: Iterable[Record]) -> None:
        for record in records:
            self._send(self._layout.line(record))

    def _send(self, text: str) -> None:
        # The header waits for the first line, so that a run that cannot start writes nothing.
        text, self._header = self._header + text, ""
        with writing(self._target or "the results"):
            self._put(text.encode())
            self._file.flush()

    def _put(self, data: bytes) -> None:
        self._file.write(data)

    def finish(self) -> None:
        self._send("")

    def close(self) -> None:
        if self._target:
            with suppress(OSError):  # Only a write that was already reported is still waiting.
                self._file.close()


class ResultFile(Stream):
    """A file of results. The lines in it are themselves the record of how far a run came.

    While it is unfinished, a note beside it holds `settings`, which a resumed run must repeat,
    and the version of each file. Without that note, every line has to be worked out again.
    `one_line_each` says that no file can have been done without leaving a line.
    """

    def __init__(
        self,
        layout: Layout,
        paths: Sequence[str],
        target: Path,
        *,
        settings: str,
        resume: bool,
        one_line_each: bool,
    ) -> None:
        self._path = target
        self._note = target.with_name(f".{target.name}.unfinished")
        self._resuming = resume and target.exists()
        self._settings, self._versions = settings, list(map(version_of, paths))
        self._old_size = 0
        super().__init__(layout, paths, target)
        try:
            with writing(target):
                if self._resuming:
                    self._find_place(one_line_each)
                else:
                    self._write_note()
        except OutputError:
            self.close()
            raise

    def _open(self, target: Path) -> BinaryIO:
        return target.open("r+b" if self._resuming else "wb")

    def _find_place(self, one_line_each: bool) -> None:
        """Goes back to the first line of the last file begun, which is then done again."""
        noted, versions = None, []
        with suppress(FileNotFoundError, ValueError):
            noted, *versions = json.loads(self._note.read_bytes())
        if noted and noted != self._settings:
            raise cannot_resume(self._path)
        self._old_size = self._file.seek(0, os.SEEK_END)
        self._file.seek(0)
        header = self._header.encode()
        if not header.startswith(self._file.read(len(header))):
            raise cannot_resume(self._path)
        paths, layout = self.remaining, self._layout
        index, place, offset, failures = -1, 0, len(header), 0
        for rows, raw in enumerate(self._file if noted else ()):
            line = raw.decode(errors="replace")
            if not line.endswith("\n") or len(paths) == 1:
                break
            if one_line_each or index < 0 or not layout.is_about(line, paths[index]):
                following = range(index + 1, len(paths))[: 1 if one_line_each else None]
                index = next((i for i in following if layout.is_about(line, paths[i])), -1)
                if index < 0:
                    raise cannot_resume(self._path)
                place, layout.rows, self.earlier_failures = offset, rows, failures
            offset += len(raw)
            failures += layout.is_error(line)
        if versions[: index + 1] != self._versions[: index + 1]:
            raise cannot_resume(self._path)
        self._file.seek(place)
        if index >= 0:
            self.remaining, self._header = paths[index:], ""

    def _write_note(self) -> None:
        self._note.write_text(json.dumps([self._settings, *self._versions]))

    def _put(self, data: bytes) -> None:
        # What is there already is compared and never rewritten, so resuming cannot lose anything.
        old = self._file.read(len(data)) if self._resuming else b""
        if not data.startswith(old):
            raise cannot_resume(self._path)
        if self._resuming and len(old) < len(data):
            self._resuming = False
            self._write_note()
        self._file.write(data[len(old) :])

    def finish(self) -> None:
        super().finish()
        if self._file.tell() < self._old_size:
            raise cannot_resume(self._path)
        self._note.unlink(missing_ok=True)
