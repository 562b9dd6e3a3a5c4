"""A camera or a stream as a source, which is connected to again for ever."""

import os
import re
import ssl
import time
import warnings
from collections.abc import Iterator
from itertools import chain
from typing import Self
from urllib.parse import quote, unquote

import av
import numpy as np

from timbrel.audio.ffmpeg import as_floats
from timbrel.audio.mixing import Mixdown
from timbrel.audio.samples import check_finite
from timbrel.audio.source import Gap
from timbrel.errors import AudioError, TimbrelWarning

USERNAME_VARIABLE = "TIMBREL_INPUT_USERNAME"
PASSWORD_VARIABLE = "TIMBREL_INPUT_PASSWORD"
SCHEMES = ("rtsp", "rtsps", "http", "https")
# The stream's own rate is not known until it answers, and may differ the next time.
RATE = 48_000
OPEN_WAIT_S, READ_WAIT_S = 10.0, 5.0
FIRST_RETRY_S, LONGEST_RETRY_S = 0.5, 15.0
OPTIONS = {
    # A playlist must not be able to name this computer's files.
    "protocol_whitelist": "http,https,tcp,tls,udp,rtp,rtsp,rtsps,crypto",
    "rtsp_flags": "prefer_tcp",
    "allowed_media_types": "audio",
    "tls_verify": "1",
    "analyzeduration": "500000",
    "max_size": "4096",
}


def split_url(url: str) -> tuple[str, str]:
    """The URL with any credentials from the environment, and a name for it that holds no secret.

    Cameras also take passwords in the path and the query, so the name has neither.
    """
    scheme, _, rest = url.partition("://")
    if (scheme := scheme.lower()) not in SCHEMES:
        raise AudioError(f"A stream's address starts with one of: {', '.join(SCHEMES)}.")
    credentials, place = "", rest
    # An @ ends the credentials, unless it lies beyond what is plainly a host.
    if "@" in rest and not re.match(r"([\w.-]+|\[[\w:]+\])(:\d+)?/[^@]*[=/][^@]*@", rest):
        credentials, _, place = rest.rpartition("@")
    host = re.match(r"([\w.-]+|\[[\w:]+\])(:\d+)?(?=[/?]|$)", place)
    if not host:
        raise AudioError("A stream's address must look like rtsp://HOST:PORT/PATH.")
    user, _, password = map(unquote, credentials.partition(":"))
    user = user or os.environ.get(USERNAME_VARIABLE, "")
    password = password or os.environ.get(PASSWORD_VARIABLE, "")
    if password and not user:
        raise AudioError(f"A password needs its user: give USER@HOST, or set {USERNAME_VARIABLE}.")
    login = f"{quote(user, safe='')}:{quote(password, safe='')}@" if user else ""
    return f"{scheme}://{login}{place}", f"{scheme}://{host[0]}"


class NetworkStream:
    rate = RATE

    def __init__(self, url: str, channel: int | None = None) -> None:
        self._url, self.name = split_url(url)
        self._channel = channel

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def blocks(self) -> Iterator[np.ndarray | Gap]:
        """Time without a connection passes as gaps."""
        retry_s, told, counted_to = FIRST_RETRY_S, None, time.monotonic()

        def outage() -> Gap:
            nonlocal counted_to
            lost_s, counted_to = time.monotonic() - counted_to, time.monotonic()
            return Gap(round(lost_s * RATE), is_outage=True)

        while True:
            problem, heard = "the stream ended", 0
            try:
                for block in self._connection():
                    if told and not heard:
                        yield outage()
                    heard += len(block)
                    yield block
                    counted_to = time.monotonic()
            except (av.FFmpegError, OSError) as error:
                # The error's own text holds the URL.
                problem = "no answer" if isinstance(error, av.ExitError) else str(error.strerror)
            except AudioError as error:
                problem = str(error).rstrip(".")
            # A server that hangs up at once is not asked again at once.
            if heard > RATE * retry_s:
                retry_s, told = FIRST_RETRY_S, None
            if problem != told:
                message = f"Cannot hear {self.name}: {problem}. It will be retried."
                warnings.warn(message, TimbrelWarning, stacklevel=2)
            told = problem
            yield outage()
            time.sleep(retry_s)
            retry_s = min(2 * retry_s, LONGEST_RETRY_S)
            yield outage()

    def _connection(self) -> Iterator[np.ndarray]:
        authorities = ssl.get_default_verify_paths().cafile
        options = OPTIONS | ({"ca_file": authorities} if authorities else {})
        with av.open(
            self._url, container_options=options, timeout=(OPEN_WAIT_S, READ_WAIT_S)
        ) as stream:
            if not stream.streams.audio:
                raise AudioError("it has no audio track")
            track = stream.streams.audio[0]
            frames = (frame for packet in stream.demux(track) for frame in _decoded(track, packet))
            if first := next(frames, None):
                mixdown = Mixdown(first.layout.nb_channels, self._channel)
                for block in as_floats(chain([first], frames), first.layout, RATE):
                    check_finite(block, RATE)
                    yield mixdown.push(block)


def _decoded(track: av.AudioStream, packet: av.Packet) -> list[av.AudioFrame]:
    """A stream is joined in the middle, and loses a packet now and then."""
    try:
        return track.decode(packet)
    except av.InvalidDataError:
        return []
