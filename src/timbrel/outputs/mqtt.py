"""Events to an MQTT broker, with availability and Home Assistant discovery."""

import json
import os
import socket
import sys
import threading
from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from timbrel.errors import DataError, OutputError, import_extra
from timbrel.events import Event
from timbrel.outputs.homeassistant import BIRTH_TOPIC, Topics, discovery, identifier
from timbrel.outputs.records import event_record
from timbrel.outputs.relay import Output

USERNAME_VARIABLE = "TIMBREL_MQTT_USERNAME"
PASSWORD_VARIABLE = "TIMBREL_MQTT_PASSWORD"
PORTS = {"mqtt": 1883, "mqtts": 8883}
KEEPALIVE_S = 15  # A broker that has frozen is given up after about twice this.
LONGEST_RETRY_S = 4
ANSWER_WAIT_S = 2.0  # For the first connection, and for the goodbye.


class Broker(NamedTuple):
    host: str
    port: int
    tls: bool
    base: str


def parse_url(url: str) -> Broker:
    """mqtt[s]://HOST[:PORT][/BASE/TOPIC]. No error repeats the URL: it might hold a password."""
    if "@" in url:
        raise DataError(
            "Leave the user name and password out of the MQTT URL, where other programs can see"
            f" them. Set {USERNAME_VARIABLE} and {PASSWORD_VARIABLE} instead."
        )
    wrong = DataError("The MQTT URL must look like mqtt://HOST or mqtts://HOST:PORT/BASE/TOPIC.")
    try:
        parts = urlsplit(url if "://" in url else f"mqtt://{url}")
        port = parts.port
        host = (parts.hostname or "").encode("idna").decode()
    except ValueError:
        raise wrong from None
    if parts.scheme not in PORTS or not host or port == 0 or "?" in url:
        raise wrong
    base = unquote(parts.path).strip("/")
    if "#" in url or set(base) & set("#+") or base.startswith("$") or not base.isprintable():
        raise DataError("The base topic in an MQTT URL cannot hold # or +, or start with $.")
    computer = identifier(socket.gethostname().split(".")[0])
    return Broker(
        host, port or PORTS[parts.scheme], parts.scheme == "mqtts", base or f"timbrel/{computer}"
    )


class MqttOutput(Output):
    """Events are dropped while the broker is away: a late one could trigger the wrong thing."""

    def __init__(self, url: str, labels: Sequence[str]) -> None:
        broker = parse_url(url)
        paho = import_extra("paho.mqtt.client", "mqtt")
        self.name = f"MQTT to {broker.host}:{broker.port}"
        self.topics = Topics(broker.base)
        self._discovery = discovery(self.topics, labels)
        self._sounding: dict[str, set[float]] = {label: set() for label in labels}
        self._states = threading.Lock()
        self._problem = "the broker does not answer"
        self._status = "online"
        self._connected = False
        self._answered = threading.Event()
        self._started = False

        self._client = client = paho.Client(paho.CallbackAPIVersion.VERSION2)
        if os.environ.get(USERNAME_VARIABLE):
            client.username_pw_set(os.environ[USERNAME_VARIABLE], os.environ.get(PASSWORD_VARIABLE))
        if broker.tls:
            client.tls_set()
        client.will_set(self.topics.status, "offline", qos=1, retain=True)
        client.reconnect_delay_set(1, LONGEST_RETRY_S)
        client.on_connect = self._on_connect
        client.on_connect_fail = self._on_connect_fail
        client.on_disconnect = self._on_disconnect
        client.on_message = self._on_birth
        client.connect_async(broker.host, broker.port, KEEPALIVE_S)

    def check(self) -> None:
        if not self._started:
            self._started = True
            self._client.loop_start()
            self._answered.wait(ANSWER_WAIT_S)
        if not self._connected:
            raise OutputError(self._problem)

    def send(self, event: Event) -> None:
        record = event_record(event)
        self._publish(self.topics.events, json.dumps(record))
        with self._states:
            if event.kind == "start":
                self._publish(self.topics.heard, json.dumps({"event_type": event.label, **record}))
                self._sounding[event.label].add(event.start)
            else:
                self._sounding[event.label].discard(event.start)
            self._publish_state(event.label)

    def set_available(self, is_available: bool) -> None:
        with self._states:
            self._status = "online" if is_available else "offline"
            self._publish(self.topics.status, self._status, retain=True)

    def release(self) -> None:
        with self._states:
            for label, starts in self._sounding.items():
                if starts:
                    starts.clear()
                    self._publish_state(label)

    def close(self) -> None:
        if self._connected:
            goodbye = self._client.publish(self.topics.status, "offline", qos=1, retain=True)
            goodbye.wait_for_publish(ANSWER_WAIT_S)
        self._client.disconnect()

    def _publish(self, topic: str, payload: str, *, retain: bool = False) -> None:
        if self._connected:
            self._client.publish(topic, payload, retain=retain)

    def _publish_state(self, label: str) -> None:
        state = "ON" if self._sounding[label] else "OFF"
        self._publish(self.topics.sound(label), state, retain=True)

    # The methods below run on paho's thread.

    def _announce(self) -> None:
        for topic, config in self._discovery.items():
            self._publish(topic, json.dumps(config), retain=True)
        with self._states:
            for label in self._sounding:
                self._publish_state(label)
            self._publish(self.topics.status, self._status, retain=True)

    def _on_connect(self, client: Any, _data: Any, _flags: Any, reason: Any, _more: Any) -> None:
        if reason.is_failure:
            self._problem = (
                f"the broker refused the connection ({reason})."
                f" Check {USERNAME_VARIABLE} and {PASSWORD_VARIABLE}"
            )
        else:
            self._connected = True
            # Nagle's algorithm would hold an event back until the one before it is acknowledged.
            client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            client.subscribe(BIRTH_TOPIC)
            self._announce()
        self._answered.set()

    def _on_connect_fail(self, *_: Any) -> None:
        # paho does not pass the error on, but calls this while it is handling it.
        self._problem = f"cannot connect ({sys.exception()})"
        self._answered.set()

    def _on_disconnect(self, *_: Any) -> None:
        if self._connected:
            self._connected = False
            self._problem = "the connection was lost"

    def _on_birth(self, _client: Any, _data: Any, message: Any) -> None:
        if message.payload == b"online" and not message.retain:
            self._announce()
