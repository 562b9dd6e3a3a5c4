"""The map file: what each label plays or presses, and which of its sounds count."""

import difflib
import math
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from timbrel.audio.folders import composed
from timbrel.errors import DataError
from timbrel.events import Event

LARGEST_BYTES = 1_000_000


@dataclass(frozen=True, slots=True)
class Rule:
    note: tuple[int, ...] = ()
    channel: int | None = None
    velocity: int | None = None
    sensitivity: float = 1.0
    key: str | None = None
    hold: bool = False
    cooldown_ms: float = 0.0
    min_confidence: float = 0.0


# For each setting: its types, its range if it is a number, and both in words.
SETTINGS: dict[str, tuple[tuple[type, ...], tuple[float, float] | None, str]] = {
    "note": ((int,), (0, 127), "a whole number from 0 to 127, or a list of them"),
    "channel": ((int,), (1, 16), "a whole number from 1 to 16"),
    "velocity": ((int,), (1, 127), "a whole number from 1 to 127"),
    "sensitivity": ((int, float), (0, 4), "a number from 0 to 4"),
    "key": ((str,), None, 'text in quotes, such as "space" or "ctrl+z"'),
    "hold": ((bool,), None, "true or false"),
    "cooldown_ms": ((int, float), (0, math.inf), "a number of milliseconds, 0 or more"),
    "min_confidence": ((int, float), (0, 1), "a number from 0 to 1"),
}


def known_name(name: str, choices: Collection[str], what: str) -> str:
    """The name, if it is one of the choices. Otherwise an error that suggests the nearest."""
    name = composed(name)
    if name in choices:
        return name
    folded = {choice.casefold(): choice for choice in choices}
    close = difflib.get_close_matches(name.casefold(), folded, n=1, cutoff=0.5)
    hint = f"Did you mean '{folded[close[0]]}'?" if close else f"Choose from: {', '.join(choices)}."
    raise DataError(f"There is no {what} '{name}'. {hint}")


def read_rules(path: Path, labels: Collection[str]) -> dict[str, Rule]:
    """The rule of each label that the file names."""
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_BYTES + 1)
        if len(content) > LARGEST_BYTES:
            raise DataError("It is over 1 MB, so it is not a map.")
        tables = tomllib.loads(content.decode("utf-8-sig"))
        return {
            known_name(label, labels, "label"): _rule(label, table)
            for label, table in tables.items()
        }
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise DataError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise DataError(f"{path} is not valid TOML: {error}.") from error
    except DataError as error:
        raise DataError(f"{path}: {error}") from error


def _rule(label: str, table: Any) -> Rule:
    if not isinstance(table, dict):
        raise DataError(f"Write [{label}] on a line of its own, and its settings below it.")
    for name, value in table.items():
        types, limits, wording = SETTINGS[known_name(name, SETTINGS, "setting")]
        values = value if name == "note" and isinstance(value, list) and value else [value]
        if any(
            type(v) not in types or (limits and not limits[0] <= v <= limits[1]) for v in values
        ):
            raise DataError(f"In [{label}], {name} must be {wording}, not {value!r}.")
        table[name] = tuple(values) if name == "note" else value
    return Rule(**table)


class Gate:
    """Applies each label's cool-down and least confidence. An end passes if its start did."""

    def __init__(self, rules: Mapping[str, Rule]) -> None:
        self._rules = rules
        self._last_start: dict[str, float] = {}
        self._passed: set[tuple[str, float]] = set()

    def admits(self, event: Event) -> bool:
        sound = (event.label, event.start)
        if event.kind == "end":
            passed = sound in self._passed
            self._passed.discard(sound)
            return passed
        rule = self._rules.get(event.label, Rule())
        since_ms = abs(event.start - self._last_start.get(event.label, -math.inf)) * 1000
        if event.confidence < rule.min_confidence or since_ms < rule.cooldown_ms:
            return False
        self._last_start[event.label] = event.start
        self._passed.add(sound)
        return True
