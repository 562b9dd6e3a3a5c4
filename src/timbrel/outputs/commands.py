"""Running a program when a sound starts. No shell is involved, and no label is an argument."""

import os
import re
import shutil
import subprocess
import time
import warnings
from collections.abc import Mapping
from contextlib import suppress

from timbrel.errors import DataError, TimbrelWarning
from timbrel.events import Event
from timbrel.outputs.records import event_record
from timbrel.outputs.relay import Output
from timbrel.outputs.rules import Rule

LAST_WAIT_S = 2.0
STANDARD_ERROR = 2


class CommandOutput(Output):
    """Each name has at most one program running: sounds that come meanwhile start no other."""

    name = "Running commands"

    def __init__(self, rules: Mapping[str, Rule]) -> None:
        self._commands = {name: rule.run for name, rule in rules.items() if rule.run}
        if not self._commands:
            raise DataError("No label has a command. Give one a `run` list in the map.")
        for name, (program, *_) in self._commands.items():
            if not shutil.which(program):
                raise DataError(f"In [{name}], there is no program '{program}' that can be run.")
        self._running: dict[str, subprocess.Popen] = {}
        self._troubles: dict[str, str | None] = {}

    def check(self) -> None:
        for name, process in list(self._running.items()):
            if (status := process.poll()) is not None:
                del self._running[name]
                self._report(name, f"failed with status {status}" if status else None)

    def send(self, event: Event) -> None:
        name = event.label
        if event.kind != "start" or name not in self._commands:
            return
        self.check()
        if name in self._running:
            self._report(name, "is still running, so it is not started again")
            return
        usual = {k: v for k, v in os.environ.items() if not re.fullmatch("TIMBREL_.*PASSWORD", k)}
        figures = {
            f"TIMBREL_{key.upper()}": str(value) for key, value in event_record(event).items()
        }
        self._running[name] = subprocess.Popen(
            self._commands[name],
            env=usual | figures,
            stdin=subprocess.DEVNULL,
            stdout=STANDARD_ERROR,
        )

    def close(self) -> None:
        """A program that takes longer is left to finish by itself."""
        deadline = time.monotonic() + LAST_WAIT_S
        for process in self._running.values():
            with suppress(subprocess.TimeoutExpired):
                process.wait(deadline - time.monotonic())
        self.check()

    def _report(self, name: str, trouble: str | None) -> None:
        if trouble and trouble != self._troubles.get(name):
            warnings.warn(f"The command of {name} {trouble}.", TimbrelWarning, stacklevel=2)
        self._troubles[name] = trouble
