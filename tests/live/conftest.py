import warnings

import pytest
from live.rig import PERFORMANCE, Child, parse_lines, raw_bytes
from support import TIMBREL, run

from timbrel.errors import TimbrelWarning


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
