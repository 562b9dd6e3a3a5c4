"""Files that the page sends."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from aiohttp import web

from timbrel.audio.files import AudioFile
from timbrel.audio.folders import is_audio, is_reserved
from timbrel.errors import AudioError, DataError
from timbrel.outputs.text import printable

# Six hours of CD-quality stereo WAV. `timbrel tag` has no limit.
LIMIT_BYTES = 4_000_000_000
LIMIT_TEXT = "4 GB"
CHUNK_BYTES = 1 << 20
# Most disks allow 255, and a name may yet get a number.
LONGEST_NAME_BYTES = 240


def file_name(request: web.Request, field: str = "name") -> str:
    """The name that the file had, if that is only a name."""
    # A colon, as in a time of day, would name a drive or a hidden stream on Windows.
    name = request.query.get(field, "").replace(":", "-")
    if printable(name) != name or any(char in name for char in "/\\"):
        raise DataError(f"{name!r} has a slash or a control character in its name. Rename it.")
    if not name or name.startswith(".") or is_reserved(name):
        raise DataError(f"{name!r} is the name of a hidden file or a device. Rename it.")
    if len(name.encode()) > LONGEST_NAME_BYTES:
        raise DataError(f"The name {name[:40]}… is too long. Rename the file.")
    return name


@asynccontextmanager
async def received(
    request: web.Request, folder: Path, *, audio: bool = True
) -> AsyncIterator[Path]:
    """Streams the body to a hidden file in `folder`, which is deleted unless it gets moved."""
    name = file_name(request)
    if request.content_length is None:
        raise web.HTTPLengthRequired(text="An upload must state its size.")
    if request.content_length > LIMIT_BYTES:
        raise web.HTTPRequestEntityTooLarge(
            LIMIT_BYTES,
            request.content_length,
            text=f"{name} is over the upload limit of {LIMIT_TEXT}.",
        )
    # Searches for audio pass over names that begin like this.
    draft = folder / f"._{secrets.token_hex(4)}{name}"
    try:
        with draft.open("xb") as file:
            async for chunk in request.content.iter_chunked(CHUNK_BYTES):
                await asyncio.to_thread(file.write, chunk)
        if audio:
            await asyncio.to_thread(_check_audio, draft, name)
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def _check_audio(path: Path, name: str) -> None:
    try:
        with AudioFile(path) as audio:
            next(audio.blocks(), None)
    except AudioError as error:
        raise AudioError(str(error).replace(str(path), name)) from error
    if not is_audio(str(path)):
        raise AudioError(f"{name} is not named like an audio file. Give it its usual extension.")
