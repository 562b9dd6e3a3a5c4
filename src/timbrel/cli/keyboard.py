"""Single key presses from the terminal, without waiting for them or for Enter."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

# Page Down, F2 and the like arrive as a prefix and then ordinary letters, such as Q.
_SPECIAL_KEY = re.compile(r"[\0\xe0].|\x1b(\[[0-?]*[ -/]*[@-~]|O?.)", re.DOTALL)


def plain_keys(typed: str) -> str:
    """With a space for each special key, whose click must still not be saved as a sound."""
    return _SPECIAL_KEY.sub(" ", typed)


@contextmanager
def key_presses() -> Iterator[Callable[[], str] | None]:
    """Gives a function that returns what was typed since its last call. None if no keyboard."""
    if sys.stdin is None or not sys.stdin.isatty():
        yield None
    elif sys.platform == "win32":
        import msvcrt

        def pressed() -> str:
            keys = ""
            while msvcrt.kbhit():
                keys += msvcrt.getch().decode("latin-1")
                keys += msvcrt.getch().decode("latin-1") if keys[-1] == "\0" else ""
            return plain_keys(keys)

        yield pressed
    elif _in_background():
        yield None
    else:
        import select
        import termios
        import tty

        terminal = sys.stdin.fileno()

        def typed() -> str:
            waiting, _, _ = select.select([terminal], [], [], 0)
            return plain_keys(os.read(terminal, 1024).decode("ascii", "ignore")) if waiting else ""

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
