"""What was filed, moved and renamed in this visit, so that each change can be undone."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from timbrel.errors import DataError
from timbrel.studio.folder import Folder
from timbrel.studio.trash import Trash

KEPT_CHANGES = 1000

Move = tuple[Path | None, Path]
"""Where a file was, or None if it is new, and where it is."""


@dataclass
class Change:
    moves: list[Move]
    undone: Callable[[], object] | None
    """What else undoing it does."""


class Journal:
    def __init__(self, folder: Folder, trash: Trash) -> None:
        self._folder, self._trash = folder, trash
        self._changes: dict[str, Change] = {}

    def note(
        self, text: str, moves: list[Move], undone: Callable[[], object] | None = None
    ) -> dict[str, str]:
        """Gives the page what to say, and the entry by which to undo it."""
        entry = secrets.token_hex(6)
        self._changes[entry] = Change(moves, undone)
        if len(self._changes) > KEPT_CHANGES:
            del self._changes[next(iter(self._changes))]
        return {"text": text, "entry": entry}

    def follow(self, old: Path, new: Path) -> None:
        """Keeps earlier changes pointing at something that has been moved or renamed."""

        def now(path: Path) -> Path:
            return new / path.relative_to(old) if path.is_relative_to(old) else path

        for change in self._changes.values():
            change.moves = [(was and now(was), now(place)) for was, place in change.moves]

    def undo(self, entry: str) -> str:
        if entry not in self._changes:
            return f"Brought back {self._trash.undo(entry)}."
        change = self._changes[entry]
        if gone := [place for _, place in change.moves if not place.exists()]:
            raise DataError(
                f"That cannot be undone: {gone[0].name} has been moved or removed since."
            )
        if change.undone:
            change.undone()
        del self._changes[entry]
        for was, place in change.moves:
            if was:
                self.follow(place, self._folder.move(place, was))
        if new := [place for was, place in change.moves if not was]:
            return f"Undone: {self._trash.remove(new).name} is in the trash."
        return "Undone."
