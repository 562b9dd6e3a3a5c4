"""What the page can ask for. Every path here is below the token."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from urllib.parse import quote

from aiohttp import WSMsgType, web
from aiohttp.typedefs import Handler
from aiohttp.web import Request, Response, StreamResponse, json_response

from timbrel.audio.files import read_audio, wav_bytes
from timbrel.errors import DataError, TimbrelError
from timbrel.events import BACKGROUND
from timbrel.outputs.clips import LEAD_S, TAIL_S
from timbrel.outputs.text import printable
from timbrel.studio.finding import AROUND_S
from timbrel.studio.hub import Outbox
from timbrel.studio.messages import Message
from timbrel.studio.studio import Studio
from timbrel.studio.uploads import file_name, received

STUDIO = web.AppKey("studio", Studio)
PAGE = Path(__file__).with_name("page")
PLOTLY = Path(str(files("plotly") / "package_data" / "plotly.min.js"))
# A page that stops answering pings is dropped, and takes its microphone with it.
HEARTBEAT_S = 10
LONGEST_PLAYED_S = 120
ROOM_S = 60

routes = web.RouteTableDef()
routes.static("/page", PAGE)


@web.middleware
async def explain_errors(request: Request, handler: Handler) -> StreamResponse:
    try:
        return await handler(request)
    except (TimbrelError, OSError) as error:
        message = request.app[STUDIO].library.shorten(str(error))
        return Response(status=400, text="\n".join(map(printable, message.split("\n"))))


def _action(path: str) -> Callable[[Callable], Handler]:
    """Routes a POST to a function of the studio and the message, which may give an answer."""

    def route(act: Callable) -> Handler:
        async def handle(request: Request) -> Response:
            answer = await act(request.app[STUDIO], Message(await request.read()))
            return json_response(answer or {})

        return routes.post(path)(handle)

    return route


def _download(content: bytes, name: str) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(printable(name), safe='')}"
    return Response(body=content, headers={"Content-Disposition": disposition})


async def _excerpt(path: Path, start: float, end: float | None) -> Response:
    """As WAV, which every browser plays, whatever the file's own format."""
    end = min(end or start + LONGEST_PLAYED_S, start + LONGEST_PLAYED_S)
    body = await asyncio.to_thread(lambda: wav_bytes(*read_audio(path, start, end)))
    return Response(body=body, content_type="audio/wav")


@routes.get("/")
async def page(request: Request) -> StreamResponse:
    return web.FileResponse(PAGE / "index.html")


@routes.get("/plotly.js")
async def plotly(request: Request) -> StreamResponse:
    return web.FileResponse(PLOTLY)


@routes.get("/socket")
async def socket(request: Request) -> StreamResponse:
    studio = request.app[STUDIO]
    page = web.WebSocketResponse(heartbeat=HEARTBEAT_S, compress=False)
    await page.prepare(request)
    outbox = studio.hub.join(studio.measurer.known)
    delivering = asyncio.create_task(_deliver(outbox, page))
    try:
        async for order in page:
            if order.type == WSMsgType.TEXT:
                studio.hub.start(_obey(studio, page, order.data))
    finally:
        studio.hub.start(studio.live.page_closed(page))
        studio.hub.leave(outbox)
        delivering.cancel()
    return page


async def _deliver(outbox: Outbox, page: web.WebSocketResponse) -> None:
    with suppress(ConnectionError):
        while (message := await outbox.get()) is not None:
            await page.send_str(message)
        await page.close()


async def _obey(studio: Studio, page: web.WebSocketResponse, text: str) -> None:
    order = Message(text)
    match order.get("mode", str):
        case "listen":
            await studio.live.listen(page)
        case "record":
            await studio.live.record(page, order.get("label", str))
        case "record room":
            await studio.live.record(page, BACKGROUND, ROOM_S)
        case _:
            await studio.live.stop()


@_action("/refresh")
async def refresh(studio: Studio, message: Message) -> None:
    studio.hub.start(studio.live.find_devices())
    await studio.library.refresh()


@_action("/labels")
async def add_label(studio: Studio, message: Message) -> dict:
    library = studio.library
    return {"label": await library.change(library.folder.add_label, message.get("label", str))}


@_action("/labels/rename")
async def rename_label(studio: Studio, message: Message) -> dict:
    label, name, merge = (
        message.get("label", str),
        message.get("name", str),
        message.fields.get("merge"),
    )
    return await studio.library.change(studio.editor.rename, label, name, merge=merge is True)


@_action("/labels/remove")
async def remove_label(studio: Studio, message: Message) -> dict:
    return await _removed(
        studio, lambda: [studio.library.folder.existing(message.get("label", str))]
    )


async def _removed(studio: Studio, paths: Callable[[], list[Path]]) -> dict:
    removal = await studio.library.change(lambda: studio.library.trash.remove(paths()))
    return {"text": f"Moved {removal.name} to the trash.", "entry": removal.entry}


