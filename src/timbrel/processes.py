"""What worker processes share."""

import multiprocessing
import os
import signal
import sys
import threading
import time


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def become_worker(parent_pid: int) -> None:
    """Leaves Ctrl-C to the parent, and ends this process when that one ends, however it does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with, args=(parent_pid,), daemon=True).start()


def _exit_with(parent_pid: int) -> None:
    if sys.platform == "win32":
        multiprocessing.parent_process().join()
    else:
        while os.getppid() == parent_pid:
            time.sleep(0.2)
    os._exit(1)
