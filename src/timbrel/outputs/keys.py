"""Keys, mouse buttons and the wheel: a tap at a sound's start, or held for as long as it lasts."""

import re
import sys
from collections import Counter
from collections.abc import Mapping
from typing import Any

from timbrel.errors import DataError, OutputError, import_extra
from timbrel.events import Event
from timbrel.outputs.relay import Output
from timbrel.outputs.rules import Rule, known_name

BUTTONS = ("left", "middle", "right")
SCROLLS = {"up": (0, 1), "down": (0, -1), "left": (-1, 0), "right": (1, 0)}

Control = tuple[Any, Any]  # A pynput controller, and one of its keys or buttons.


class Wheel:
    """Turns by a notch when it is pressed."""

    def __init__(self, mouse: Any) -> None:
        self._mouse = mouse

    def press(self, steps: tuple[int, int]) -> None:
        self._mouse.scroll(*steps)

    def release(self, steps: tuple[int, int]) -> None:
        pass


class KeyOutput(Output):
    name = "Pressing keys"

    def __init__(self, rules: Mapping[str, Rule]) -> None:
        try:
            pynput = import_extra("pynput", "keys")
        except ImportError as error:
            raise OutputError(
                "Keys need a desktop session, and none could be reached. On Linux that means X11,"
                " with DISPLAY set."
            ) from error
        if sys.platform == "darwin" and not import_extra("HIServices", "keys").AXIsProcessTrusted():
            raise OutputError(
                "macOS would ignore the keys. Allow your terminal under System Settings >"
                " Privacy & Security > Accessibility, and then start it again."
            )
        self._keyboard = pynput.keyboard.Controller()
        mouse = pynput.mouse.Controller()
        self._named: dict[str, Control] = {
            **{
                name: (self._keyboard, key) for name, key in pynput.keyboard.Key.__members__.items()
            },
            **{f"mouse_{name}": (mouse, pynput.mouse.Button[name]) for name in BUTTONS},
            **{f"scroll_{name}": (Wheel(mouse), steps) for name, steps in SCROLLS.items()},
        }
        self._rules = rules
        self._chords = {label: self._parse(rule.key) for label, rule in rules.items() if rule.key}
        if not self._chords:
            raise DataError("No label has a key. Set one in the map, or use --tap or --hold.")
        self._held: dict[tuple[str, float], list[Control]] = {}
        # Two sounds can hold the same key, which must stay down until both have ended.
        self._holders: Counter[Control] = Counter()

    def send(self, event: Event) -> None:
        if event.label not in self._chords:
            return
        sound = (event.label, event.start)
        if event.kind == "end":
            self._let_go(sound)
            return
        pressed = self._held.setdefault(sound, [])
        for control in self._chords[event.label]:
            if not self._holders[control]:
                control[0].press(control[1])
            self._holders[control] += 1
            pressed.append(control)
        if not (self._rules[event.label].hold or self._rules[event.label].toggle):
            self._let_go(sound)

    def release(self) -> None:
        for sound in list(self._held):
            self._let_go(sound)

    def _let_go(self, sound: tuple[str, float]) -> None:
        for control in reversed(self._held.pop(sound, [])):
            self._holders[control] -= 1
            if not self._holders[control]:
                control[0].release(control[1])

    def _parse(self, chord: str) -> list[Control]:
        # A plus sign joins two keys, except where it is the key itself, as in "ctrl++".
        names = re.split(r"(?<=[^+])\+(?=.)", chord)
        return [self._control(name.strip() or name) for name in names]

    def _control(self, name: str) -> Control:
        if len(name) == 1:
            return self._keyboard, name
        return self._named[known_name(name.lower(), self._named, "key")]
