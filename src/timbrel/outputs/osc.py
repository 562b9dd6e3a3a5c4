"""Open Sound Control over UDP. Addresses are fixed, and a label is always an argument."""

import socket
from typing import Any
from urllib.parse import urlsplit

from pythonosc.osc_message_builder import OscMessageBuilder

from timbrel.errors import DataError
from timbrel.events import Event
from timbrel.outputs.relay import Output


def parse_address(text: str) -> tuple[str, int]:
    """HOST:PORT, or a PORT on this computer."""
    try:
        parts = urlsplit(f"//{text}" if ":" in text else f"//:{text}")
        if parts.port and not parts.path:
            return parts.hostname or "127.0.0.1", parts.port
    except ValueError:
        pass
    raise DataError(f"'{text}' is not HOST:PORT with a port up to 65535, such as 127.0.0.1:9000.")


class OscOutput(Output):
    def __init__(self, address: str) -> None:
        self._host, self._port = parse_address(address)
        self.name = f"OSC to {address}"
        self._socket: socket.socket | None = None

    def check(self) -> None:
        if self._socket is None:
            self._socket = self._connect()

    def send(self, event: Event) -> None:
        if event.end is None:
            self._send("/timbrel/start", event.label, event.confidence, event.level_db)
        else:
            length = event.end - event.start
            self._send("/timbrel/end", event.label, length, event.bass, event.treble, event.attack)

    def send_axes(self, bass: float, treble: float, attack: float, level_db: float) -> None:
        self._send("/timbrel/axes", bass, treble, attack, level_db)

    def close(self) -> None:
        if self._socket is not None:
            self._socket.close()

    def _connect(self) -> socket.socket:
        found = socket.getaddrinfo(self._host, self._port, type=socket.SOCK_DGRAM)
        # "localhost" is often IPv6 first, while Max and SuperCollider listen on IPv4 only.
        family, kind, _, _, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
        connection = socket.socket(family, kind)
        try:
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
            connection.connect(address)  # Only a connected socket learns that nobody listens.
        except OSError:
            connection.close()
            raise
        return connection

    def _send(self, address: str, *values: Any) -> None:
        if self._socket is None:
            return
        message = OscMessageBuilder(address)
        for value in values:
            message.add_arg(value if isinstance(value, str) else float(value))
        packet = message.build().dgram
        try:
            self._socket.send(packet)
        except ConnectionError:
            # That was news of an earlier packet, and kept this one from leaving.
            self._socket.send(packet)
            raise ConnectionError("nothing is listening there") from None
