"""Results as a file for each recording: a label track, or a MIDI file."""

import os
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from timbrel.audio.naming import numbered
from timbrel.audio.predictions import Predictions
from timbrel.batch.results import Results, cannot_resume, version_of, writing
from timbrel.errors import TimbrelWarning
from timbrel.outputs.records import Record
from timbrel.storage import write_atomically


class TrackFormat(NamedTuple):
    extension: str
    render: Callable[[list[Record]], bytes]


def track_files(folder: Path, paths: Sequence[str], extension: str) -> dict[str, Path]:
    """Where each recording's own track goes, keeping the subfolders that tell them apart."""
    sources = {path: Path(os.path.abspath(path)) for path in paths}  # noqa: PTH100
    places = mirrored([source.parent for source in sources.values()])
    namesakes = Counter(source.parent / source.stem for source in set(sources.values()))
    targets = {}
    for (path, source), place in zip(sources.items(), places, strict=True):
        name = source.name if namesakes[source.parent / source.stem] > 1 else source.stem
        targets[path] = folder.joinpath(*place, name + extension)
    return targets


def mirrored(folders: Sequence[Path]) -> list[tuple[str, ...]]:
    """Each folder's parts, after those that all share. A drive or a share is a part too."""
    parts = [(*re.findall(r"[^\\/:?]+", f.drive), *f.parts[1:]) for f in folders]
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, zip(*parts, strict=False))))
    return [own[shared:] for own in parts]


class TrackFiles(Results):
    """Each appears only once it is whole. With a `folder`, a record of them is kept in it."""

    def __init__(
        self,
        targets: dict[str, Path],
        format: TrackFormat,
        folder: Path | None,
        *,
        settings: str,
        resume: bool,
    ) -> None:
        self._targets, self._format, self._resume = targets, format, resume
        self._record = Predictions(folder) if folder else None
        self._origins = {path: f"{settings} {version_of(path)}" for path in targets}
        self._written: dict[str, Path] = {}
        self.remaining = [
            path
            for path, target in targets.items()
            if not (resume and self._origin(target) == self._origins[path])
        ]

    def _origin(self, target: Path) -> str | None:
        return self._record.origin(target) if self._record else None

    def write(self, path: str, records: Iterable[Record]) -> None:
        records = list(records)
        if any("error" in record for record in records):
            return
        content, target = self._format.render(records), self._own_name(path)
        with writing(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            # A stale track of ours is made again, but one that the user wrote or edited is kept.
            is_foreign = self._resume and target.exists() and not self._origin(target)
            if is_foreign and target.read_bytes() != content:
                raise cannot_resume(target)
            write_atomically(target, content)
            if self._record:
                self._record.add(target, content, self._origins[path])

    def write_ranked(self, records: Sequence[Record]) -> None:
        for path in dict.fromkeys(record["path"] for record in records):
            own = (record for record in records if record["path"] == path)
            self.write(path, sorted(own, key=lambda record: record["start"]))

    def _own_name(self, path: str) -> Path:
        """A disk that ignores letter case holds Take.txt and take.txt as one file."""
        for target in numbered(self._targets[path]):
            twin = self._written.setdefault(str(target).casefold(), target)
            if twin is target or not (target.exists() and target.samefile(twin)):
                break
        if target != self._targets[path]:
            message = f"This disk ignores letter case, so the track of {path} is {target}."
            warnings.warn(message, TimbrelWarning, stacklevel=2)
        return target
