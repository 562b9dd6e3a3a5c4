"""Decoding with FFmpeg, through PyAV: MP3, M4A, video, and WAV with an unfinished header."""

import math
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain, groupby
from pathlib import Path

import av
import numpy as np

from timbrel.errors import AudioError

MAX_CHANNELS = 64  # All that FFmpeg can convert to floats.
SEEK_MARGIN_S = 0.5  # A lossy decoder needs some frames to settle after a jump.
LENGTH_TOLERANCE_S = 0.15  # Encoders' delay and padding make a stated length this inexact.
VIDEO_TOLERANCE_S = 1.0  # The last picture may be shown for a while.
# Timestamps are rounded, and jitter. Less than this is no gap, and more is a clock that was reset.
GAP_S, LONGEST_GAP_S = 0.04, 3600


def as_floats(
    decoded: Iterator[av.AudioFrame], layout: av.AudioLayout, rate: int, block_frames: int = 0
) -> Iterator[np.ndarray]:
    """Float32 blocks of shape (frames, channels)."""
    # Files that were joined end to end can change their rate or channels on the way.
    for _, run in groupby(decoded, lambda f: (f.sample_rate, f.layout.name, f.format.name)):
        converter = av.AudioResampler("flt", layout, rate, block_frames)
        for frame in chain(run, [None]):
            if frame:
                frame.pts = None
            for block in converter.resample(frame):
                yield block.to_ndarray().reshape(-1, layout.nb_channels)


class FFmpegDecoder:
    """One open file. `unfinished` reads a WAV to its last byte, whatever its header says."""

    may_hold_nan = True
    can_seek = True

    def __init__(self, path: str, *, unfinished: bool = False) -> None:
        self.damage = "has an unfinished header" if unfinished else None
        # With no protocol allowed, a playlist in disguise cannot open other files or addresses.
        options = {"protocol_whitelist": "none"} | ({"ignore_length": "1"} if unfinished else {})
        with ExitStack() as stack:
            file = stack.enter_context(Path(path).open("rb"))
            try:
                self._container = stack.enter_context(av.open(file, "r", container_options=options))
            except (av.FFmpegError, OSError) as error:
                raise AudioError(
                    "It is not audio in a known format, or its header is damaged or missing."
                ) from error
            if not self._container.streams.audio:
                raise AudioError("It has no audio track.")
            self._stream = self._container.streams.audio[0]
            if self._stream.codec_context is None:
                raise AudioError("Its encoding or bit depth is not supported.")
            self._reached_s = 0.0
            self._decoded = self._decode()
            # Only a decoded frame tells the true rate: HE-AAC states half of it.
            first = next(self._decoded, None)
            if first is None:
                raise AudioError("It holds no audio samples that can be decoded.")
            self._first = first
            self.rate: int = first.sample_rate
            self.channels: int = first.layout.nb_channels
            if self.channels > MAX_CHANNELS:
                raise AudioError(
                    f"It has {self.channels} channels; in this format the limit is {MAX_CHANNELS}."
                )
            # A player's clock starts with the first picture or sound, whichever is earlier.
            self._origin_s = first.time or 0.0
            if self._container.streams.video and self._container.start_time is not None:
                self._origin_s = min(self._origin_s, self._container.start_time / av.time_base)
            self.length = round(self._stated_seconds() * self.rate)
            self.close = stack.pop_all().close

    def frames(self, start: int, block_frames: int) -> Iterator[np.ndarray]:
        """Float32 blocks of shape (frames, channels), from frame `start` on."""
        try:
            position, decoded = self._seek(start)
            for block in as_floats(
                self._in_time(decoded, position), self._first.layout, self.rate, block_frames
            ):
                if position + len(block) > start:
                    yield block[max(start - position, 0) :]
                position += len(block)
        except av.FFmpegError as error:
            raise AudioError(f"It cannot be decoded: {error.strerror}.") from error
        # A video's sound may end before its pictures do.
        whole_s = (self._container.duration or 0) / av.time_base
        ends_early = (
            len(self._container.streams) > 1 and self._reached_s < whole_s - VIDEO_TOLERANCE_S
        )
        if start < position and (
            ends_early or position < self.length - LENGTH_TOLERANCE_S * self.rate
        ):
            self.damage = "is cut short"

    def _seek(self, start: int) -> tuple[int, Iterator[av.AudioFrame]]:
        """Frames from at or before `start`, and the position of the first."""
        seconds = start / self.rate - SEEK_MARGIN_S
        tick, origin = self._stream.time_base, self._origin_s
        if seconds <= SEEK_MARGIN_S or tick is None or self._first.time is None:
            return 0, chain([self._first], self._decoded)
        self._container.seek(int((origin + seconds) / tick), stream=self._stream)
        decoded = self._decode()
        first = next(decoded, None)
        if first is None or first.time is None:
            return start, iter(())
        return min(round((first.time - origin) * self.rate), start), chain([first], decoded)

    def _in_time(self, decoded: Iterator[av.AudioFrame], position: int) -> Iterator[av.AudioFrame]:
        """With silence wherever the timestamps say that sound is missing."""
        next_s = self._origin_s + position / self.rate
        longest_s = min((self._container.duration or 0) / av.time_base or math.inf, LONGEST_GAP_S)
        tolerance_s = 0.002 if self._container.streams.video else GAP_S
        for frame in decoded:
            late_s = 0 if frame.time is None else frame.time - next_s
            if tolerance_s < late_s <= longest_s:
                yield from self._silence(round(late_s * self.rate))
            # A clock that leaps backwards, or beyond the end, is that of another recording.
            next_s += frame.samples / frame.sample_rate + late_s * (abs(late_s) > tolerance_s)
            tolerance_s = GAP_S
            yield frame

    def _silence(self, count: int) -> Iterator[av.AudioFrame]:
        for done in range(0, count, self.rate):
            zeros = np.zeros((1, self.channels * min(count - done, self.rate)), np.float32)
            frame = av.AudioFrame.from_ndarray(zeros, "flt", self._first.layout.name)
            frame.sample_rate = self.rate
            yield frame

    def _decode(self) -> Iterator[av.AudioFrame]:
        try:
            for packet in self._container.demux():
                if packet.pts is not None and packet.time_base:
                    end_s = float((packet.pts + (packet.duration or 0)) * packet.time_base)
                    self._reached_s = max(self._reached_s, end_s)
                if packet.stream is not self._stream:
                    continue
                try:
                    yield from self._stream.decode(packet)
                except av.FFmpegError:
                    self.damage = self.damage or "is damaged or cut short"
        except av.FFmpegError, IndexError:  # PyAV's, for a stream that turns up on the way.
            self.damage = self.damage or "is cut short"

    def _stated_seconds(self) -> float:
        """The length that the header promises, or 0 where FFmpeg only estimates one."""
        name, stream = self._container.format.name, self._stream
        if name in ("aac", "amr", "ac3", "mpeg") or (name == "mp3" and not stream.start_time):
            return 0.0
        if stream.duration and stream.time_base:
            return float(stream.duration * stream.time_base)
        alone = len(self._container.streams) == 1
        return (self._container.duration or 0) / av.time_base if alone else 0.0
