import subprocess
import sys

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from support import NO_SUCH_FILE, limited_to, posix_only, require

from timbrel.audio import files
from timbrel.audio.files import AudioFile, read_audio, reporting_progress, write_new_wav
from timbrel.audio.mixing import Mixdown
from timbrel.audio.samples import as_float, checked_mono
from timbrel.errors import AudioError, TimbrelWarning

pytestmark = pytest.mark.filterwarnings("error::timbrel.errors.TimbrelWarning")

RATE = 48_000
TIME = np.arange(4 * RATE) / RATE
SWEEP = (0.5 * np.sin(2 * np.pi * (200 + 150 * TIME) * TIME)).astype(np.float32)


def error_db(samples, reference=SWEEP):
    count = min(len(samples), len(reference))
    difference = samples[:count] - reference[:count]
    return 10 * np.log10(np.mean(difference**2) / np.mean(reference**2) + 1e-20)


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(files, "BLOCK_FRAMES", 10_007)


@pytest.fixture
def wav(tmp_path):
    soundfile.write(tmp_path / "clean.wav", SWEEP, RATE)
    return tmp_path / "clean.wav"


def convert(wav, name, *options):
    require("ffmpeg")
    subprocess.run(["ffmpeg", "-v", "error", "-i", wav, *options, wav.with_name(name)], check=True)
    return wav.with_name(name)


@pytest.mark.parametrize(
    "kind",
    [
        *(f"WAV {bits}" for bits in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")),
        *(f"WAV {codec}" for codec in ("ULAW", "ALAW", "IMA_ADPCM", "MS_ADPCM")),
        *("WAVEX PCM_24", "RF64 PCM_16", "W64 PCM_16", "AIFF PCM_24", "CAF PCM_16"),
        *("FLAC PCM_16", "OGG VORBIS", "OGG OPUS", "MP3 MPEG_LAYER_III"),
    ],
)
def test_formats_are_read_whole_and_in_part_under_any_name(tmp_path, kind):
    container, subtype = kind.split()
    path = tmp_path / "sound.RAW"
    soundfile.write(path, SWEEP, RATE, subtype, format=container)
    samples, rate = read_audio(path)
    assert (rate, samples.dtype) == (RATE, np.float32)
    assert 0 <= len(samples) - len(SWEEP) < 4096
    assert error_db(samples) < -25
    np.testing.assert_allclose(read_audio(path, 2.5, 3)[0], samples[120_000:144_000], atol=0.02)
    assert len(read_audio(path, 9, 10)[0]) == 0


@pytest.mark.parametrize("command", ["a.mp3 -b:a 128k", "a.mp3 -q:a 2", "a.m4a", "a.m4a -c:a alac"])
def test_what_phones_and_encoders_write(wav, command):
    path = convert(wav, *command.split())
    samples, _ = read_audio(path)
    assert 0 <= len(samples) - len(SWEEP) < 2048
    assert error_db(samples) < -20
    assert error_db(read_audio(path, 2.5, 3)[0], SWEEP[120_000:144_000]) < -20


def test_variable_rate_mp3_without_its_length_is_not_cut(tmp_path):
    loud_then_silent = np.random.default_rng(0).normal(0, 0.2, len(TIME)) * (TIME < 1)
    soundfile.write(tmp_path / "a.wav", loud_then_silent, RATE)
    path = convert(tmp_path / "a.wav", "a.mp3", "-q:a", "0", "-write_xing", "0")
    assert len(read_audio(path)[0]) >= len(TIME)


def test_joined_ogg_files_are_read_to_the_end(wav):
    parts = [convert(wav, name).read_bytes() for name in ("a.ogg", "b.ogg")]
    wav.write_bytes(b"".join(parts))
    assert len(read_audio(wav)[0]) == pytest.approx(2 * len(SWEEP), abs=2048)


def test_floats_above_one_are_kept_through_saving_and_reading(tmp_path):
    paths = [write_new_wav(tmp_path / "new", "a", gain * SWEEP, RATE) for gain in (8, 1)]
    assert [path.name for path in paths] == ["a.wav", "a-2.wav"]
    assert np.array_equal(read_audio(paths[0])[0], 8 * SWEEP)


@pytest.mark.parametrize(("riff_size", "data_size"), [(0, 0), (36, 0), (20_036, 20_000)])
def test_wav_whose_recorder_died(wav, riff_size, data_size):
    content = bytearray(wav.read_bytes())
    content[4:8], content[40:44] = riff_size.to_bytes(4, "little"), data_size.to_bytes(4, "little")
    wav.write_bytes(content)
    with pytest.warns(TimbrelWarning, match="unfinished header"):
        samples, _ = read_audio(wav)
    assert len(samples) == len(SWEEP)
    assert error_db(samples) < -70


def test_a_tag_after_a_wav_is_not_heard(wav):
    wav.write_bytes(wav.read_bytes() + b"ID3\x03" + bytes(range(256)) * 100)
    assert len(read_audio(wav)[0]) == len(SWEEP)


@pytest.mark.parametrize(
    "command",
    [
        *("a.wav", "a.aiff", "a.flac", "a.ogg", "a.opus", "a.mp3", "a.caf"),
        *("a.wav -rf64 always", "a.m4a -movflags +faststart"),
    ],
)
def test_a_truncated_file_is_read_as_far_as_it_goes(wav, command):
    path = convert(wav, *command.split())
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.warns(TimbrelWarning, match="cut short"):
        samples, _ = read_audio(path)
    assert 1.9 * RATE < len(samples) < 3.3 * RATE
    assert error_db(samples[: -RATE // 10]) < -20


@pytest.mark.parametrize(("value", "name"), [(np.nan, "NaN"), (-np.inf, "infinite")])
def test_bad_samples_are_named_with_their_time(wav, value, name):
    soundfile.write(wav, np.where(TIME == 1.5, value, SWEEP), RATE, "FLOAT")
    with pytest.raises(AudioError, match=rf"clean\.wav.*{name} samples.*1\.500 s"):
        read_audio(wav)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, NO_SUCH_FILE),
        (b"", "empty"),
        (b"some notes\n" * 50, "not audio"),
        (files.wav_bytes(np.zeros(0), RATE), "no audio samples"),
        (files.wav_bytes(SWEEP, 4_000), "4000 Hz"),
        (b"ffconcat version 1.0\nfile clean.wav\n", "not audio"),
    ],
    ids=["missing", "empty", "text", "no samples", "low rate", "playlist"],
)
def test_refusals_name_the_file_and_the_cause(wav, content, cause):
    path = wav.with_name("bad.wav")
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(AudioError, match=rf"bad\.wav.*{cause}"):
        read_audio(path)


