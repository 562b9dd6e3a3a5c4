import threading

import pytest
from rig import eventually, sound

from timbrel.errors import DataError
from timbrel.outputs import relay
from timbrel.outputs.notes import Instrument
from timbrel.outputs.relay import Output, Relay
from timbrel.outputs.rules import Rule, read_rules

LABELS = ("clap", "café", "door bell")


def test_a_map_as_notepad_saves_it(tmp_path):
    text = '["cafe\u0301"]\r\nnote = 40\r\n["door bell"]\r\nkey = "a"\r\ncooldown_ms = 5\r\n'
    (tmp_path / "map.toml").write_bytes(text.encode("utf-8-sig"))
    assert read_rules(tmp_path / "map.toml", LABELS) == {
        "café": Rule(note=(40,)),
        "door bell": Rule(key="a", cooldown_ms=5),
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"[clpa]\nnote = 1", "Did you mean 'clap'"),
        (b"[clap]\ncooldown = 1", "Did you mean 'cooldown_ms'"),
        (b"[zzz]", "Choose from: clap"),
        (b"[clap]\nnote = 128", "0 to 127"),
        (b"[clap]\nnote = true", "0 to 127"),
        (b"[clap]\nmin_confidence = nan", "0 to 1"),
        (b"[clap]\ntimes = 2", "needs within_ms"),
        (b'[clap]\nrun = "rm -r x"', "a program and its arguments"),
        (b'[twice]\nsound = "clpa"', "Did you mean 'clap'"),
        (b'[clap]\nsound = "clap"', "no label has"),
        (b"clap = 39", r"Write \[clap\]"),
        (b"[clap", "not valid TOML"),
        ("[clap]".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_mistake_in_the_map_is_named(tmp_path, content, cause):
    (tmp_path / "map.toml").write_bytes(content)
    with pytest.raises(DataError, match=f"map.toml.*{cause}"):
        read_rules(tmp_path / "map.toml", LABELS)


def test_drums_get_their_own_notes_and_no_two_labels_share_one():
    labels = ["Kicks", "hi-hat", "hat", "open_hihat", "bongo", "violin", "snare", "dog"]
    notes = Instrument(dict.fromkeys(labels, 0), {"snare": Rule(note=(40,), channel=3)}).notes
    assert [note for [note] in notes.values()] == [
        *[(36, 10), (42, 10), (61, 10), (46, 10)],
        *[(60, 10), (62, 1), (40, 3), (63, 1)],
    ]


def test_velocity_follows_the_level_relative_to_the_examples():
    def velocities(**settings):
        instrument = Instrument({"kick": -30}, {"kick": Rule(**settings)})
        return [instrument.velocity("kick", level) for level in (-200, -42, -30, 0)]

    assert velocities() == [1, 45, 90, 127]
    assert velocities(sensitivity=0.5) == [1, 64, 90, 127]
    assert velocities(velocity=100) == [100] * 4


class Receiver(Output):
    name = "Receiver"

    def __init__(self):
        self.got, self.dead, self.awake = [], False, threading.Event()

    def check(self):
        self.got.append("check")
        if self.dead:
            raise OSError("gone")

    def send(self, event):
        self.awake.wait()
        self.got.append(event)

    def release(self):
        self.got.append("release")


def test_a_stalled_receiver_holds_up_nothing_and_its_queue_is_bounded(said):
    stalled, (began, _) = Receiver(), sound("clap")
    with Relay(stalled) as sender:
        for _ in range(2 * relay.QUEUE_LIMIT):
            sender.send(began)
        stalled.awake.set()
        eventually(lambda: "release" in stalled.got)
    assert stalled.got.count(began) <= relay.QUEUE_LIMIT + 1
    assert ["too slow" in message for message in said] == [True]


def test_a_hung_receiver_does_not_prevent_the_exit(said, monkeypatch):
    monkeypatch.setattr(relay, "PATIENCE_S", 0.02)
    hung = Receiver()
    with Relay(hung) as sender:
        sender.send(sound("clap")[0])
    hung.awake.set()
    assert "left behind" in said[0]


def test_a_dead_receiver_is_reported_once_and_retried(said, monkeypatch):
    monkeypatch.setattr(relay, "RETRY_S", 0.005)
    receiver = Receiver()
    receiver.dead = True
    with Relay(receiver):
        eventually(lambda: receiver.got.count("check") > 5)
        receiver.dead = False
        eventually(lambda: len(said) == 2)
    assert said == [
        "Receiver failed: gone. It will be retried.",
        "Receiver works again.",
    ]
