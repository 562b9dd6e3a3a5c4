"""The parts of the studio, joined up."""

import asyncio
from pathlib import Path
from typing import Any

from timbrel.studio.editing import Editor
from timbrel.studio.finding import Finder
from timbrel.studio.folder import Folder
from timbrel.studio.hub import Hub
from timbrel.studio.library import Library
from timbrel.studio.live import Live
from timbrel.studio.measuring import Measurer
from timbrel.studio.recent import Recent
from timbrel.studio.settings import Settings
from timbrel.studio.tagging import Tagger
from timbrel.studio.training import Trainer


class Studio:
    """`scratch` is a private folder for uploaded recordings and for downloads."""

    def __init__(
        self,
        folder: Path,
        recordings: list[Path],
        scratch: Path,
        channel: int | None,
        training: dict[str, Any],
    ) -> None:
        self.scratch = scratch
        self.hub = Hub()
        self.library = Library(self.hub, Folder(folder))
        self.editor = Editor(self.library)
        self.settings = Settings(self.hub, self.library.folder)
        self.trainer = Trainer(self.hub, self.library, training)
        self.measurer = Measurer(self.hub, self.library, self.trainer)
        self.recent = Recent(self.hub, self.library, self.editor, self.measurer)
        self.live = Live(self.hub, self.library, self.trainer, self.recent, self.settings, channel)
        self.tagger = Tagger(self.hub, self.trainer, scratch)
        self.finder = Finder(self.hub, self.library, self.editor, scratch, recordings)
        # Undoing a change may bring back a sound, or open a match again.
        self.library.watchers += [self.recent.show, self.finder.show]

    async def open(self) -> None:
        await self.library.refresh()
        await self.trainer.open()
        self.hub.start(self.measurer.keep_up())
        self.hub.start(self.live.find_devices())

    async def close(self) -> None:
        # The microphone goes first and gently, so that a take being recorded is kept.
        await self.live.stop()
        await self.hub.close()
        parts = (self.live, self.trainer, self.measurer, self.tagger, self.finder)
        await asyncio.gather(*(part.worker.close() for part in parts))
