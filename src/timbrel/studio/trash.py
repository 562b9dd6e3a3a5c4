"""Removing without losing: a hidden folder, which training passes over, holds what was removed."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from timbrel.errors import DataError
from timbrel.studio.folder import Folder

TRASH = ".trash"


@dataclass(frozen=True)
class Removal:
    entry: str
    """Its folder in the trash, which mirrors the paths of what it holds."""
    name: str
    """What it holds, in words."""


class Trash:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._path = folder.root / TRASH

    def remove(self, paths: list[Path]) -> Removal:
        for path in paths:
            self._folder.inside(path)
        entry = self._path / f"{datetime.now(UTC):%Y-%m-%d %H.%M.%S.%f}"
        for path in paths:
            self._folder.move(path, entry / path.relative_to(self._folder.root))
        return _describe(entry)

    def rename(self, old: str, new: str) -> None:
        """What was removed from a label that is renamed comes back under its new name."""
        for entry in self._entries().values():
            if (entry / old).is_dir():
                aside = self._folder.move(entry / old, entry / ".renamed")
                self._folder.inside(entry / new).mkdir(exist_ok=True)
                self._merge(aside, entry / new)

    def latest(self) -> Removal | None:
        entries = self._entries()
        return _describe(entries[max(entries)]) if entries else None

    def undo(self, name: str) -> str:
        """Puts a removal back, beside anything that has taken its place. Says what it was."""
        entry = self._entries().get(name)
        if entry is None:
            raise DataError("That is no longer in the trash.")
        removal = _describe(entry)
        self._merge(self._folder.inside(entry), self._folder.root)
        return removal.name

    def _entries(self) -> dict[str, Path]:
        return {path.name: path for path in self._path.glob("[0-9]*") if path.is_dir()}

    def _merge(self, source: Path, target: Path) -> None:
        for path in list(source.iterdir()):
            if path.is_dir() and not path.is_symlink() and (target / path.name).is_dir():
                self._merge(path, target / path.name)
            else:
                self._folder.move(path, target / path.name)
        source.rmdir()


def _describe(entry: Path) -> Removal:
    files = [path for path in entry.rglob("[!.]*") if not path.is_dir()]
    labels = ", ".join(sorted(path.name for path in entry.glob("[!.]*")))
    if len(files) == 1:
        return Removal(entry.name, files[0].name)
    return Removal(entry.name, f"{len(files)} files of {labels}" if files else labels)
