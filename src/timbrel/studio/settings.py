"""The page's choices. The server holds them, so that every tab and the next visit agree."""

from contextlib import suppress
from typing import Annotated, Literal

import msgspec

from timbrel.errors import DataError, TimbrelError
from timbrel.storage import write_atomically
from timbrel.studio.folder import Folder
from timbrel.studio.hub import Hub

SETTINGS_FILE = ".studio/settings.json"


class Choices(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    device: Annotated[str, msgspec.Meta(max_length=1000)] = ""
    strictness: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.5
    recording: Literal["sounds", "take"] = "sounds"
    theme: Literal["", "light", "dark"] = ""


class Settings:
    def __init__(self, hub: Hub, folder: Folder) -> None:
        self._hub, self._folder, self.now = hub, folder, Choices()
        self._path = folder.root / SETTINGS_FILE
        with suppress(OSError, TimbrelError, msgspec.MsgspecError):
            self.now = msgspec.json.decode(folder.inside(self._path).read_bytes(), type=Choices)
        self._show()

    def change(self, changes: dict) -> None:
        try:
            self.now = msgspec.convert(msgspec.structs.asdict(self.now) | changes, Choices)
        except msgspec.ValidationError as error:
            raise DataError(f"That setting is not valid: {error}.") from error
        self._show()
        with suppress(OSError, TimbrelError):  # In a folder that is only read, they last one visit.
            self._folder.inside(self._path).parent.mkdir(exist_ok=True)
            write_atomically(self._path, msgspec.json.encode(self.now))

    def _show(self) -> None:
        self._hub.publish("settings", msgspec.structs.asdict(self.now))
