"""Handing a stream's events and audio to all the outputs that were asked for."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import Self

import numpy as np

from timbrel.audio.source import Gap
from timbrel.events import Event
from timbrel.features.meter import Meter
from timbrel.outputs.osc import OscOutput
from timbrel.outputs.patterns import Patterns
from timbrel.outputs.relay import Output, Relay
from timbrel.outputs.saved_events import EventSaver


class Dispatcher:
    """Nothing here waits for a receiver. Leaving the `with` block releases all notes and keys."""

    def __init__(
        self,
        rate: int,
        outputs: Sequence[Output],
        patterns: Patterns,
        *,
        osc_axes: bool = False,
        saver: EventSaver | None = None,
    ) -> None:
        self._rate, self._patterns, self._saver = rate, patterns, saver
        self._relays = {output: Relay(output) for output in outputs}
        self._meter = Meter(rate) if osc_axes else None
        self._samples = 0
        self._is_available = True
        self._running = ExitStack()

    @property
    def paused(self) -> bool:
        return self._patterns.paused

    def __enter__(self) -> Self:
        if self._saver:
            self._running.enter_context(self._saver)
        for relay in self._relays.values():
            self._running.enter_context(relay)
        return self

    def __exit__(self, *_: object) -> None:
        self._pass_on(self._patterns.close())
        # All are told first, so that no key stays down while a dead receiver is waited for.
        for relay in self._relays.values():
            relay.finish()
        self._running.close()

    def send(self, event: Event) -> None:
        self._set_available(self._is_available or event.kind == "start")
        self._pass_on(self._patterns.push(event))
        if self._saver and (event.kind == "end" or not self.paused):
            self._saver.send(event)

    def hear(self, block: np.ndarray | Gap) -> None:
        """Takes a block, after the events that it caused."""
        self._samples += block.samples if isinstance(block, Gap) else len(block)
        self._pass_on(self._patterns.advance(self._samples / self._rate))
        if self._saver:
            self._saver.hear(block)
        if isinstance(block, Gap):
            if block.is_outage:
                self._pass_on(self._patterns.close())
                self._set_available(False)
            return
        self._set_available(True)
        for now in self._meter.push(block) if self._meter else ():
            axes = (now.bass, now.treble, now.attack, now.level_db)
            for output, relay in self._relays.items():
                if isinstance(output, OscOutput) and not self.paused:
                    relay.do(partial(output.send_axes, *axes))

    def _pass_on(self, events: list[Event]) -> None:
        for event in events:
            for relay in self._relays.values():
                relay.send(event)

    def _set_available(self, is_available: bool) -> None:
        if is_available != self._is_available:
            self._is_available = is_available
            for output, relay in self._relays.items():
                relay.do(partial(output.set_available, is_available))
