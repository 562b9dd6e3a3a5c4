"""Timbrel's MQTT topics, and the discovery messages that describe them to Home Assistant."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

DISCOVERY_PREFIX = "homeassistant"
BIRTH_TOPIC = f"{DISCOVERY_PREFIX}/status"


@dataclass(frozen=True)
class Topics:
    base: str

    @property
    def status(self) -> str:
        return f"{self.base}/status"

    @property
    def events(self) -> str:
        return f"{self.base}/events"

    @property
    def heard(self) -> str:
        return f"{self.base}/heard"

    def sound(self, label: str) -> str:
        return f"{self.base}/sounds/{quote(label, safe='')}"


def identifier(text: str) -> str:
    """Text in the few characters that discovery allows. Different texts stay different."""
    plain = re.sub(r"[^a-zA-Z0-9_-]", "_", text)
    return plain if plain == text else f"{plain}-{hashlib.sha256(text.encode()).hexdigest()[:6]}"


def discovery(topics: Topics, labels: Sequence[str]) -> dict[str, dict[str, Any]]:
    """By topic: one event entity for all sounds, and a binary sensor for each."""
    node = identifier(topics.base)
    place = topics.base.removeprefix("timbrel").strip("/")
    shared = {
        "availability_topic": topics.status,
        "device": {"identifiers": [node], "name": f"Timbrel {place}".strip(), "model": "Timbrel"},
        "origin": {"name": "Timbrel"},
    }
    configs = {
        f"{DISCOVERY_PREFIX}/event/{node}/heard/config": {
            "name": "Sound heard",
            "unique_id": f"{node}-heard",
            "state_topic": topics.heard,
            "event_types": list(labels),
            **shared,
        }
    }
    for label in labels:
        configs[f"{DISCOVERY_PREFIX}/binary_sensor/{node}/{identifier(label)}/config"] = {
            "name": label,
            "unique_id": f"{node}-sound-{identifier(label)}",
            "state_topic": topics.sound(label),
            "device_class": "sound",
            **shared,
        }
    return configs
