"""The user's folder. Every path that the studio reads or writes there is checked here."""

import os
from pathlib import Path

from timbrel.audio.folders import check_label, composed
from timbrel.audio.naming import numbered
from timbrel.errors import DataError


class Folder:
    """A training folder: one subfolder a label."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.renamed: dict[str, str] = {}
        """So that work which began under an old name does not bring that name back."""

    def inside(self, path: Path) -> Path:
        """`path`, unless it leads out of the folder, as a symbolic link may."""
        if not path.resolve().is_relative_to(self.root):
            raise DataError(
                f"{path.name} leads outside {self.root.name}. "
                "The studio plays and changes only what is inside that folder."
            )
        return path

    def labels(self) -> dict[str, Path]:
        """The label folders, the empty ones too."""
        return {
            composed(path.name).strip(): path
            for path in sorted(self.root.iterdir())
            if path.is_dir() and not path.name.startswith(".") and path.name != "__MACOSX"
        }

    def place_for(self, label: str) -> Path:
        """The label's folder, which is made if there is none."""
        label = self.now_named(label)
        path = self.inside(self.labels().get(label) or self.root / check_label(label))
        path.mkdir(exist_ok=True)
        return path

    def now_named(self, label: str) -> str:
        while label in self.renamed and label not in self.labels():
            label = self.renamed[label]
        return label

    def existing(self, label: str) -> Path:
        if label not in (labels := self.labels()):
            raise DataError(
                f"There is no folder named {label}. "
                "If the label comes from a recording's label file, change it there."
            )
        return self.inside(labels[label])

    def add_label(self, name: str) -> str:
        label = self._unused(name)
        self.renamed.pop(label, None)
        self.place_for(label)
        return label

    def rename_label(self, label: str, name: str) -> None:
        place, name = self.existing(label), self._unused(name, apart_from=label)
        if name.casefold() == label.casefold():
            # Some disks that ignore case take this for no change at all.
            place = place.rename(next(p for p in numbered(place) if not os.path.lexists(p)))
        place.rename(self.root / name)
        self.renamed[label] = name
        self.renamed.pop(name, None)

    def namesake(self, label: str, apart_from: str | None = None) -> str | None:
        """Most disks of macOS and Windows hold "Clap" and "clap" as one folder."""
        others = (other for other in self.labels() if other != apart_from)
        return next((other for other in others if other.casefold() == label.casefold()), None)

    def _unused(self, name: str, apart_from: str | None = None) -> str:
        label = check_label(name)
        if other := self.namesake(label, apart_from):
            raise DataError(f"There is already a label named {other}.")
        return label

    def move(self, source: Path, target: Path) -> Path:
        """Moves a file or folder. If `target` is taken, it gets a number."""
        self.inside(source)
        self.inside(target.parent).mkdir(parents=True, exist_ok=True)
        return source.rename(next(path for path in numbered(target) if not os.path.lexists(path)))
