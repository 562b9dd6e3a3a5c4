"""Cameras, streams and pipes that stall. The servers are MediaMTX and FFmpeg's own."""

import signal
from datetime import UTC, datetime

import pytest
from rig import PERFORMANCE, eventually, free_port, parse_lines, raw_bytes, recipe
from support import TIMBREL, at_rate, hiss, mix, posix_only, require, write

from timbrel.audio.network import split_url
from timbrel.errors import AudioError

PASSWORD = "hunter@2!"
SETTINGS = """
logLevel: info
rtspAddress: 127.0.0.1:{port}
rtspTransports: [tcp]
rtmp: no
hls: no
webrtc: no
srt: no
authInternalUsers:
  - user: viewer
    pass: "{password}"
    permissions: [{{action: read}}, {{action: publish}}]
paths:
  live:
"""


@pytest.mark.parametrize(
    "url",
    [
        "rtsp://me:hunter2@camera:554/live",
        "rtsp://me:a@b/hunter2#@camera:554/live",
        "rtsp://camera:554/user=me&password=hunter2",
        "RTSP://camera:554/live?password=a@hunter2",
    ],
)
def test_a_streams_name_holds_no_password(url):
    assert split_url(url)[1] == "rtsp://camera:554"


@pytest.mark.parametrize("url", ["ftp://me:hunter2@camera", "rtsp://me:hunter2", "http://"])
def test_nor_does_a_refusal(url):
    with pytest.raises(AudioError) as refusal:
        split_url(url)
    assert "hunter2" not in str(refusal.value)


@pytest.fixture
def camera(start, tmp_path):
    """A function that starts an RTSP server, which plays a file over and over."""
    require("mediamtx", "mediamtx, from conda-forge")
    port = free_port()
    (tmp_path / "server.yml").write_text(SETTINGS.format(port=port, password=PASSWORD))

    def switch_on(audio):
        server = start("mediamtx", tmp_path / "server.yml", cwd=tmp_path)
        eventually(lambda: "listener opened" in server.out)
        url = split_url(f"rtsp://viewer:{PASSWORD}@127.0.0.1:{port}/live")[0]
        playing = "-re", "-stream_loop", -1, "-i", audio, "-c:a", "aac", "-b:a", "160k"
        start(
            "ffmpeg",
            "-nostdin",
            "-v",
            "error",
            *playing,
            "-f",
            "rtsp",
            "-rtsp_transport",
            "tcp",
            url,
        )
        return server

    switch_on.address = f"127.0.0.1:{port}/live"
    return switch_on


@posix_only
def test_the_home_recipe_outlives_its_camera(
    camera, broker, start, model_path, tmp_path, monkeypatch
):
    whistle = at_rate("whistle", 3, 48_000)[:24_000]
    alarm = write(tmp_path / "alarm.wav", mix(hiss(1.5, 48_000), 48_000, {0.5: whistle}), 48_000)
    monkeypatch.setenv("TIMBREL_INPUT_PASSWORD", PASSWORD)
    mqtt = broker()
    listen = start(
        *(
            *TIMBREL,
            "listen",
            model_path,
            "--map",
            recipe("home.toml", tmp_path),
            "--format",
            "jsonl",
        ),
        *("--input", f"rtsp://viewer@{camera.address}", "--mqtt", f"127.0.0.1:{mqtt.port}/t"),
        *("--save-events", tmp_path / "heard", "--save-limit", 500),
    )

    def state():
        return [mqtt.seen.get(topic, [None])[-1] for topic in ("t/status", "t/sounds/alarm")]

    eventually(lambda: state() == ["offline", "OFF"])
    server = camera(alarm)
    eventually(lambda: state() == ["online", "ON"])
    server.process.send_signal(signal.SIGSTOP)
    eventually(lambda: state() == ["offline", "OFF"])
    server.process.kill()
    server.process.wait()  # Until then its port is taken.
    camera(alarm)
    eventually(lambda: state() == ["online", "ON"], 60)
    listen.stop()
    assert listen.wait() == 0 and "It will be retried" in listen.err
    assert mqtt.seen["t/sounds/alarm"].count("ON") == 2
    assert "hunter" not in f"{listen.out}{listen.err}{mqtt.seen}{[*tmp_path.rglob('*')]}"
    latest = datetime.fromisoformat(parse_lines(listen.out)[-1]["time"])
    assert abs((datetime.now(UTC) - latest).total_seconds()) < 60


def test_an_http_stream_gives_the_events_of_its_file(start, said, model, performance_events):
    require("ffmpeg")
    url = f"http://127.0.0.1:{free_port()}/live"
    start("ffmpeg", "-nostdin", "-v", "error", "-i", PERFORMANCE, "-f", "wav", "-listen", 1, url)
    labels = []
    with model.listen_in_background(lambda event: labels.append(event.label), url):
        eventually(lambda: any("stream ended" in message for message in said))
        eventually(lambda: len(labels) >= len(performance_events))
    assert labels == [event["label"] for event in performance_events]


def test_a_stalled_pipe_ends_its_sounds_and_is_unavailable_until_it_flows(broker, listen_until):
    mqtt = broker()
    listen, _ = listen_until("violin", "--mqtt", f"127.0.0.1:{mqtt.port}/t")
    eventually(lambda: mqtt.seen.get("t/status", [])[-1:] == ["offline"])
    assert mqtt.seen["t/sounds/violin"][-2:] == ["ON", "OFF"] and "No audio is coming" in listen.err
    listen.feed(raw_bytes()[0][:9600])
    eventually(lambda: mqtt.seen["t/status"][-1] == "online" and "again" in listen.err)
