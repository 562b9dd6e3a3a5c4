"""The examples in the folder, as the page knows them: by id, never by path."""

import asyncio
import hashlib
import os
import warnings
import zlib
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from timbrel.audio.examples import Example, find_examples
from timbrel.audio.folders import find_audio
from timbrel.errors import DataError, TimbrelWarning
from timbrel.events import BACKGROUND
from timbrel.studio import uploads
from timbrel.studio.folder import Folder
from timbrel.studio.hub import Hub
from timbrel.studio.trash import TRASH, Trash

CHECKED_PLACES, PLACE_BYTES = 16, 1 << 13


@dataclass(frozen=True, slots=True)
class Clip:
    example: Example
    name: str
    sound: str
    """Names the audio: it changes when the file is edited, but not when it is moved or copied."""
    modified_ns: int


class Library:
    def __init__(self, hub: Hub, folder: Folder) -> None:
        self._hub = hub
        self.folder = folder
        self.trash = Trash(folder)
        self.clips: dict[str, Clip] = {}
        """By id, in the order in which `timbrel train` finds them."""
        self.problem: str | None = None
        """Why the folder cannot be trained on."""
        self.watchers: list[Callable[[], None]] = []
        self._turn = asyncio.Lock()

    def clip(self, key: str) -> Clip:
        if key not in self.clips:
            raise DataError("That example is no longer there.")
        return self.clips[key]

    def files(self, keys: list[str]) -> list[Path]:
        """The files of examples that are about to be moved."""
        clips = [self.clip(key) for key in dict.fromkeys(keys)]
        if not clips:
            raise DataError("No example was chosen.")
        for clip in clips:
            if clip.example.start is not None:
                raise DataError(
                    f"{clip.name} is part of a longer recording. Change it in the label file."
                )
        return [self.folder.inside(clip.example.path) for clip in clips]

    def shorten(self, message: str) -> str:
        """Makes the paths in a message relative to the folder."""
        return message.replace(f"{self.folder.root}{os.sep}", "")

    async def change[**Arguments, Value](
        self,
        action: Callable[Arguments, Value],
        *arguments: Arguments.args,
        **options: Arguments.kwargs,
    ) -> Value:
        """Runs one change at a time, then reads the folder again, even if the change failed."""
        async with self._turn:
            try:
                return await asyncio.to_thread(action, *arguments, **options)
            finally:
                self.clips, self.problem, shown = await asyncio.to_thread(self._scan)
                self._hub.publish("library", shown)
                for watcher in self.watchers:
                    watcher()

    async def refresh(self) -> None:
        await self.change(lambda: None)

    def _scan(self) -> tuple[dict[str, Clip], str | None, dict[str, Any]]:
        root, folders = self.folder.root, self.folder.labels()
        clips, faults, notes = {}, list[str](), []
        with warnings.catch_warnings(record=True, action="always", category=TimbrelWarning) as said:
            try:
                examples = find_examples(root, faults=faults)
            except DataError as error:
                examples, faults = [], faults or [str(error)]
            problem = self.shorten(faults[0]) if faults else None
            if faults and (examples or any(find_audio([root]))):
                notes += [f"{self.shorten(fault)} Training waits for that." for fault in faults]
        for example in examples:
            try:
                clip = _describe(example)
                clips[_digest(example.path, example.label, clip.sound)] = clip
            except OSError as error:
                notes.append(self.shorten(f"Passing over {example.path}: {error.strerror}."))

        # A card with no examples speaks for itself, and the trash is meant to be passed over.
        obvious = (str(root / TRASH), "holds no audio")
        warned = dict.fromkeys(str(warning.message) for warning in said)
        notes += [self.shorten(note) for note in warned if not any(s in note for s in obvious)]
        labels = ({example.label for example in examples} | set(folders)) - {BACKGROUND}
        latest = self.trash.latest()
        shown = {
            "name": root.name,
            "path": str(root),
            "labels": [*sorted(labels, key=lambda label: (label.casefold(), label)), BACKGROUND],
            "examples": [
                {"id": key, "label": clip.example.label, "name": clip.name, "sound": clip.sound}
                for key, clip in sorted(clips.items(), key=lambda item: item[1].modified_ns)
            ],
            "notes": notes,
            "renamed": [(old, self.folder.now_named(old)) for old in self.folder.renamed],
            "undo": latest and asdict(latest),
            "upload_limit": {"bytes": uploads.LIMIT_BYTES, "text": uploads.LIMIT_TEXT},
        }
        return clips, problem, shown


def _describe(example: Example) -> Clip:
    status = example.path.stat()
    version = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    sound = _digest(_content(example.path, *version), example.start, example.end)
    place = "" if example.start is None else f" at {example.start:.2f} s"
    return Clip(example, example.path.name + place, sound, status.st_mtime_ns)


@lru_cache(maxsize=100_000)
def _content(path: Path, _inode: int, size: int, *_times: int) -> tuple[int, int]:
    """Its size and a checksum: of all of a small file, and of places all over a large one."""
    checksum = 0
    with path.open("rb", buffering=0) as file:
        for place in range(0, size, max(size // CHECKED_PLACES, PLACE_BYTES)):
            file.seek(place)
            checksum = zlib.crc32(file.read(PLACE_BYTES), checksum)
    return size, checksum


def _digest(*parts: object) -> str:
    return hashlib.blake2s(ascii(parts).encode(), digest_size=8).hexdigest()
