"""The microphone: open only at a page's request, and only while every page says so."""

import asyncio
import math
from collections.abc import Coroutine
from typing import Any

from timbrel.errors import TimbrelError
from timbrel.studio import capture
from timbrel.studio.hub import Hub
from timbrel.studio.library import Library
from timbrel.studio.recent import Recent
from timbrel.studio.settings import Settings
from timbrel.studio.training import Trainer
from timbrel.studio.worker import Worker

# A frozen sound server can hold the stream for ever. After this long its process is ended.
CLOSING_S = 3.0


def _for_this_computer(error: TimbrelError) -> str:
    """A device error's cause and first advice. The rest is for other systems and the terminal."""
    return "\n".join(str(error).splitlines()[:2])


class Live:
    def __init__(
        self,
        hub: Hub,
        library: Library,
        trainer: Trainer,
        recent: Recent,
        settings: Settings,
        channel: int | None,
    ) -> None:
        self._hub, self._library, self._trainer, self._recent = hub, library, trainer, recent
        self._settings, self._channel = settings, channel
        self.worker = Worker()
        self._orders = asyncio.Lock()
        self._session: asyncio.Task[None] | None = None
        self._owner: object = None
        self._state: dict[str, Any] = {"mode": "off"}
        trainer.watchers.append(self.retune)

    async def find_devices(self) -> None:
        async with self._orders:
            if self._state["mode"] == "off":
                try:
                    self._hub.publish("devices", await self.worker.run(None, capture.device_names))
                    self._show(mode="off")
                except TimbrelError as error:
                    self._hub.publish("devices", [])
                    self._show(mode="off", note=_for_this_computer(error))

    async def listen(self, page: object) -> None:
        async with self._orders:
            chosen = self._settings.now
            settings = capture.Settings(self._trainer.trained_model(), chosen.strictness)
            if self._state["mode"] != "listen":
                await self._stop()
                job = self.worker.run(
                    self._hear, capture.listen, chosen.device, self._channel, settings
                )
                self._begin(page, job, mode="listen")

    async def record(self, page: object, label: str, seconds: float | None = None) -> None:
        """For so many `seconds` it is one take, whatever the settings say."""
        async with self._orders:
            await self._stop()
            chosen = self._settings.now
            folder = await self._library.change(self._library.folder.place_for, label)
            take = bool(seconds) or chosen.recording == "take"
            what = chosen.device, self._channel, folder, take, seconds or math.inf
            job = self.worker.run(self._hear, capture.record, *what)
            self._begin(page, job, mode="record", label=label, take=take, seconds=seconds)

    async def stop(self) -> None:
        async with self._orders:
            await self._stop()

    async def page_closed(self, page: object) -> None:
        async with self._orders:
            if page is self._owner:
                await self._stop()

    def _begin(self, page: object, job: Coroutine[Any, Any, None], **state: Any) -> None:
        async def session() -> None:
            try:
                await job
            except TimbrelError as error:
                self._hub.send("problem", _for_this_computer(error))
            finally:
                # Said only now, when the stream is closed or its process is gone.
                self._show(mode="off")

        self._owner = page
        self._show(**state)
        self._session = self._hub.start(session())

    async def _stop(self) -> None:
        if self._session and not self._session.done():
            await asyncio.sleep(0)  # A session that has just begun first sends its job.
            self.worker.tell(capture.STOP)
            await asyncio.wait([self._session], timeout=CLOSING_S)
            self._session.cancel()
            await asyncio.wait([self._session])

    def retune(self) -> None:
        if self._state["mode"] == "listen":
            self.worker.tell(
                capture.Settings(self._trainer.trained_model(), self._settings.now.strictness)
            )

    def _show(self, **state: Any) -> None:
        self._state = state
        self._hub.publish("microphone", state)

    def _hear(self, topic: str, value: Any) -> None:
        match topic:
            case "event" | "readings":
                self._hub.send(topic, value)
            case "heard":
                self._recent.add(*value)
            case "saved":
                self._hub.start(self._library.refresh())
            case "opened":
                self._show(**self._state | {"device": value})
            case "lost":
                self._show(**self._state | {"lost_s": value})
            case "trouble":
                self._show(**self._state | {"note": value})
            case "warning":
                self._hub.send("problem", value)
