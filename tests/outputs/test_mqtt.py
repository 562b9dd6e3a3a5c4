import json
import re
import subprocess

import pytest
from rig import eventually, free_port, parse_lines, sound, timeless
from support import require

from timbrel.errors import DataError
from timbrel.outputs.homeassistant import Topics, discovery
from timbrel.outputs.mqtt import MqttOutput, parse_url
from timbrel.outputs.relay import Relay

AWKWARD = "a b/#+é"


def test_urls():
    assert parse_url("mqtts://localhost/home/hall/") == ("localhost", 8883, True, "home/hall")
    assert parse_url("localhost").base.startswith("timbrel/")
    for wrong in (
        "mqtt://me:hunter2@localhost",
        "mqtt://localhost:hunter2",
        "mqtt://localhost?password=hunter2",
        "http://localhost",
        "mqtt://localhost/a/#",
        "mqtt://localhost/a/%2B",
    ):
        with pytest.raises(DataError) as refusal:
            parse_url(wrong)
        assert "hunter2" not in str(refusal.value)


def test_discovery_keeps_awkward_labels_apart():
    configs = discovery(Topics("timbrel/hall"), ["a b", "a_b", "a/b", "heard", AWKWARD])
    for field in ("unique_id", "state_topic"):
        assert len({config[field] for config in configs.values()}) == 6
    for topic in configs:
        assert re.fullmatch(r"homeassistant/\w+/[\w-]+/[\w-]+/config", topic, re.ASCII)


def test_events_and_discovery_outlive_a_restart_of_the_broker(broker, said):
    server = broker()
    with Relay(MqttOutput(f"mqtt://127.0.0.1:{server.port}/t", [AWKWARD])) as sender:
        eventually(lambda: server.seen.get("t/status") == ["online"])
        server.stop()
        eventually(lambda: len(said))
        for event in sound(AWKWARD, 0.0):
            sender.send(event)
        server = broker()
        eventually(lambda: server.seen.get("t/status") == ["online"] and len(said) == 2)
        for event in sound(AWKWARD):
            sender.send(event)
        eventually(lambda: len(server.seen.get("t/events", [])) == 2)
        server.client.publish("homeassistant/status", "online")
        eventually(lambda: len(server.seen["t/status"]) == 2)
    eventually(lambda: server.seen["t/status"][-1] == "offline")

    entity, sensor = (
        json.loads(server.seen[topic][1])
        for topic in sorted(server.seen)[::-1]
        if "config" in topic
    )
    assert (entity["event_types"], entity["availability_topic"]) == ([AWKWARD], "t/status")
    assert [json.loads(one)["event_type"] for one in server.seen[entity["state_topic"]]] == [
        AWKWARD
    ]
    assert sensor["state_topic"] == "t/sounds/a%20b%2F%23%2B%C3%A9"
    assert server.seen[sensor["state_topic"]][:3] == ["OFF", "ON", "OFF"]
    lost, back = said
    assert "failed" in lost and "works again" in back


@pytest.mark.parametrize(
    ("trusted", "password", "problem"),
    [(True, "hunter2", None), (True, "hunter3", "refused"), (False, "hunter2", "certificate")],
)
def test_tls_and_a_password(broker, tmp_path, monkeypatch, said, trusted, password, problem):
    require("openssl")
    for command in (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key"
        " -out cert -subj /CN=test -addext subjectAltName=IP:127.0.0.1",
        "mosquitto_passwd -b -c passwords me hunter2",
    ):
        subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    port = free_port()
    server = broker(
        *(f"listener {port} 127.0.0.1", f"password_file {tmp_path}/passwords"),
        *(f"certfile {tmp_path}/cert", f"keyfile {tmp_path}/key"),
    )
    monkeypatch.setenv("TIMBREL_MQTT_USERNAME", "me")
    monkeypatch.setenv("TIMBREL_MQTT_PASSWORD", password)
    if trusted:
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
    with Relay(MqttOutput(f"mqtts://127.0.0.1:{port}/t", ["clap"])):
        eventually(lambda: len(said) if problem else "t/status" in server.seen)
    if problem:
        assert problem in said[0]
        assert password not in said[0]
        assert not server.seen


def test_listen_publishes_and_a_crash_shows_as_offline(broker, listen_until):
    server = broker()
    listen, first = listen_until("clap", "--mqtt", f"mqtt://127.0.0.1:{server.port}/t")
    eventually(lambda: first in timeless(parse_lines("\n".join(server.seen.get("t/events", [])))))
    listen.process.kill()
    eventually(lambda: server.seen["t/status"] == ["online", "offline"])