@routes.post("/examples")
async def add_example(request: Request) -> Response:
    """A recording or, if one is named, its label file."""
    studio, name, label = request.app[STUDIO], file_name(request), request.query.get("label", "")
    recording = request.query.get("recording") and file_name(request, "recording")
    library, editor = studio.library, studio.editor
    library.folder.place_for(label)
    # The label may be renamed meanwhile, so the upload does not wait in its folder.
    async with received(request, library.folder.root, audio=not recording) as upload:
        if recording:
            return json_response(
                await library.change(editor.add_label_file, upload, label, name, recording)
            )
        return json_response(await library.change(editor.add_file, upload, label, name))


@routes.get("/examples/{id}")
async def play_example(request: Request) -> Response:
    library = request.app[STUDIO].library
    example = library.clip(request.match_info["id"]).example
    return await _excerpt(library.folder.inside(example.path), example.start or 0, example.end)


@_action("/examples/move")
async def move_examples(studio: Studio, message: Message) -> dict:
    ids, label = message.texts("ids"), message.get("label", str)
    return await studio.library.change(studio.editor.move, ids, label)


@_action("/examples/remove")
async def remove_examples(studio: Studio, message: Message) -> dict:
    return await _removed(studio, lambda: studio.library.files(message.texts("ids")))


@_action("/undo")
async def undo(studio: Studio, message: Message) -> dict:
    return {
        "text": await studio.library.change(studio.editor.journal.undo, message.get("entry", str))
    }


@_action("/settings")
async def change_settings(studio: Studio, message: Message) -> None:
    studio.settings.change(message.fields)
    studio.live.retune()


@_action("/devices")
async def find_devices(studio: Studio, message: Message) -> None:
    await studio.live.find_devices()


@_action("/train")
async def train(studio: Studio, message: Message) -> None:
    studio.trainer.start()


@_action("/train/stop")
async def stop_training(studio: Studio, message: Message) -> None:
    studio.trainer.stop()


@routes.get("/model")
async def download_model(request: Request) -> Response:
    studio = request.app[STUDIO]
    path = studio.scratch / ".model"
    await asyncio.to_thread(studio.trainer.trained_model().save, path)
    return _download(path.read_bytes(), f"{studio.library.folder.root.name}.timbrel")


@routes.get("/recent/{id}")
async def play_recent(request: Request) -> Response:
    sound = request.app[STUDIO].recent.get(request.match_info["id"])
    return Response(body=wav_bytes(sound.samples, sound.rate), content_type="audio/wav")


@_action("/recent/file")
async def file_recent(studio: Studio, message: Message) -> dict:
    return await studio.recent.file_under(message.get("id", str), message.get("label", str))


@_action("/recent/forget")
async def forget_recent(studio: Studio, message: Message) -> None:
    studio.recent.forget(message.get("id", str))


@routes.post("/recording")
async def add_recording(request: Request) -> Response:
    studio = request.app[STUDIO]
    async with received(request, studio.scratch) as upload:
        await studio.tagger.take(upload, file_name(request))
    return json_response({})


@_action("/recording/again")
async def tag_again(studio: Studio, message: Message) -> None:
    await studio.tagger.start()


@_action("/recording/stop")
async def stop_tagging(studio: Studio, message: Message) -> None:
    await studio.tagger.stop()


@routes.get("/recording/sounds/{index:[0-9]{1,9}}")
async def play_tagged(request: Request) -> Response:
    recording, index = request.app[STUDIO].tagger.recording, int(request.match_info["index"])
    if index >= len(recording.sounds):
        raise DataError("The recording has no such sound.")
    sound = recording.sounds[index]
    return await _excerpt(recording.path, sound["start"] - LEAD_S, sound["end"] + TAIL_S)


@routes.get("/recording/export/{format:csv|jsonl|audacity|raven|midi}")
async def export_tagged(request: Request) -> Response:
    tagger = request.app[STUDIO].tagger
    return _download(*await tagger.export(request.match_info["format"]))


@routes.post("/recordings")
async def add_searched(request: Request) -> Response:
    studio = request.app[STUDIO]
    async with received(request, studio.scratch) as upload:
        return json_response({"id": studio.finder.take(upload, file_name(request))})


@_action("/find")
async def find(studio: Studio, message: Message) -> None:
    await studio.finder.start(
        *(message.get(name, str) for name in ("label", "example", "recording"))
    )


@_action("/find/stop")
async def stop_finding(studio: Studio, message: Message) -> None:
    await studio.finder.stop()


@_action("/find/answer")
async def answer_match(studio: Studio, message: Message) -> dict:
    return await studio.finder.answer(message.get("id", str), accept=message.get("accept", bool))


@routes.get("/find/matches/{id}")
async def play_match(request: Request) -> Response:
    match = request.app[STUDIO].finder.match(request.match_info["id"])
    return await _excerpt(Path(match.path), match.start - AROUND_S, match.end + AROUND_S)
