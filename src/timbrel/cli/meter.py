"""`timbrel features --live`: bass, treble and attack from the microphone, with no model."""

import json

from timbrel.cli.sources import announce
from timbrel.cli.stopping import Stopping

AXES = ("bass", "treble", "attack")
COLUMNS = ("time", *AXES, "level_db")


def show_live_axes(device: str | None, channel: int | None, format: str) -> None:
    """Bars in a terminal. Otherwise, or as csv or jsonl, a line for each reading."""
    with Stopping() as stopping:
        from timbrel.audio.microphone import Microphone
        from timbrel.audio.source import Gap
        from timbrel.cli.display import Display, bar
        from timbrel.features.meter import Meter

        microphone = Microphone(device, channel)
        meter = Meter(microphone.rate)
        lost_s = 0.0
        with Display(microphone.rate) as display, microphone:
            announce(microphone, "Listening to")
            as_bars = display.is_live and format == "table"
            if format != "jsonl" and not as_bars:
                display.line(_joined(list(COLUMNS), format))
            for block in stopping.until_stopped(microphone.blocks()):
                display.hear(block)
                if isinstance(block, Gap):
                    lost_s += block.samples / microphone.rate
                    continue
                for reading in meter.push(block):
                    values = {name: float(getattr(reading, name)) for name in COLUMNS}
                    values["time"] += lost_s
                    if as_bars:
                        display.details = [
                            f"{axis:8}{bar(values[axis])} {values[axis]:.2f}" for axis in AXES
                        ]
                    elif format == "jsonl":
                        display.line(json.dumps({name: round(values[name], 3) for name in values}))
                    else:
                        display.line(_joined([f"{value:.3f}" for value in values.values()], format))


def _joined(cells: list[str], format: str) -> str:
    return ",".join(cells) if format == "csv" else "".join(f"{cell:>10}" for cell in cells)
