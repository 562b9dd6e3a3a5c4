import os
import signal
import subprocess

import psutil
import pytest
import soundfile
from rig import PERFORMANCE, eventually, parse_lines, timeless, virtual_mic
from support import TIMBREL, posix_only, run

from timbrel.audio.annotations import read_labels


def starts(events):
    return [event for event in events if event["event"] == "start"]


def all_ended(events):
    def sounds(kind):
        return sorted((one["label"], one["start"]) for one in events if one["event"] == kind)

    return sounds("start") == sounds("end")


def f1(heard, spans):
    """Scores a take that began at an unknown moment, by the best of all ways to line it up."""
    spans = [span for span in spans if span.label not in ("other", "?")]
    times = [(one["label"], one["start"]) for one in heard]

    def matches(shift):
        return sum(
            any(
                label == span.label and abs(time - shift - span.start) < 0.1
                for label, time in times
            )
            for span in spans
        )

    best = max(matches(time - span.start) for _, time in times[:5] for span in spans[:5])
    return 2 * best / (len(heard) + len(spans))


def test_file_and_standard_input_agree(model_path, performance_events, tmp_path):
    soundfile.write(tmp_path / "take.wav", *soundfile.read(PERFORMANCE, dtype="int16"))
    command = ("listen", model_path, "--input", "-", "--format", "jsonl")
    done = run(*command, input=(tmp_path / "take.wav").read_bytes(), encoding=None)
    assert (done.returncode, done.stderr) == (0, b"")
    assert timeless(parse_lines(done.stdout)) == performance_events
    assert performance_events and all_ended(performance_events)


@posix_only
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_event_needs_no_audio_past_its_decision_and_a_signal_ends_it(listen_until, number):
    listen, first = listen_until("violin")
    eventually(lambda: first in timeless(parse_lines(listen.out)))
    assert not all_ended(parse_lines(listen.out))
    listen.process.send_signal(number)
    assert (listen.wait(), listen.err) == (0, "")
    assert all_ended(parse_lines(listen.out))


def test_a_closed_pipe_ends_it_quietly(start, model_path):
    reading, writing = os.pipe()
    os.close(reading)
    listen = start(*TIMBREL, "listen", model_path, "--input", PERFORMANCE, stdout=writing)
    os.close(writing)
    assert (listen.wait(), listen.err) == (0, "")


@posix_only
def test_a_signal_ends_it_although_nobody_reads_its_output(start, model_path, tmp_path):
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    with pytest.raises(BlockingIOError):
        while True:
            os.write(writing, bytes(4096))
    os.set_blocking(writing, True)
    options = ("--input", PERFORMANCE, "--save-events", tmp_path / "events")
    listen = start(*TIMBREL, "listen", model_path, *options, stdout=writing)
    eventually((tmp_path / "events").exists)
    listen.process.terminate()
    assert (listen.wait(), listen.err) == (0, "")
    os.close(reading)
    os.close(writing)


def test_a_piped_table_is_plain_and_events_can_be_saved(model_path, performance_events, tmp_path):
    done = run("listen", model_path, "--input", PERFORMANCE, "--save-events", tmp_path)
    rows = [line.split()[1:3] for line in done.stdout.splitlines()[1:]]
    assert rows == [[event["event"], event["label"]] for event in performance_events]
    assert "\x1b" not in done.stdout + done.stderr
    saved = sorted(tmp_path.glob("*/*.wav"), key=lambda path: path.name)
    expected = sorted(starts(performance_events), key=lambda event: event["start"])
    assert [path.parent.name for path in saved] == [event["label"] for event in expected]


@pytest.mark.parametrize(
    "options",
    [("--rate", "8000"), ("--input", "a.wav", "--device", "1"), ("--osc-axes",), ("--tap", "clap")],
)
def test_options_that_make_no_sense_are_wrong_usage(options):
    assert run("listen", "kit.timbrel", *options).returncode == 2


def heard_through_portaudio(model_path, audio):
    command = virtual_mic(audio, *TIMBREL, "listen", model_path, "--format", "jsonl")
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Listening to 'default'" in done.stderr
    assert all_ended(parse_lines(done.stdout))
    return starts(parse_lines(done.stdout))


def test_it_names_the_bundled_performance_through_portaudio(model_path):
    heard = heard_through_portaudio(model_path, PERFORMANCE)
    assert f1(heard, read_labels(PERFORMANCE.with_suffix(".txt"))) >= 0.85


def test_it_names_real_body_percussion_through_portaudio(data, tmp_path):
    task, seconds = data / "streams" / "body", 20
    assert run("train", task / "train", "-o", tmp_path / "body.timbrel").returncode == 0
    samples, rate = soundfile.read(task / "take.flac")
    soundfile.write(tmp_path / "take.wav", samples[: seconds * rate], rate, "FLOAT")
    heard = heard_through_portaudio(tmp_path / "body.timbrel", tmp_path / "take.wav")
    assert f1(heard, [one for one in read_labels(task / "take.txt") if one.start < seconds]) >= 0.75


@pytest.fixture
def listening(start):
    """Runs a command on a virtual microphone. Gives it, its process and the sound server's."""

    def begin(*arguments):
        tell = 'echo $$ $VIRTUAL_MIC_PID >&2; exec "$@"'
        child = start(*virtual_mic(PERFORMANCE, "sh", "-c", tell, "sh", *TIMBREL, *arguments))
        eventually(lambda: "Listening" in child.err)
        return child, *map(int, child.err.split()[:2])

    return begin


def test_a_frozen_device_is_reported_reopened_and_never_prevents_the_exit(listening, model_path):
    listen, process, server = listening("listen", model_path, "--format", "jsonl")
    try:
        os.kill(server, signal.SIGSTOP)
        eventually(lambda: "frozen" in listen.err)
        os.kill(server, signal.SIGCONT)
        eventually(lambda: "is back" in listen.err)
        eventually(lambda: listen.out)
        os.kill(server, signal.SIGSTOP)
        os.kill(process, signal.SIGTERM)
        eventually(lambda: not psutil.pid_exists(process))
    finally:
        os.kill(server, signal.SIGCONT)
    assert listen.wait() == 0
    assert "were lost" in listen.err and all_ended(parse_lines(listen.out))


def test_live_features_and_an_unplugged_device(listening):
    meter, process, server = listening("features", "--live", "--format", "jsonl")
    eventually(lambda: any(one["bass"] > 0.5 for one in parse_lines(meter.out)))
    os.kill(server, signal.SIGKILL)
    eventually(lambda: "unplugged" in meter.err)
    os.kill(process, signal.SIGINT)
    assert meter.wait() == 0
    assert "Traceback" not in meter.err


def test_devices_lists_the_virtual_microphone():
    done = subprocess.run(virtual_mic(PERFORMANCE, *TIMBREL, "devices"), capture_output=True)
    assert done.stdout.splitlines()[1].split()[:2] == [b"0", b"default"]
