"""`timbrel listen`."""

import json
from collections import deque
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from timbrel.cli import options
from timbrel.cli.actions import Actions, action_options
from timbrel.cli.sources import announce, check_source, find_source, source_options
from timbrel.cli.stopping import Stopping
from timbrel.events import UNKNOWN, Event

if TYPE_CHECKING:
    from timbrel.cli.display import Display

LATEST_LABELS = 5


@click.command()
@options.model_argument
@source_options
@click.option(
    "--format",
    type=click.Choice(["table", "jsonl"]),
    default="table",
    show_default=True,
    help="jsonl is for programs.",
)
@options.unknown
@options.strictness
@options.min_level
@options.latency
@action_options
def command(
    model_path: Path,
    device: str | None,
    channel: int | None,
    input_path: str | None,
    rate: int | None,
    format: str,
    unknown: bool,
    strictness: float,
    min_level: float | None,
    latency: float | None,
    **wanted: Any,
) -> None:
    """Name sounds as they happen.

    Prints a line when a sound is recognised and another when it ends. Ctrl-C stops.

    \b
    Examples:
      timbrel listen kit.timbrel
      timbrel listen kit.timbrel --device usb --format jsonl
      timbrel listen kit.timbrel --midi --osc 127.0.0.1:9000
      timbrel listen kit.timbrel --tap clap=space --hold whistle=mouse_left
      timbrel listen home.timbrel --input rtsp://camera.local/live --mqtt homeassistant.local
      ffmpeg -i talk.mp4 -f wav - | timbrel listen kit.timbrel --input -
    """
    check_source(input_path, rate, device)
    actions = Actions(**wanted)
    with Stopping() as stopping:
        from timbrel.cli.display import Display
        from timbrel.model.file import load
        from timbrel.outputs.dispatch import Dispatcher
        from timbrel.outputs.patterns import Patterns
        from timbrel.outputs.rules import strictness_by_label
        from timbrel.outputs.saved_events import EventSaver

        model = load(model_path)
        labels = (*model.labels, UNKNOWN) if unknown else model.labels
        rules = actions.rules((*model.labels, UNKNOWN))
        outputs = actions.outputs(model, labels, rules)
        source = find_source(input_path, rate, device, channel)
        blocks, listener = model.ready_for(
            source,
            unknown=unknown,
            strictness=strictness_by_label(model.labels, rules, strictness),
            min_level=min_level,
            latency=latency,
        )
        folder = actions.save_events
        dispatcher = Dispatcher(
            *(source.rate, outputs, Patterns(rules, model.end_lags_s)),
            osc_axes=actions.osc_axes,
            saver=EventSaver(folder, source.rate, actions.save_limit) if folder else None,
        )

        def report(events: list[Event]) -> None:
            pauses = []
            for event in events:
                dispatcher.send(event)
                pauses.append(dispatcher.paused)
            for event, paused in zip(events, pauses, strict=True):
                printer.show(event)
                display.set_paused(paused)

        with dispatcher, Display(source.rate) as display, source:
            announce(source, "Listening to")
            printer = EventPrinter(display, format, labels)
            try:
                for block in stopping.until_stopped(blocks):
                    report(listener.hear(block))
                    dispatcher.hear(block)
                    display.hear(block)
                    display.set_paused(dispatcher.paused)
            finally:
                report(listener.close())


class EventPrinter:
    """Prints each event, and keeps the latest labels beside the meter."""

    def __init__(self, display: Display, format: str, labels: tuple[str, ...]) -> None:
        from timbrel.outputs.records import event_record

        self._record = event_record if format == "jsonl" else None
        self._display = display
        self._width = max(map(len, (*labels, "label")))
        self._latest: deque[str] = deque(maxlen=LATEST_LABELS)
        if format == "table":
            self._row("time", "event", "label", "confidence     level     delay    length")

    def show(self, event: Event) -> None:
        if event.end is None:
            self._latest.appendleft(event.label)
            self._display.status = "  ".join(self._latest)
        if self._record:
            self._display.line(json.dumps(self._record(event)))
        elif event.end is None:
            delay_ms = (event.decided - event.start) * 1000
            facts = f"{event.confidence:10.2f} {event.level_db:6.1f} dB {delay_ms:6.0f} ms"
            self._row(f"{event.start:.3f}", "start", event.label, facts, "bold")
        else:
            length = f"{event.end - event.start:38.3f} s"
            self._row(f"{event.end:.3f}", "end", event.label, length, "dim")

    def _row(self, time: str, kind: str, label: str, rest: str, style: str | None = None) -> None:
        self._display.line(f"{time:>9}  {kind:5}  {label:{self._width}}  {rest}", style)
