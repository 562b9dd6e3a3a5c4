"""The microphone as a source that outlives unplugging, a frozen server and a busy computer."""

import sys
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import Future
from typing import Any, Self

import numpy as np

from timbrel.audio import portaudio
from timbrel.audio.backlog import BLOCK_SAMPLES, Backlog
from timbrel.audio.devices import WASAPI, Device, choose_device, list_devices, query_devices
from timbrel.audio.health import Health
from timbrel.audio.samples import check_rate
from timbrel.audio.source import Gap
from timbrel.errors import DeviceError, InputStateWarning, TimbrelWarning

__all__ = ["Device", "Microphone", "list_devices"]

UNFLAGGED = (WASAPI, "Windows DirectSound")  # These lose audio without saying so.
POLL_S = 0.1
FROZEN_POLLS = 12  # Polls, not seconds: a process that was itself paused must not blame the device.
RETRY_S = 0.5
WAKE_S = 3.0  # How long a reopened device may take to deliver its first block.
SWITCH_INTERVAL_S = 0.0005  # At Python's usual 5 ms, a busy thread makes the callback overflow.


class Microphone:
    """An input device, chosen by number or by part of its name. `channel` counts from 1.

    Making one only finds the device. A `with` block, or `blocks()`, opens it.
    """

    is_live = True

    def __init__(
        self, device: Device | str | int | None = None, channel: int | None = None
    ) -> None:
        self._wanted = device
        self._channel = channel
        try:
            self._device = portaudio.call(self._find)
        except DeviceError:
            # It may have been plugged in since PortAudio last looked.
            portaudio.submit(portaudio.refresh)
            self._device = portaudio.call(self._find)
        if str(device) == str(self._device.number):
            self._wanted = self._device
        self.rate = self._device.rate
        check_rate(self.rate)
        self._health = Health(self.rate)
        self._stream: Any = None
        self._trusted_callback: object = None
        self._is_open = self._stopped = self._interrupted = False

    @property
    def name(self) -> str:
        return self._device.name

    @property
    def is_muted(self) -> bool:
        return self._health.is_muted

    def stop(self) -> None:
        """Ends `blocks()`. Any thread may call it."""
        self._stopped = True

    def __enter__(self) -> Self:
        if not self._is_open:
            self._backlog = Backlog(self.rate, by_clock=self._device.system in UNFLAGGED)
            self._interrupted = False
            try:
                portaudio.call(self._open)
            except DeviceError as error:
                portaudio.submit(self._close)
                raise DeviceError(
                    f"Cannot open the input '{self.name}'. {error} Another program may be"
                    " holding it; `timbrel devices` lists the others."
                ) from error
            self._is_open = True
            self._usual_interval = sys.getswitchinterval()
            sys.setswitchinterval(SWITCH_INTERVAL_S)
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_open:
            self._is_open = False
            sys.setswitchinterval(self._usual_interval)
            portaudio.call_briefly(self._close)
            if self._health.lost_s:
                _warn(f"In all, {self._health.lost_s:.3f} s of audio were lost.")

    def blocks(self) -> Iterator[np.ndarray | Gap]:
        """The audio as it arrives, with a Gap wherever some was lost."""
        with self:
            empty_polls = 0
            while self._is_open and not self._stopped:
                arrived = self._backlog.take(POLL_S)
                yield from self._checked(arrived, explained=False)
                empty_polls = 0 if arrived else empty_polls + 1
                if empty_polls >= FROZEN_POLLS:
                    yield from self._outage()
                    empty_polls = 0

    def _checked(
        self, blocks: list[np.ndarray | Gap], *, explained: bool
    ) -> Iterator[np.ndarray | Gap]:
        for block in blocks:
            if isinstance(block, Gap):
                self._health.lose(block.samples, explained=explained)
                block = Gap(block.samples, is_outage=explained)
            else:
                self._health.hear(block)
            yield block

    def _outage(self) -> Iterator[np.ndarray | Gap]:
        """Gaps that keep time with the clock, until the device delivers again."""
        _warn(
            f"The input '{self.name}' stopped: it is unplugged or frozen. Waiting for it.",
            InputStateWarning,
        )
        # A stream that thaws may deliver stale audio, for time that has been counted as lost.
        self._trusted_callback = None
        self._interrupted = True
        attempt: Future[None] | None = None
        retry_at = time.monotonic() + RETRY_S
        while self._is_open and not self._stopped:
            if attempt is None:
                if time.monotonic() >= retry_at:
                    attempt = portaudio.submit(self._reopen)
            elif attempt.done():
                retry_at = time.monotonic() + (RETRY_S if attempt.exception() else WAKE_S)
                attempt = None
            if self._interrupted:
                self._backlog.pass_time()
            arrived = self._backlog.take(POLL_S)
            is_back = any(isinstance(block, np.ndarray) for block in arrived)
            if is_back:
                _warn(f"The input '{self.name}' is back.", InputStateWarning)
            yield from self._checked(arrived, explained=True)
            if is_back:
                return

    # The methods below run on PortAudio's threads.

    def _find(self) -> Device:
        device = choose_device(query_devices(), self._wanted)
        if self._channel is not None and not 1 <= self._channel <= device.channels:
            raise DeviceError(
                f"The input '{device.name}' has no channel {self._channel}:"
                f" it has {device.channels}."
            )
        return device

    def _open(self) -> None:
        # Asked for one channel, a sound server mixes them all, so a chosen one needs at least two.
        channels = min(max(self._channel, 2), self._device.channels) if self._channel else 1
        column = (self._channel or 1) - 1

        def deliver(frames: np.ndarray, _count: int, _times: Any, status: Any) -> None:
            if self._trusted_callback is not deliver:
                return
            after_loss = self._interrupted or status.input_overflow
            self._interrupted = False
            self._backlog.put(frames[:, column].copy(), after_loss=after_loss)

        self._trusted_callback = deliver
        self._stream = portaudio.start_stream(
            device=self._device.number,
            samplerate=self.rate,
            channels=channels,
            blocksize=BLOCK_SAMPLES,
            callback=deliver,
            extra_settings=self._extra_settings(),
        )

    def _extra_settings(self) -> Any:
        """WASAPI takes only the device's own rate and channels, unless it is told to convert."""
        is_wasapi = self._device.system == WASAPI
        return portaudio.library().WasapiSettings(auto_convert=True) if is_wasapi else None

    def _close(self) -> None:
        stream, self._stream = self._stream, None
        if stream is not None:
            portaudio.close_stream(stream)

    def _reopen(self) -> None:
        # Closing a frozen stream returns when its server does, and is the way to wait for it.
        self._close()
        portaudio.refresh()
        self._device = self._find()
        self._open()


def _warn(message: str, category: type[Warning] = TimbrelWarning) -> None:
    warnings.warn(message, category, stacklevel=2)
