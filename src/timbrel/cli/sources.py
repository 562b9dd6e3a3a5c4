"""The options that choose where live audio comes from, and opening that source."""

import os
import stat
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from timbrel.cli import options
from timbrel.cli.terminal import say

if TYPE_CHECKING:
    from timbrel.audio.source import Source


def source_options(command: Callable) -> Callable:
    from_file = click.option(
        "--input",
        "input_path",
        metavar="FILE_OR_URL",
        help="Instead of the microphone: a file, an RTSP or HTTP stream, or - for piped WAV.",
    )
    raw_rate = click.option(
        "--rate",
        type=int,
        metavar="HZ",
        help="With --input -: the stream is raw mono 16-bit little-endian samples at this rate.",
    )
    return options.device(options.channel(from_file(raw_rate(command))))


def check_source(input_path: str | None, rate: int | None, device: str | None) -> None:
    if rate is not None and input_path != "-":
        raise click.UsageError("--rate describes raw samples on standard input: add --input -.")
    if device is not None and input_path is not None:
        raise click.UsageError("Give --device or --input, not both.")


def find_source(
    input_path: str | None, rate: int | None, device: str | None, channel: int | None
) -> Source:
    """The source, with its sample rate known. A microphone is not yet open."""
    from timbrel.audio.opening import open_source
    from timbrel.audio.stalls import Watched
    from timbrel.audio.stdin import StandardInput

    if input_path != "-":
        return open_source(input_path, device=device, channel=channel)
    pipe = StandardInput(rate, channel)
    is_file = stat.S_ISREG(os.fstat(sys.stdin.fileno()).st_mode)
    return pipe if is_file else Watched(pipe, "standard input")


def announce(source: Source, doing: str) -> None:
    """Says which microphone has been opened."""
    from timbrel.audio.microphone import Microphone

    if isinstance(source, Microphone):
        say(f"{doing} '{source.name}' at {source.rate} Hz. Ctrl-C stops.")
