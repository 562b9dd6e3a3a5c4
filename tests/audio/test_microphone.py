"""What a virtual microphone cannot do, such as overflowing, is done by a fake device."""

import os
from types import SimpleNamespace

import numpy as np
import pytest
from support import run

from timbrel.audio import backlog, microphone, portaudio
from timbrel.audio.devices import Device, choose_device
from timbrel.audio.health import Health
from timbrel.audio.microphone import Microphone
from timbrel.audio.source import Gap
from timbrel.errors import DeviceError, TimbrelWarning

RATE = 16_000


class FakeCard:
    """Stands in for sounddevice. As there, the device list is stale until it is initialised."""

    PortAudioError = RuntimeError
    default = SimpleNamespace(device=[0, 0])

    def __init__(self):
        self.plugged = self.listed = ["Built-in", "USB Mic"]
        self.opened = []

    def query_devices(self):
        facts = {"max_input_channels": 2, "default_samplerate": float(RATE), "hostapi": 0}
        return [{"name": name, **facts} for name in self.listed]

    def query_hostapis(self):
        return [{"name": "Fake"}]

    def _terminate(self):
        self.listed = []

    def _initialize(self):
        self.listed = self.plugged

    def InputStream(self, **settings):
        self.opened.append(settings)
        return SimpleNamespace(start=lambda: None, close=object)

    def deliver(self, *channels, overflow=False):
        frames = np.tile(np.float32(channels), (128, 1))
        self.opened[-1]["callback"](frames, 128, None, SimpleNamespace(input_overflow=overflow))


@pytest.fixture
def card(monkeypatch):
    card = FakeCard()
    monkeypatch.setattr(portaudio, "library", lambda: card)
    monkeypatch.setattr(portaudio, "start_stream", card.InputStream)
    monkeypatch.setattr(microphone, "POLL_S", 0.005)
    monkeypatch.setattr(microphone, "RETRY_S", 0.01)
    return card


def test_it_opens_only_when_asked_at_the_devices_rate_and_picks_the_channel(card):
    source = Microphone("usb", channel=2)
    assert (source.name, source.rate, card.opened) == ("USB Mic", RATE, [])
    with source:
        card.deliver(0.25, 0.5)
        blocks = source.blocks()
        assert next(blocks).tolist() == [0.5] * 128
        source.stop()
        assert list(blocks) == []
    assert [(one["device"], one["samplerate"]) for one in card.opened] == [(1, RATE)]
    with pytest.raises(DeviceError, match="no channel 3"):
        Microphone(channel=3)


def test_falling_behind_drops_the_oldest_audio_and_keeps_time(card):
    with pytest.warns(TimbrelWarning, match="7.000 s of audio"), Microphone() as source:
        for number in range(1000):
            card.deliver(number / 2000)
        blocks = source.blocks()
        gap, kept = next(blocks), next(blocks)
    assert (gap, len(kept)) == (Gap(7 * RATE), RATE)
    assert kept[-1] == np.float32(0.4995)


def test_an_overflow_is_a_gap_as_long_as_the_clock_says(card, monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 0.0)
    monkeypatch.setattr(backlog, "time", clock)
    with pytest.warns(TimbrelWarning, match="lost"), Microphone() as source:
        card.deliver(0.1)
        clock.monotonic = lambda: 0.5
        card.deliver(0.2, overflow=True)
        blocks = source.blocks()
        before, gap, after = next(blocks), next(blocks), next(blocks)
    assert len(before) == 128
    assert gap.samples + len(after) == pytest.approx(RATE / 2, abs=1)


def test_an_unplugged_device_is_found_again_under_a_new_number(card, said):
    with Microphone(1) as source:
        card.plugged = ["Built-in", "Webcam"]
        blocks = source.blocks()
        while card.listed != card.plugged:
            assert isinstance(next(blocks), Gap)
        card.plugged = ["Built-in", "Webcam", "USB Mic"]
        while len(card.opened) < 2:
            assert isinstance(next(blocks), Gap)
        card.deliver(0.5)
        assert next(block for block in blocks if not isinstance(block, Gap))[0] == 0.5
    assert card.opened[1]["device"] == 2
    stopped, back, total = said
    assert "unplugged" in stopped and "is back" in back and "were lost" in total


def test_choosing_a_device():
    names = [("Scarlett 2i2", "MME"), ("Mic", "MME"), ("Mic Array", "MME"), ("Scarlett 2i2", "WDM")]
    devices = [Device(n + 4, name, 2, RATE, api, n == 1) for n, (name, api) in enumerate(names)]
    for wanted, number in [(None, 5), ("7", 7), (6, 6), ("SCARL", 4), ("mic", 5), ("array", 6)]:
        assert choose_device(devices, wanted).number == number
    with pytest.raises(DeviceError, match="Several"):
        choose_device(devices, "mi")
    with pytest.raises(DeviceError, match=r"(?s)No input matches '2'.*Mic Array"):
        choose_device(devices, "2")


@pytest.mark.parametrize(("value", "trouble"), [(0.0, "muted"), (1.0, "clipping")])
def test_trouble_is_reported_once(said, value, trouble):
    health = Health(RATE)
    for level in [0.001] * 50 + [value] * 100:
        health.hear(np.full(RATE // 10, level))
    assert [trouble in message for message in said] == [True]


@pytest.mark.parametrize(
    ("module", "advice"),
    [
        ("raise OSError('PortAudio library not found')", "apt install libportaudio2"),
        (
            "query_devices = query_hostapis = _exit_handler = list\nclass default: device = [0]",
            "No microphone",
        ),
    ],
)
def test_help_for_every_system(tmp_path, module, advice):
    (tmp_path / "sounddevice.py").write_text(module)
    done = run("devices", env={**os.environ, "PYTHONPATH": str(tmp_path)})
    assert done.returncode == 1
    assert all(word in done.stderr for word in (advice, "Linux", "macOS", "Windows"))
    assert "Traceback" not in done.stderr


def test_a_gap_in_a_steady_hum_is_no_onset(model):
    hum = np.float32(0.2 * np.sin(np.arange(8 * RATE) * 2 * np.pi * 50 / RATE))
    listener = model.listener(RATE, unknown=True)
    events = listener.push(hum[: 6 * RATE + 80]) + listener.skip(160)
    events += listener.push(hum[6 * RATE + 240 :]) + listener.close()
    assert [event for event in events if event.start > 5.9] == []
