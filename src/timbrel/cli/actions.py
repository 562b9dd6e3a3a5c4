"""The options of `listen` that make sounds do things, and the outputs that they ask for."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from timbrel.cli import options
from timbrel.cli.terminal import say

if TYPE_CHECKING:
    from timbrel.model.model import Model
    from timbrel.outputs.relay import Output
    from timbrel.outputs.rules import Rule

_OPTIONS = (
    click.option("--osc", multiple=True, metavar="HOST:PORT", help="Send OSC messages over UDP."),
    click.option(
        "--osc-axes", is_flag=True, help="Also send a steady stream of bass, treble and attack."
    ),
    click.option(
        "--midi",
        is_flag=False,
        flag_value="",
        metavar="[PORT]",
        help="Play MIDI notes, on a new port named Timbrel or on one chosen by part of its name.",
    ),
    click.option(
        "--mqtt", metavar="URL", help="Publish to a broker, such as mqtt://homeassistant.local."
    ),
    click.option(
        "--tap",
        multiple=True,
        metavar="LABEL=KEY",
        help="Tap a key, a mouse button or the wheel, such as clap=space or snap=scroll_down.",
    ),
    click.option(
        "--hold", multiple=True, metavar="LABEL=KEY", help="Hold one down while the sound lasts."
    ),
    click.option("--keys", is_flag=True, help="Press the keys that the map names."),
    click.option("--run", is_flag=True, help="Run the commands that the map names."),
    options.map_path,
    click.option(
        "--save-events",
        type=click.Path(path_type=Path),
        metavar="DIR",
        help="Keep the audio of each event, in a folder for its label.",
    ),
    click.option(
        "--save-limit",
        type=click.FloatRange(min=0, min_open=True),
        metavar="MB",
        help="Beyond this size, remove the oldest of the saved events.",
    ),
)


def action_options(command: Callable) -> Callable:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


@dataclass(frozen=True)
class Actions:
    osc: tuple[str, ...]
    osc_axes: bool
    midi: str | None
    mqtt: str | None
    tap: tuple[str, ...]
    hold: tuple[str, ...]
    keys: bool
    run: bool
    map_path: Path | None
    save_events: Path | None
    save_limit: float | None

    def __post_init__(self) -> None:
        if self.osc_axes and not self.osc:
            raise click.UsageError("--osc-axes needs --osc HOST:PORT.")
        if self.keys and not (self.map_path or self.tap or self.hold):
            raise click.UsageError("--keys needs --map FILE. Without one, use --tap or --hold.")
        if self.run and not self.map_path:
            raise click.UsageError("--run needs --map FILE.")
        if self.save_limit and not self.save_events:
            raise click.UsageError("--save-limit needs --save-events DIR.")
        for binding in (*self.tap, *self.hold):
            if not all(_split(binding)):
                raise click.UsageError(f"'{binding}' is not LABEL=KEY, such as clap=space.")

    def rules(self, labels: tuple[str, ...]) -> dict[str, Rule]:
        """The map, less its keys unless they were asked for, plus --tap and --hold."""
        from timbrel.outputs.rules import Rule, known_name, read_rules

        rules = read_rules(self.map_path, labels) if self.map_path else {}
        if not self.keys and any(rule.key for rule in rules.values()):
            say("The keys in the map are not pressed without --keys.")
            rules = {label: replace(rule, key=None) for label, rule in rules.items()}
        if not self.run and any(rule.run for rule in rules.values()):
            say("The commands in the map are not run without --run.")
        for hold, bindings in ((False, self.tap), (True, self.hold)):
            for name, key in map(_split, bindings):
                label = known_name(name, [*labels, *rules.keys() - labels], "label")
                rules[label] = replace(rules.get(label, Rule()), key=key, hold=hold)
        return rules

    def outputs(
        self, model: Model, labels: tuple[str, ...], rules: dict[str, Rule]
    ) -> list[Output]:
        from timbrel.outputs.commands import CommandOutput
        from timbrel.outputs.keys import KeyOutput
        from timbrel.outputs.midi import MidiOutput
        from timbrel.outputs.mqtt import MqttOutput
        from timbrel.outputs.notes import Instrument
        from timbrel.outputs.osc import OscOutput
        from timbrel.outputs.rules import sounds_by_name

        outputs: list[Output] = [OscOutput(address) for address in self.osc]
        if self.midi is not None:
            instrument = Instrument(model.summary.level_db, rules)
            outputs.append(MidiOutput(self.midi, instrument))
            say(f"{outputs[-1].name} (note/channel): {instrument}.")
        if self.mqtt is not None:
            outputs.append(mqtt := MqttOutput(self.mqtt, list(sounds_by_name(labels, rules))))
            say(f"{mqtt.name}, under {mqtt.topics.base}/")
        if self.keys or self.tap or self.hold:
            outputs.append(KeyOutput(rules))
        if self.run:
            outputs.append(CommandOutput(rules))
        return outputs


def _split(binding: str) -> tuple[str, str]:
    """At the last equals sign that is not itself the key."""
    label, _, key = binding[:-1].rpartition("=")
    return label, key + binding[-1:]