@posix_only
@pytest.mark.parametrize(
    ("channels", "rate", "cause"),
    [(1000, RATE, "1000 channels"), (60_000, RATE, "Cannot read"), (1, 10**9, "sample rate")],
)
def test_limits_hold_under_a_memory_cap(wav, channels, rate, cause):
    content = bytearray(wav.read_bytes())
    content[22:28] = channels.to_bytes(2, "little") + rate.to_bytes(4, "little")
    content[32:34] = (2 * channels % 65_536).to_bytes(2, "little")
    wav.write_bytes(content)
    script = "import sys; from timbrel.audio.files import read_audio; read_audio(sys.argv[1])"
    done = subprocess.run(
        [sys.executable, "-c", script, wav],
        preexec_fn=limited_to("DATA", 500 << 20),
        env={"OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    assert "AudioError" in done.stderr.splitlines()[-1]
    assert cause in done.stderr.splitlines()[-1]


def test_damaged_files_give_samples_or_an_audio_error(wav, recwarn):
    random = np.random.default_rng(0)
    for container in ("WAV", "FLAC", "OGG", "AIFF", "MP3"):
        path = wav.with_suffix(f".{container}")
        soundfile.write(path, SWEEP[:8000], RATE, format=container)
        clean = np.fromfile(path, np.uint8)
        for _ in range(40):
            damaged = clean.copy()
            damaged[random.integers(random.choice([60, len(clean)]), size=3)] = random.integers(256)
            damaged.tofile(path)
            try:
                assert np.isfinite(read_audio(path)[0]).all()
            except AudioError as error:
                assert path.name in str(error)


@pytest.mark.filterwarnings("ignore::scipy.io.wavfile.WavFileWarning")
def test_other_programs_wav_files(data):
    from scipy.io import wavfile

    refused = {}
    for path in sorted((data / "wavformats").glob("*/*.wav")):
        try:
            with AudioFile(path, channel=1) as file:
                samples = np.concatenate(list(file.blocks()))
        except AudioError as error:
            refused[path.name] = str(error)
            continue
        try:
            expected = wavfile.read(path)[1]
        except ValueError:  # SciPy reads no compressed WAV.
            expected = soundfile.read(path)[0]
        expected = expected.reshape(len(expected), -1)[:, 0]
        if "24bit-4byte" in path.name:
            expected = expected << 8  # SciPy leaves these bits at the low end.
        np.testing.assert_allclose(samples, as_float(expected), atol=1e-6, err_msg=path.name)
    assert len(refused) == 4
    assert all(any(c in m for c in ("padded", "bit depth", "1234 Hz")) for m in refused.values())


@pytest.mark.parametrize(
    "gains", [(1, 1), (1, 0), (0, 1), (1, -1), (0, 0, 1, -1, 0, 1), (1,) + (0,) * 63]
)
def test_dead_and_opposite_channels_leave_the_sound_as_it_is(wav, gains):
    soundfile.write(wav, SWEEP[:30_000, None] * np.array(gains), RATE, "FLOAT")
    assert error_db(read_audio(wav)[0]) < -100


def test_ordinary_stereo_is_averaged_and_a_channel_can_be_picked():
    frames = np.random.default_rng(0).normal(size=(5000, 2)).astype(np.float32)
    assert Mixdown(2).push(frames)[100:] == pytest.approx(frames.mean(axis=1)[100:])
    assert np.array_equal(Mixdown(2, channel=2).push(frames), frames[:, 1])
    with pytest.raises(AudioError, match="no channel 3"):
        Mixdown(2, channel=3)


@given(st.integers(0, 999), st.integers(2, 5), st.lists(st.integers(0, 20_000), max_size=8))
def test_the_mix_does_not_depend_on_the_blocks(seed, channels, cuts):
    random = np.random.default_rng(seed)
    frames = random.normal(size=(20_000, 1)) * random.normal(size=channels)
    frames += random.normal(0, 0.3, frames.shape)
    frames *= np.arange(20_000)[:, None] > random.integers(-5000, 9000, channels)
    mixdown = Mixdown(channels)
    pieces = [mixdown.push(block) for block in np.split(frames, sorted(cuts))]
    assert np.array_equal(np.concatenate(pieces), Mixdown(channels).push(frames))


@pytest.mark.parametrize(
    "array",
    [
        SWEEP.astype(float),
        (SWEEP * 2**15).astype(np.int16),
        (SWEEP * 2**15).astype(int).tolist(),
        (SWEEP * 2**31).astype(np.int32),
        (SWEEP * 128 + 128).astype(np.uint8),
        np.stack([SWEEP, -SWEEP]),
        np.stack([SWEEP, SWEEP], axis=1),
    ],
)
def test_arrays_as_users_have_them(array):
    assert error_db(checked_mono(array, RATE)) < -30


@pytest.mark.parametrize(
    ("array", "rate", "cause"),
    [
        (SWEEP, None, "rate="),
        (SWEEP, 44.1, "44.1 Hz"),
        ([0.0, np.nan], RATE, "NaN"),
        (np.zeros((2, 2, 2)), RATE, "shape"),
        (["a"], RATE, "real numbers"),
    ],
)
def test_bad_arrays(array, rate, cause):
    with pytest.raises(AudioError, match=cause):
        checked_mono(array, rate)


def test_progress_is_reported_only_while_it_is_asked_for(wav):
    reports = []
    with reporting_progress(lambda *report: reports.append(report)):
        read_audio(wav)
    read_audio(wav, end=1)
    assert (reports[0], reports[-1]) == ((10_007, len(SWEEP)), (len(SWEEP), len(SWEEP)))
