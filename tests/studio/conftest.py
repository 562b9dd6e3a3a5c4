import importlib.util
import json
from contextlib import closing
from http.client import HTTPConnection
from typing import NamedTuple
from urllib.parse import urlsplit

import pytest
from support import ROOT, require


class Answer(NamedTuple):
    status: int
    headers: dict
    body: bytes

    @property
    def text(self):
        return self.body.decode()


class Client:
    """Talks to a studio as its page does, unless told otherwise."""

    def __init__(self, running, folder):
        self.running, self.folder = running, folder
        parts = urlsplit(running.address)
        self.host, self.port, self.prefix = parts.netloc, parts.port, parts.path

    def send(self, method, path, body=None, *, prefix=None, **headers):
        headers = {"Host": self.host, "Origin": f"http://{self.host}"} | headers
        headers = {name.replace("_", "-"): value for name, value in headers.items() if value}
        with closing(HTTPConnection(self.host, timeout=60)) as connection:
            connection.request(method, (prefix or self.prefix) + path, body, headers)
            response = connection.getresponse()
            return Answer(response.status, dict(response.headers), response.read())

    def post(self, path, **fields):
        return self.send("POST", path, json.dumps(fields))

    def wait_for(self, topic, wanted=lambda value: True):
        """The first value of a topic that is wanted, on a new socket."""
        import asyncio

        import aiohttp

        async def watch():
            async with (
                asyncio.timeout(120),
                aiohttp.ClientSession() as session,
                session.ws_connect(
                    f"{self.running.address}socket", origin=f"http://{self.host}"
                ) as socket,
            ):
                async for received in socket:
                    message = received.json()
                    if message["topic"] == topic and wanted(message["value"]):
                        return message["value"]

        return asyncio.run(watch())

    def examples(self, label):
        self.post("refresh")
        return [each for each in self.wait_for("library")["examples"] if each["label"] == label]


@pytest.fixture(scope="session")
def kit():
    """scripts/studiokit.py, which the benchmark uses too."""
    pytest.importorskip("aiohttp")
    pytest.importorskip("plotly")
    spec = importlib.util.spec_from_file_location("studiokit", ROOT / "scripts" / "studiokit.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture(scope="session")
def connect():
    return Client


@pytest.fixture(scope="session")
def client(kit, tmp_path_factory):
    """A studio that tests share, each under labels of its own."""
    folder = tmp_path_factory.mktemp("studio") / "sounds"
    with kit.studio(folder) as running:
        yield Client(running, folder)


@pytest.fixture
def expect():
    return pytest.importorskip("playwright.sync_api").expect


@pytest.fixture
def new_page(kit, request):
    """Opens pages in Chromium, or as a test asks. None may raise an error or call elsewhere."""
    require(name := getattr(request, "param", "chromium"))
    pytest.importorskip("playwright")
    faults = []

    def open_page(address):
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.set_default_timeout(kit.PATIENCE_MS)
        own = (address.partition("#")[0], "blob:", "data:")
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.goto(address)
        return page

    with kit.browser(name) as browser:
        yield open_page
    # Firefox counts a page's call to a studio that has stopped as an error.
    assert not [fault for fault in faults if "establish a connection" not in fault]
