import io
import struct
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from support import require

from timbrel.audio.files import read_audio
from timbrel.audio.stdin import StandardInput
from timbrel.errors import AudioError, TimbrelWarning

NOISE = np.random.default_rng(0).uniform(-0.5, 0.5, (2000, 2))


class Trickle(io.RawIOBase):
    """A pipe that gives a few bytes at a time."""

    def __init__(self, data, size):
        self.data, self.size = io.BytesIO(data), size

    def readable(self):
        return True

    def readinto(self, buffer):
        return self.data.readinto(memoryview(buffer)[: self.size])


def read(data, size=4096, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(Trickle(data, size))))
        with StandardInput(**options) as source:
            return np.concatenate([[], *source.blocks()]), source.rate


def wav(samples=NOISE, subtype="PCM_16", format="WAV"):
    buffer = io.BytesIO()
    soundfile.write(buffer, samples, 16_000, subtype, format=format)
    return buffer.getvalue()


@pytest.mark.parametrize("format", ["WAV", "WAVEX", "RF64"])
@pytest.mark.parametrize(
    "subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW", "ALAW"]
)
def test_a_stream_gives_the_samples_of_the_same_file(tmp_path, subtype, format):
    path = tmp_path / "a.wav"
    path.write_bytes(wav(subtype=subtype, format=format))
    samples, rate = read(path.read_bytes(), size=1001)
    assert rate == 16_000
    np.testing.assert_array_equal(samples, read_audio(path)[0])


@given(size=st.integers(1, 300))
def test_how_the_bytes_arrive_does_not_matter(size):
    data = wav(NOISE[:100], "PCM_24")
    np.testing.assert_array_equal(read(data, size)[0], read(data)[0])


@pytest.mark.parametrize("size", [0, 0x7FFF_0000, 0x7FFF_F000, 0x8000_0000, 0xFFFF_FFFF])
@pytest.mark.filterwarnings("error")
def test_a_placeholder_for_the_length_is_not_believed(size):
    data = wav()
    assert len(read(data[:40] + struct.pack("<I", size) + data[44:])[0]) == len(NOISE)


@pytest.mark.parametrize(
    "command",
    [
        "sox -V1 -t s16 -r 16000 -c 2 - -b 24 -t wav -",
        "ffmpeg -v error -f s16le -ar 16000 -ac 2 -i - -f wav -",
        "ffmpeg -v error -f s16le -ar 16000 -ac 2 -i - -c:a pcm_f32le -f wav -",
    ],
)
@pytest.mark.filterwarnings("error")
def test_streams_from_other_programs(command):
    require(command.split()[0])
    piped = subprocess.run(command.split(), input=wav()[44:], capture_output=True, check=True)
    np.testing.assert_allclose(read(piped.stdout, channel=2)[0], NOISE[:, 1], atol=1e-4)


def test_tags_after_the_audio_are_not_heard():
    assert len(read(wav() + b"LIST\x04\0\0\0INFO")[0]) == len(NOISE)


def test_raw_samples():
    samples, rate = read(struct.pack("<3h", 0, 16_384, -32_768), rate=8000)
    assert (samples.tolist(), rate) == ([0, 0.5, -1], 8000)


def test_a_stream_that_is_cut_short_says_so():
    with pytest.warns(TimbrelWarning, match="cut short"):
        assert len(read(wav()[:445])[0]) == 100


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (b"", {}, "empty"),
        (bytes(100), {}, "give --rate"),
        (wav()[:30], {}, "ended inside"),
        (wav()[:12] + bytes(100), {}, "damaged"),
        (wav()[:22] + b"\0\0" + wav()[24:], {}, "0 channels"),
        (wav(subtype="IMA_ADPCM"), {}, "format 0x11"),
        (wav(np.full(9, np.nan), "FLOAT"), {}, "NaN"),
        (wav(), {"rate": 16_000}, "Leave out --rate"),
        (wav(), {"channel": 3}, "no channel 3"),
        (bytes(100), {"rate": 100}, "100 Hz"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_refused_with_its_cause(data, options, cause):
    with pytest.raises(AudioError, match=cause):
        read(data, **options)
