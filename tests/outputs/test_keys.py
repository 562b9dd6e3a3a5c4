import importlib.util
import os
import re
import signal
from collections import Counter

import pytest
from rig import PERFORMANCE, eventually, recipe
from support import at_rate, hiss, mix, require, run, write


@pytest.fixture(autouse=True)
def extra():
    if not importlib.util.find_spec("pynput"):
        pytest.skip("needs the 'keys' extra")


@pytest.fixture
def desktop(start, monkeypatch):
    """A virtual screen that one window fills. Gives what that window has received."""
    require("Xvfb", "xvfb")
    require("xev", "x11-utils")
    screen = start(
        "Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "200x200x24", "-r"
    )
    monkeypatch.setenv("DISPLAY", f":{eventually(lambda: screen.out).strip()}")
    window = start("stdbuf", "-oL", "xev", "-geometry", "200x200+0+0")
    eventually(lambda: "Expose" in window.out)
    pattern = r"(?:Key|Button)(Press|Release) event.*\n.*\n.*(?:keysym \w+, |button )(\w+)"
    return lambda: [" ".join(found) for found in re.findall(pattern, window.out)]


def test_taps_and_holds_and_all_is_released_on_exit(desktop, listen_until, tmp_path):
    (tmp_path / "map.toml").write_text('[kick]\nkey = "ctrl+z"')
    options = ("--map", tmp_path / "map.toml", "--keys", "--hold", "violin=shift+mouse_right")
    listen, _ = listen_until("violin", *options)
    eventually(lambda: "Press 3" in desktop())
    assert desktop()[:4] == ["Press Control_L", "Press z", "Release z", "Release Control_L"]
    assert "Release 3" not in desktop()
    listen.process.send_signal(signal.SIGTERM)
    assert listen.wait() == 0
    eventually(lambda: "Release Shift_L" in desktop())
    counts = Counter(desktop())
    for key in ("3", "z", "Control_L", "Shift_L"):
        assert counts[f"Press {key}"] == counts[f"Release {key}"]


def test_a_map_alone_presses_nothing_and_a_misspelt_key_is_refused(desktop, model_path, tmp_path):
    (tmp_path / "map.toml").write_text('[kick]\nkey = "spcae"')
    command = ("listen", model_path, "--input", PERFORMANCE, "--map", tmp_path / "map.toml")
    done = run(*command)
    assert done.returncode == 0 and "without --keys" in done.stderr
    done = run(*command, "--keys")
    assert done.returncode == 1 and "Did you mean 'space'" in done.stderr
    assert desktop() == []


def test_without_a_desktop(model_path):
    headless = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    done = run("listen", model_path, "--tap", "clap=space", env=headless)
    assert done.returncode == 1 and "desktop session" in done.stderr


def test_the_hands_free_recipe(desktop, model_path, tmp_path):
    played = {1: "clap", 3: "clap", 3.25: "clap", 5: "kick", 6: "kick", 7: "violin", 9: "kick"}
    played |= {10: "whistle", 12: "clap", 14: "whistle", 16: "clap"}
    sounds = {at: at_rate(label, 3, 32_000) for at, label in played.items()}
    take = write(tmp_path / "take.wav", mix(hiss(18, 32_000), 32_000, sounds), 32_000)
    options = "--map", recipe("hands-free.toml", tmp_path), "--keys"
    done = run("listen", model_path, "--input", take, *options)
    assert re.findall("Paused|Resumed", done.stderr) == ["Paused", "Resumed"]
    eventually(lambda: desktop().count("Release 1") == 4)
    presses = "".join(line[-1] for line in desktop() if line.startswith("Press"))
    assert re.fullmatch("1315{2,}11", presses)
