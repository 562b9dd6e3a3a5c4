"""Lines of results, which in a terminal scroll above a level meter."""

import math
import sys
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from timbrel.audio.health import is_clipped
from timbrel.audio.source import Gap
from timbrel.cli.terminal import console, say
from timbrel.outputs.text import printable

if TYPE_CHECKING:
    from rich.text import Text

FLOOR_DB = -70.0
FALL_DB_PER_S = 40.0  # Slow enough for the eye to catch a single hit.
CLIP_SHOWN_S = 1.0
BAR_WIDTH = 24
REFRESH_HZ = 15


def bar(share: float) -> str:
    filled = round(BAR_WIDTH * min(1.0, max(0.0, share)))
    full, empty = "#." if console(stderr=True).options.ascii_only else "█░"
    return full * filled + empty * (BAR_WIDTH - filled)


class Display:
    """`status` is shown beside the meter, and `details` under it. A pipe gets only the lines."""

    def __init__(self, rate: int) -> None:
        self.is_live = sys.stdout.isatty() and sys.stderr.isatty()
        self.status = ""
        self.details: list[str] = []
        self._rate = rate
        self._peak_db = FLOOR_DB
        self._clipped_s = 0.0
        self._paused = False
        self._live: Any = None

    def __enter__(self) -> Self:
        if self.is_live:
            from rich.live import Live

            self._live = Live(
                console=console(stderr=True),
                get_renderable=self._draw,
                refresh_per_second=REFRESH_HZ,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self.is_live:
            self._live.stop()

    def line(self, text: str, style: str | None = None) -> None:
        if self.is_live:
            self._live.console.print(printable(text), style=style, soft_wrap=True)
        else:
            print(printable(text), flush=True)

    def set_paused(self, paused: bool) -> None:
        if paused != self._paused:
            self._paused = paused
            say("Paused: nothing is sent or pressed." if paused else "Resumed.", style="yellow")

    def hear(self, block: np.ndarray | Gap) -> None:
        if not self.is_live:
            return
        if isinstance(block, Gap):
            self._peak_db = FLOOR_DB
            return
        length_s = len(block) / self._rate
        peak = float(np.abs(block).max(initial=1e-10))
        self._peak_db = max(
            20 * math.log10(peak), self._peak_db - FALL_DB_PER_S * length_s, FLOOR_DB
        )
        self._clipped_s = CLIP_SHOWN_S if is_clipped(block) else self._clipped_s - length_s

    def _draw(self) -> Text:
        from rich.text import Text

        clipping = self._clipped_s > 0
        return Text.assemble(
            "level   ",
            (bar(1 - self._peak_db / FLOOR_DB), "red" if clipping else "green"),
            ("   CLIP  ", "bold red") if clipping else f" {self._peak_db:3.0f} dB  ",
            ("PAUSED  " * self._paused, "bold yellow"),
            (printable(self.status), "bold"),
            *(f"\n{printable(detail)}" for detail in self.details),
            no_wrap=True,
            overflow="ellipsis",
        )
