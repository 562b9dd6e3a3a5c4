"""Handing a stream's events and audio to all the outputs that were asked for."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np

from timbrel.audio.source import Gap
from timbrel.events import Event
from timbrel.features.meter import Meter
from timbrel.outputs.osc import OscOutput
from timbrel.outputs.relay import Output, Relay
from timbrel.outputs.rules import Gate, Rule
from timbrel.outputs.saved_events import EventSaver


class Dispatcher:
    """Nothing here waits for a receiver. Leaving the `with` block releases all notes and keys."""

    def __init__(
        self,
        rate: int,
        outputs: Sequence[Output],
        rules: Mapping[str, Rule],
        *,
        osc_axes: bool = False,
        save_to: Path | None = None,
    ) -> None:
        self._gate = Gate(rules)
        self._relays = {output: Relay(output) for output in outputs}
        self._meter = Meter(rate) if osc_axes else None
        self._saver = EventSaver(save_to, rate) if save_to else None
        self._running = ExitStack()

    def __enter__(self) -> Self:
        if self._saver:
            self._running.enter_context(self._saver)
        for relay in self._relays.values():
            self._running.enter_context(relay)
        return self

    def __exit__(self, *_: object) -> None:
        # All are told first, so that no key stays down while a dead receiver is waited for.
        for relay in self._relays.values():
            relay.finish()
        self._running.close()

    def send(self, event: Event) -> None:
        if self._gate.admits(event):
            for relay in self._relays.values():
                relay.send(event)
        if self._saver:
            self._saver.send(event)

    def hear(self, block: np.ndarray | Gap) -> None:
        """Takes a block, after the events that it caused."""
        if self._saver:
            self._saver.hear(block)
        if self._meter and not isinstance(block, Gap):
            for now in self._meter.push(block):
                axes = (now.bass, now.treble, now.attack, now.level_db)
                for output, relay in self._relays.items():
                    if isinstance(output, OscOutput):
                        relay.do(partial(output.send_axes, *axes))
