"""Where a batch's lines go: standard output, a file that can be resumed, or a file a recording."""

import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from timbrel.errors import OutputError
from timbrel.outputs.records import Record
from timbrel.outputs.tables import TRACKS, Layout
from timbrel.storage import write_atomically


class Results:
    """Takes each file's records in turn."""

    remaining: Sequence[str]
    """The files still to do: all of them, unless an earlier run is being resumed."""
    earlier_failures = 0

    def write(self, path: str, records: Iterable[Record]) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        """Called once every file is done."""

    def close(self) -> None:
        """Called last, however the run ends."""


@contextmanager
def _writing(name: object) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(f"Cannot write {name}: {error.strerror}.") from error


class Stream(Results):
    """Lines sent on as they come, to standard output or to a device or pipe at `target`."""

    def __init__(self, layout: Layout, paths: Sequence[str], target: Path | None = None) -> None:
        self.remaining, self._layout, self._target = paths, layout, target
        self._header = layout.header
        with _writing(target):
            self._file: BinaryIO = self._open(target) if target else sys.stdout.buffer

    def _open(self, target: Path) -> BinaryIO:
        return target.open("ab")

    def write(self, path: str, records: Iterable[Record]) -> None:
        for record in records:
            self._send(self._layout.line(record))

    def _send(self, text: str) -> None:
        # The header waits for the first line, so that a run that cannot start writes nothing.
        text, self._header = self._header + text, ""
        with _writing(self._target or "the results"):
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

    While it is unfinished, a note beside it holds `settings`, which a resumed run must repeat.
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
        self._note = target.with_name(f".{target.name}.unfinished")
        self._resuming = resume and target.exists()
        self._settings = settings
        self._old_size = 0
        super().__init__(layout, paths, target)
        try:
            with _writing(target):
                if self._resuming:
                    self._find_place(one_line_each)
                else:
                    self._note.write_text(settings)
        except OutputError:
            self.close()
            raise

    def _open(self, target: Path) -> BinaryIO:
        return target.open("r+b" if self._resuming else "wb")

    def _find_place(self, one_line_each: bool) -> None:
        """Goes back to the first line of the last file begun, which is then done again."""
        noted = self._note.read_text() if self._note.exists() else ""
        if noted and noted != self._settings:
            raise self._mismatch()
        self._old_size = self._file.seek(0, os.SEEK_END)
        self._file.seek(0)
        header = self._header.encode()
        if not header.startswith(self._file.read(len(header))):
            raise self._mismatch()
        paths, layout = self.remaining, self._layout
        index, place, offset, failures = -1, 0, len(header), 0
        # Without the note, a file with no line may be new rather than free of sounds.
        for rows, raw in enumerate(self._file if one_line_each or noted else ()):
            line = raw.decode(errors="replace")
            if not line.endswith("\n") or len(paths) == 1:
                break
            if one_line_each or index < 0 or not layout.is_about(line, paths[index]):
                following = range(index + 1, len(paths))[: 1 if one_line_each else None]
                index = next((i for i in following if layout.is_about(line, paths[i])), -1)
                if index < 0:
                    raise self._mismatch()
                place, layout.rows, self.earlier_failures = offset, rows, failures
            offset += len(raw)
            failures += layout.is_error(line)
        self._file.seek(place)
        if index >= 0:
            self.remaining, self._header = paths[index:], ""

    def _put(self, data: bytes) -> None:
        # What is there already is compared and never rewritten, so resuming cannot lose anything.
        old = self._file.read(len(data)) if self._resuming else b""
        if not data.startswith(old):
            raise self._mismatch()
        if self._resuming and len(old) < len(data):
            self._resuming = False
            self._note.write_text(self._settings)
        self._file.write(data[len(old) :])

    def _mismatch(self) -> OutputError:
        return OutputError(
            f"Cannot resume {self._target}: it was written for other files, another model or "
            "other options. Repeat the first command, or start afresh with --overwrite."
        )

    def finish(self) -> None:
        super().finish()
        if self._file.tell() < self._old_size:
            raise self._mismatch()
        self._note.unlink(missing_ok=True)


def track_files(folder: Path, paths: Sequence[str], format: str) -> dict[str, Path]:
    """Where each recording's own label track goes, keeping the subfolders that tell them apart."""
    sources = {path: Path(os.path.abspath(path)) for path in paths}  # noqa: PTH100
    root = os.path.commonpath([source.parent for source in sources.values()])
    namesakes = Counter(source.parent / source.stem for source in set(sources.values()))
    targets = {}
    for path, source in sources.items():
        name = source.name if namesakes[source.parent / source.stem] > 1 else source.stem
        targets[path] = folder / source.parent.relative_to(root) / (name + TRACKS[format].extension)
    return targets


class TrackFolder(Results):
    """One label track for each recording, which appears only once it is whole."""

    def __init__(self, targets: dict[str, Path], format: str, *, resume: bool) -> None:
        self._targets, self._format = targets, format
        self.remaining = [path for path in targets if not (resume and targets[path].exists())]

    def write(self, path: str, records: Iterable[Record]) -> None:
        records = list(records)
        if any("error" in record for record in records):
            return
        layout, target = TRACKS[self._format](), self._targets[path]
        with _writing(target):
            target.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(target, (layout.header + "".join(map(layout.line, records))).encode())
