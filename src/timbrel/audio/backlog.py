"""The audio that the device has delivered and the analysis has not yet taken."""

import math
import threading
import time
from collections import deque

import numpy as np

from timbrel.audio.source import Gap

BLOCK_SAMPLES = 128  # Under 3 ms at 48 kHz. Left to choose, PortAudio may deliver single samples.
LONGEST_S = 1.0  # Rides out a busy moment; older audio is dropped, so delay stays bounded.
CLOCK_CHECK_S, LEAST_LOSS_S = 0.5, 0.02


class Backlog:
    """A bounded queue of blocks that knows where each belongs in time.

    `by_clock` is for a device that does not say when it has lost audio.
    """

    def __init__(self, rate: int, *, by_clock: bool = False) -> None:
        self._by_clock = by_clock
        self._lags: list[float] = []
        self._usual_lag = math.inf
        self._rate = rate
        self._blocks: deque[tuple[int, np.ndarray]] = deque(
            maxlen=round(LONGEST_S * rate / BLOCK_SAMPLES)
        )
        self._lock = threading.Lock()
        # Held while no block waits. It wakes the reader for every block, cheaper than a Condition.
        self._nothing_new = threading.Lock()
        self._nothing_new.acquire()
        self._delivered = 0
        self._delivered_at = time.monotonic()
        self._taken = 0

    def put(self, samples: np.ndarray, *, after_loss: bool = False) -> None:
        """Adds a block. `after_loss` says that the device missed audio just before it."""
        with self._lock:
            if self._by_clock:
                self._check_clock(len(samples))
            if after_loss:
                self._catch_up(len(samples))
                self._delivered += 1  # However short, a loss is a break in the waveform.
            self._blocks.append((self._delivered, samples))
            self._delivered += len(samples)
            self._delivered_at = time.monotonic()
            if self._nothing_new.locked():
                self._nothing_new.release()

    def pass_time(self) -> None:
        """Counts the time since the last block as lost."""
        with self._lock:
            self._catch_up(0)

    def take(self, wait_s: float) -> list[np.ndarray | Gap]:
        """All that is waiting, joined into as few blocks as its gaps allow."""
        self._nothing_new.acquire(timeout=wait_s)
        with self._lock:
            self._nothing_new.acquire(blocking=False)
            waiting, delivered = list(self._blocks), self._delivered
            self._blocks.clear()
        runs: list[list[np.ndarray] | Gap] = []
        for position, samples in waiting:
            if position > self._taken:
                runs.append(Gap(position - self._taken))
            if runs and isinstance(runs[-1], list):
                runs[-1].append(samples)
            else:
                runs.append([samples])
            self._taken = position + len(samples)
        if delivered > self._taken:
            runs.append(Gap(delivered - self._taken))
            self._taken = delivered
        return [run if isinstance(run, Gap) else np.concatenate(run) for run in runs]

    def _check_clock(self, arriving: int) -> None:
        """Late blocks come in a burst that catches up. After a loss, even the promptest lags."""
        self._lags.append(time.monotonic() - (self._delivered + arriving) / self._rate)
        if len(self._lags) * arriving >= CLOCK_CHECK_S * self._rate:
            lag, self._lags = min(self._lags), []
            if (lost_s := lag - self._usual_lag) > LEAST_LOSS_S:
                self._delivered += round(lost_s * self._rate)
            else:
                self._usual_lag = lag  # The two clocks drift apart.

    def _catch_up(self, arriving: int) -> None:
        # PortAudio does not say how much it lost, and its time stamps can step backwards.
        now = time.monotonic()
        self._delivered += max(0, round((now - self._delivered_at) * self._rate) - arriving)
        self._delivered_at = now
        self._lags, self._usual_lag = [], math.inf
