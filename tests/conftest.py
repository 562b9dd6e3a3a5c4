import getpass
import os
import warnings
from pathlib import Path

import pytest
from hypothesis import settings
from rig import PERFORMANCE, Child, eventually, free_port, parse_lines, raw_bytes
from support import SAMPLES, TIMBREL, require, run

import timbrel
from timbrel.errors import TimbrelWarning
from timbrel.outputs import relay

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("TIMBREL_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"CI allows no skipped test: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def data():
    """The folder of real, labelled audio."""
    if not os.environ.get("TIMBREL_DATA"):
        pytest.skip("needs real audio: set TIMBREL_DATA to its folder")
    return Path(os.environ["TIMBREL_DATA"]).resolve()


@pytest.fixture(scope="session")
def model():
    """A model trained on the bundled samples."""
    return timbrel.train(SAMPLES)


@pytest.fixture(scope="session")
def model_path(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "samples.timbrel"
    model.save(path)
    return path


@pytest.fixture
def said():
    """The text of Timbrel's warnings so far, from any thread."""
    messages = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", TimbrelWarning)
        warnings.showwarning = lambda message, *_: messages.append(str(message))
        yield messages


@pytest.fixture
def start():
    """Starts programs, and ends them after the test."""
    children = []

    def start_child(*command, **options):
        children.append(Child(*command, **options))
        return children[-1]

    yield start_child
    for child in reversed(children):
        child.stop()


@pytest.fixture(scope="session")
def performance_events(model_path):
    """What `listen` prints for the bundled performance."""
    done = run("listen", model_path, "--input", PERFORMANCE, "--format", "jsonl")
    assert done.returncode == 0, done.stderr
    return parse_lines(done.stdout)


@pytest.fixture
def listen_until(start, model_path, performance_events):
    """Runs `listen` on an open pipe, fed up to the sample at which a label is first decided."""

    def listen(label, *options):
        first = next(event for event in performance_events if event["label"] == label)
        audio, rate = raw_bytes()
        command = ["listen", model_path, "--input", "-", "--rate", rate, "--format", "jsonl"]
        child = start(*TIMBREL, *command, *options)
        child.feed(audio[: 2 * round(first["decided"] * rate)])
        return child, first

    return listen


@pytest.fixture
def broker(start, tmp_path, monkeypatch):
    """Starts mosquitto, with more lines of settings, and a client that sees all its messages."""
    paho = pytest.importorskip("paho.mqtt.client")
    monkeypatch.setenv("PATH", os.environ["PATH"] + os.pathsep + "/usr/sbin")
    monkeypatch.setattr(relay, "RETRY_S", 0.02)
    require("mosquitto")
    port, clients = free_port(), []

    def start_broker(*settings):
        lines = ["per_listener_settings true", f"user {getpass.getuser()}"]
        lines += [f"listener {port} 127.0.0.1", "allow_anonymous true", *settings]
        (tmp_path / "mosquitto.conf").write_text("\n".join(lines) + "\n")
        server = start("mosquitto", "-c", tmp_path / "mosquitto.conf")
        eventually(lambda: "running" in server.err)
        server.port, server.seen, subscribed = port, {}, []
        server.client = client = paho.Client(paho.CallbackAPIVersion.VERSION2)
        client.on_subscribe = lambda *_: subscribed.append(True)
        client.on_message = lambda _, __, message: server.seen.setdefault(message.topic, []).append(
            message.payload.decode()
        )
        client.reconnect_on_failure = False
        client.connect("127.0.0.1", port)
        client.subscribe("#")
        client.loop_start()
        clients.append(client)
        eventually(lambda: subscribed)
        return server

    yield start_broker
    for client in clients:
        client.disconnect()
