"""The map file: what each label or pattern does, and which of its sounds count."""

import difflib
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from timbrel.audio.folders import composed
from timbrel.errors import DataError

LARGEST_BYTES = 1_000_000
DAY_MS = 86_400_000


@dataclass(frozen=True, slots=True)
class Rule:
    # Which sounds count.
    sound: str | None = None
    """For a pattern with a name of its own, the label that it is made of."""
    times: int = 1
    within_ms: float = 0.0
    min_length_ms: float = 0.0
    min_confidence: float = 0.0
    min_level: float | None = None
    strictness: float | None = None
    cooldown_ms: float = 0.0
    # When it starts and ends.
    toggle: bool = False
    repeat_ms: float = 0.0
    off_delay_ms: float = 0.0
    # What it does.
    note: tuple[int, ...] = ()
    channel: int | None = None
    velocity: int | None = None
    sensitivity: float = 1.0
    key: str | None = None
    hold: bool = False
    run: tuple[str, ...] = ()
    pause: bool = False


class Setting(NamedTuple):
    types: tuple[type, ...]
    limits: tuple[float, float] | None
    wording: str


_TIME = Setting((int, float), (0, DAY_MS), "a number of milliseconds, from 0 up to a day")
_SHARE = Setting((int, float), (0, 1), "a number from 0 to 1")
_SWITCH = Setting((bool,), None, "true or false")
SETTINGS = {
    "sound": Setting((str,), None, "a label in quotes"),
    "times": Setting((int,), (1, 100), "a whole number from 1 to 100"),
    **dict.fromkeys(("within_ms", "min_length_ms", "cooldown_ms", "off_delay_ms"), _TIME),
    **dict.fromkeys(("min_confidence", "strictness"), _SHARE),
    **dict.fromkeys(("toggle", "hold", "pause"), _SWITCH),
    "min_level": Setting((int, float), (-200, 0), "a level in dBFS, such as -40"),
    "repeat_ms": Setting((int, float), (10, DAY_MS), "a number of milliseconds, 10 or more"),
    "note": Setting((int,), (0, 127), "a whole number from 0 to 127, or a list of them"),
    "channel": Setting((int,), (1, 16), "a whole number from 1 to 16"),
    "velocity": Setting((int,), (1, 127), "a whole number from 1 to 127"),
    "sensitivity": Setting((int, float), (0, 4), "a number from 0 to 4"),
    "key": Setting((str,), None, 'text in quotes, such as "space" or "ctrl+z"'),
    "run": Setting((str,), None, 'a program and its arguments, such as ["notify-send", "Door"]'),
}
LISTS = ("note", "run")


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
    """The rule of each label and pattern that the file names."""
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_BYTES + 1)
        if len(content) > LARGEST_BYTES:
            raise DataError("It is over 1 MB, so it is not a map.")
        tables = tomllib.loads(content.decode("utf-8-sig"))
        return {composed(name): _rule(name, table, labels) for name, table in tables.items()}
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise DataError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise DataError(f"{path} is not valid TOML: {error}.") from error
    except DataError as error:
        raise DataError(f"{path}: {error}") from error


def _rule(name: str, table: Any, labels: Collection[str]) -> Rule:
    if not isinstance(table, dict):
        raise DataError(f"Write [{name}] on a line of its own, and its settings below it.")
    settings = {setting: _checked(name, setting, value) for setting, value in table.items()}
    if "sound" not in settings:
        known_name(name, labels, "label")
    elif not name or composed(name) in labels:
        raise DataError(f"[{name}] has a `sound`, so it needs a name that no label has.")
    elif "strictness" in settings:
        raise DataError(f"strictness belongs to a label: move it to [{settings['sound']}].")
    else:
        settings["sound"] = known_name(settings["sound"], labels, "label")
    if settings.get("times", 1) > 1 and not settings.get("within_ms"):
        raise DataError(f"In [{name}], times needs within_ms: from the first start to the last.")
    return Rule(**settings)


def _checked(name: str, setting: str, value: Any) -> Any:
    types, limits, wording = SETTINGS[known_name(setting, SETTINGS, "setting")]
    is_list = setting in LISTS and isinstance(value, list) and bool(value)
    values = value if is_list else [value]
    if (setting == "run" and not is_list) or any(
        type(one) not in types or (limits and not limits[0] <= one <= limits[1]) for one in values
    ):
        raise DataError(f"In [{name}], {setting} must be {wording}, not {value!r}.")
    return tuple(values) if setting in LISTS else value


def sounds_by_name(labels: Collection[str], rules: Mapping[str, Rule]) -> dict[str, str]:
    """Each name that outputs can be sent, and the label that it is made of."""
    names = {label: label for label in labels}
    names |= {
        name: rule.sound for name, rule in rules.items() if rule.sound and rule.sound in labels
    }
    return {name: label for name, label in names.items() if not rules.get(name, Rule()).pause}


def strictness_by_label(
    labels: Collection[str], rules: Mapping[str, Rule], usual: float
) -> dict[str, float]:
    own = ((label, rules.get(label, Rule()).strictness) for label in labels)
    return {label: usual if strictness is None else strictness for label, strictness in own}
