"""Changes to the training set. Each gives what the page should say, and a way to undo it."""

import filecmp
from collections.abc import Callable
from pathlib import Path

from timbrel.audio.annotations import holds_labels, read_labels
from timbrel.audio.folders import check_label, is_audio
from timbrel.audio.label_files import LabelFiles
from timbrel.errors import DataError
from timbrel.events import BACKGROUND
from timbrel.studio.journal import Journal, Move
from timbrel.studio.library import Library


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


class Editor:
    """Its methods are run by `Library.change`."""

    def __init__(self, library: Library) -> None:
        self._library, self._folder = library, library.folder
        self.journal = Journal(library.folder, library.trash)

    def move(self, keys: list[str], label: str) -> dict[str, str]:
        paths, target = self._library.files(keys), self._folder.place_for(label)
        strays = [path for path in paths if target not in path.parents]
        if not strays:
            return {}
        moves: list[Move] = [(path, self._folder.move(path, target / path.name)) for path in strays]
        return self.journal.note(
            f"Moved {_counted(len(moves), 'example')} to {target.name}.", moves
        )

    def rename(self, label: str, name: str, *, merge: bool) -> dict[str, str]:
        """Onto another label it does nothing but name that one, unless told to merge."""
        source, name = self._folder.existing(label), check_label(name)
        self._refuse_marks(label, source)
        other = self._folder.namesake(name, apart_from=label)
        if other and not merge:
            return {"exists": other}
        if other:
            return self._merge(label, source, other)
        self._rename(label, name)
        return self.journal.note(
            f"Renamed {label} to {name}.",
            [],
            lambda: self._rename(self._folder.now_named(name), label),
        )

    def _refuse_marks(self, label: str, source: Path) -> None:
        """Renaming the folder alone would teach one sound under two names."""
        for clip in self._library.clips.values():
            example, label_file = clip.example, None
            if example.label == label and example.start is not None:
                label_file = LabelFiles().of(example.path)
            if label_file and any(span.label == label for span in read_labels(label_file)):
                raise DataError(
                    f"{label} is also marked in {label_file}, so {source.name} was not renamed. "
                    "Change it in that file first."
                )

    def _rename(self, label: str, name: str) -> None:
        source = self._folder.existing(label)
        self._folder.rename_label(label, name)
        self._library.trash.rename(source.name, name)
        self.journal.follow(source, self._folder.root / name)

    def _merge(self, label: str, source: Path, other: str) -> dict[str, str]:
        target = self._folder.existing(other)
        names = [path.name for path in source.iterdir()]
        # A recording and its label file must keep one name, which a subfolder lets them do.
        if any(
            not is_audio(str(source / name)) and (source / name).is_file() and name[0] != "."
            for name in names
        ):
            moves: list[Move] = [(source, self._folder.move(source, target / source.name))]
        else:
            moves = [
                (source / name, self._folder.move(source / name, target / name)) for name in names
            ]
            source.rmdir()
        self._library.trash.rename(source.name, target.name)
        self._folder.renamed[label] = other
        return self.journal.note(
            f"Merged {label} into {other}.", moves, lambda: self._folder.renamed.pop(label, None)
        )

    def add_file(self, upload: Path, label: str, name: str) -> dict[str, str]:
        """Gives the name that the file got, too."""
        size, target = upload.stat().st_size, self._folder.place_for(label)
        for path in filter(Path.is_file, target.rglob("*")):
            if path.stat().st_size == size and filecmp.cmp(upload, path, shallow=False):
                raise DataError(
                    f"{name} was not added: the same audio is already there, as {path}."
                )
        place = self._folder.move(upload, target / name)
        return self.journal.note(f"Added {name}.", [(None, place)]) | {"name": place.name}

    def add_label_file(self, upload: Path, label: str, name: str, recording: str) -> dict[str, str]:
        beside = self._folder.place_for(label) / recording
        try:
            if not holds_labels(upload) or not beside.is_file():
                raise DataError(f"{name} holds no labels for {recording}, so it was not added.")
            read_labels(upload)
        except DataError as error:
            raise DataError(str(error).replace(str(upload), name)) from error
        if (place := beside.with_name(f"{beside.name}.txt")).exists():
            raise DataError(f"{recording} already has a label file, so {name} was not added.")
        return self.journal.note(f"Added {name}.", [(None, self._folder.move(upload, place))])

    def filed(self, path: Path, undone: Callable[[], object]) -> dict[str, str]:
        """For a sound that has just been saved in a label's folder."""
        use = "ignore" if path.parent.name == BACKGROUND else "use"
        return self.journal.note(
            f"Filed under {path.parent.name}. Retrain to {use} it.", [(None, path)], undone
        )
