"""Searching recordings for more of a label, as `timbrel find` does, and filing the answers."""

import asyncio
import base64
import secrets
import warnings
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from timbrel.audio.examples import Example
from timbrel.audio.files import read_audio
from timbrel.audio.folders import find_audio_names
from timbrel.batch.sorting import Sorter
from timbrel.dsp.frames import SOUND_FRAMES, Framer
from timbrel.errors import DataError, TimbrelError
from timbrel.events import BACKGROUND, Match
from timbrel.search.find import search
from timbrel.search.measuring import MeasureForSearch, Workforce
from timbrel.search.query import query_of
from timbrel.studio.editing import Editor
from timbrel.studio.hub import Hub
from timbrel.studio.library import Library
from timbrel.studio.worker import BACKGROUND_NICENESS, Link, Worker

MATCHES = 20
AROUND_S = 0.1
RANGE_DB = 55


def _spectrogram(match: Match) -> str:
    """A byte for each band of each frame, from quiet to loudest, in Base64."""
    with warnings.catch_warnings(action="ignore"):
        samples, rate = read_audio(match.path, match.start - AROUND_S, match.end + AROUND_S)
    framer = Framer(rate, SOUND_FRAMES)
    level_db = 10 * np.log10(framer.push(samples) @ framer.bank + 1e-14)
    shades = 255 * (1 + (level_db - level_db.max(initial=-140)) / RANGE_DB).clip(0)
    return base64.b64encode(shades.astype(np.uint8)).decode()


def find(
    link: Link, label: str, examples: list[Example], only: list[tuple] | None, paths: list[str]
) -> list[tuple[Match, str]]:
    """`only` has the path and start of each example to search for, if not all of the label's."""

    def progress(stage: str, done: int, total: int) -> None:
        link.progress({"stage": stage, "done": done, "total": total})

    query = query_of(label, examples)
    if only:
        query = replace(
            query, wanted=[e for e in examples if e.label == label and (e.path, e.start) in only]
        )
    if not query.wanted:
        raise DataError(f"There is no example of {label} to search for. Add one under Teach.")
    job, workforce = MeasureForSearch(whole=False, channel=None), Workforce(None, None, progress)
    matches = search(query, list(find_audio_names(paths)), MATCHES, job, workforce)
    return [(match, _spectrogram(match)) for match in matches]


class Finder:
    """`given` are the paths from the command line, which are only read."""

    def __init__(
        self, hub: Hub, library: Library, editor: Editor, scratch: Path, given: list[Path]
    ) -> None:
        self._hub, self._library, self._editor, self._scratch = hub, library, editor, scratch
        self.worker = Worker(BACKGROUND_NICENESS)
        self._recordings = {secrets.token_hex(6): path.absolute() for path in given}
        self._searching: asyncio.Task[None] | None = None
        self._matches: dict[str, Match] = {}
        self._shown: dict[str, Any] = {}
        self._seed: Example | None = None
        self._accepted: list[Path] = []
        self._show_recordings()

    def take(self, upload: Path, name: str) -> str:
        key = secrets.token_hex(6)
        (self._scratch / key).mkdir()
        self._recordings[key] = upload.rename(self._scratch / key / name)
        self._show_recordings()
        return key

    def match(self, key: str) -> Match:
        if key not in self._matches:
            raise DataError("That match is from an earlier search.")
        return self._matches[key]

    async def start(self, label: str, example: str, recording: str) -> None:
        """With no `example` it is for all of the label, and with no `recording` in all of them."""
        paths = [str(path) for key, path in self._recordings.items() if recording in (key, "")]
        if not paths:
            raise DataError("Add a recording to search first.")
        if (seed := self._library.clip(example).example if example else None) != self._seed:
            self._seed, self._accepted = seed, []
        await self.stop()
        self._searching = self._hub.start(self._search(label, paths))

    async def stop(self) -> None:
        if self._searching:
            self._searching.cancel()
            await asyncio.wait([self._searching])

    async def answer(self, key: str, *, accept: bool) -> dict[str, str]:
        def file() -> dict[str, str]:
            match, shown = (
                self.match(key),
                next(m for m in self._shown["matches"] if m["id"] == key),
            )
            if shown.get("answer"):
                raise DataError("That match has been answered already.")
            folder = self._library.folder.place_for(self._shown["label"] if accept else BACKGROUND)
            path = Sorter(folder.parent).add_to(folder, asdict(match))
            shown["answer"] = "accepted" if accept else "rejected"
            self._accepted += [path] * accept
            return self._editor.filed(path, lambda: shown.pop("answer"))

        return await self._library.change(file)

    def show(self) -> None:
        self._hub.publish("finding", self._shown)

    def _show_recordings(self) -> None:
        self._hub.publish(
            "recordings", [(key, path.name) for key, path in self._recordings.items()]
        )

    async def _search(self, label: str, paths: list[str]) -> None:
        notes: list[str] = []
        outcome: dict[str, Any] = {}

        def named(message: str) -> str:
            for path in self._recordings.values():
                message = message.replace(str(path), path.name)
            return self._library.shorten(message)

        def hear(topic: str, value: Any) -> None:
            if topic == "warning":
                notes.append(named(value))
            else:
                self._hub.publish("finding", value)

        try:
            self._shown = {"stage": "Searching"}
            self.show()
            examples = [clip.example for clip in self._library.clips.values()]
            accepted = [(path, None) for path in self._accepted]
            only = [(self._seed.path, self._seed.start), *accepted] if self._seed else None
            found = await self.worker.run(hear, find, label, examples, only, paths)
            self._matches = {secrets.token_hex(6): match for match, _ in found}
            matches = [
                {
                    "id": key,
                    "name": Path(m.path).name,
                    "start": m.start,
                    "score": m.score,
                    "shades": shades,
                }
                for key, (m, shades) in zip(self._matches, found, strict=True)
            ]
            outcome = {"label": label, "matches": matches, "notes": notes}
        except TimbrelError as error:
            outcome = {"error": named(str(error))}
        finally:
            self._shown = outcome
            self.show()
