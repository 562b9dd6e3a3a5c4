"""Single key presses from the terminal, without waiting for them or for Enter."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress


@contextmanager
def key_presses() -> Iterator[Callable[[], str] | None]:
    """Gives a function that returns what was typed since its last call. None if no keyboard."""
    if sys.stdin is None or not sys.stdin.isatty():
        yield None
    elif sys.platform == "win32":
        import msvcrt

        yield lambda: msvcrt.getwch() if msvcrt.kbhit() else ""
    elif _in_background():
        yield None
    else:
        import select
        import termios
        import tty

        terminal = sys.stdin.fileno()

        def typed() -> str:
            waiting, _, _ = select.select([terminal], [], [], 0)
            return os.read(terminal, 64).decode(errors="ignore") if waiting else ""

        usual = termios.tcgetattr(terminal)
        tty.setcbreak(terminal)
        try:
            yield typed
        finally:
            with suppress(termios.error):  # The terminal's window may have been closed.
                termios.tcsetattr(terminal, termios.TCSAFLUSH, usual)


def _in_background() -> bool:
    """A background job that touched the terminal would be suspended."""
    try:
        return os.tcgetpgrp(sys.stdin.fileno()) != os.getpgrp()
    except OSError:
        return False
