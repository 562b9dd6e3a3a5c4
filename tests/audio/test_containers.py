"""Files whose sound is not simply their samples in a row."""

import struct
import subprocess

import numpy as np
import pytest
import soundfile
import soxr
from support import ROOT, SAMPLES, at_rate, copy_samples, hiss, mix, require, run, talk, write

import timbrel
from timbrel.audio.files import read_audio
from timbrel.audio.folders import find_audio
from timbrel.audio.mixing import Mixdown
from timbrel.errors import DataError, TimbrelWarning

pytestmark = pytest.mark.filterwarnings("error::timbrel.errors.TimbrelWarning")

RATE = 48_000
PLAYED = {1: "clap", 2: "kick", 6: "clap", 7: "hihat"}


@pytest.fixture
def take(tmp_path):
    sounds = {at: at_rate(label, 3, RATE) for at, label in PLAYED.items()}
    return write(tmp_path / "take.wav", mix(hiss(8, RATE), RATE, sounds), RATE)


def ffmpeg(take, command):
    require("ffmpeg")
    subprocess.run(["ffmpeg", "-v", "error", *command.split()], cwd=take.parent, check=True)
    return take.with_name(command.split()[-1])


def times(model, path, **options):
    return [e.start for e in model.listen(path, **options) if e.kind == "start"]


@pytest.mark.parametrize(
    ("command", "late_s"),
    [
        ("-f lavfi -i color=s=16x16:d=11 -itsoffset 3 -i take.wav late.mp4", 3),
        ("-f lavfi -i color=s=16x16:d=11 -itsoffset 3 -i take.wav -c:a flac late.mkv", 3),
        ("-i take.wav -af aselect='not(between(t,3,5))' -c:a flac gap.mkv", 0),
        ("-f lavfi -i color=s=16x16:d=14 -i take.wav long-picture.mkv", 0),
    ],
)
def test_times_are_those_that_a_player_shows(model, take, command, late_s):
    path = ffmpeg(take, command)
    assert times(model, path) == pytest.approx(np.add(times(model, take), late_s), abs=0.01)
    part, whole = read_audio(path, 4.5, 7.5)[0], read_audio(path)[0][216_000:360_000]
    assert abs(part).argmax() == pytest.approx(abs(whole).argmax(), abs=RATE / 500)


def test_a_video_that_is_cut_short_is_named(model, take):
    path = ffmpeg(take, "-f lavfi -i color=s=16x16:d=8 -i take.wav -c:a pcm_s16le cut.mkv")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.warns(TimbrelWarning, match="cut.mkv is cut short"):
        assert len(times(model, path)) == 2


def test_searches_take_every_video_and_no_typescript(take):
    names = ["a.flv", "a.mpg", "a.mts", "a.ts", "a.wmv"]
    for name in names:
        path = ffmpeg(take, f"-f lavfi -i color=s=16x16:d=8 -i take.wav -ar 44100 {name}")
        assert len(read_audio(path)[0]) == pytest.approx(8 * 44_100, rel=0.02)
    take.with_name("code.ts").write_text("Gallery.show();\n" * 50)
    assert [path.name for path in find_audio([take.parent])] == [*names, "take.wav"]


@pytest.mark.parametrize(
    "shared", [0.02, 0.02 * np.sin(np.arange(8 * RATE) * 2 * np.pi * 50 / RATE)]
)
def test_opposite_channels_do_not_cancel_for_sharing_an_offset_or_a_hum(take, shared):
    samples = read_audio(take)[0]
    mixed = Mixdown(2).push(np.column_stack((samples + shared, shared - samples)))
    np.testing.assert_allclose(mixed[2 * RATE :], samples[2 * RATE :], atol=1e-6)


def test_one_channel_can_be_chosen_wherever_files_are_read(model, model_path, tmp_path):
    for label, other in ("clap", "kick"), ("kick", "clap"):
        for number in range(5):
            sounds = (
                np.pad(at_rate(one, number, RATE), (0, RATE))[:RATE] for one in (other, label)
            )
            write(tmp_path / "in" / label / f"{number}.wav", np.column_stack([*sounds]), RATE)
    folder, path = tmp_path / "in", tmp_path / "in/kick/0.wav"
    for options in ([], ["--events"]):
        assert run("tag", model_path, path, "--channel", 2, *options).stdout.split()[8] == "kick"
    assert timbrel.measure(path, channel=2)["bass"] > 0.5 > timbrel.measure(path, channel=1)["bass"]
    assert timbrel.evaluate(folder, model=model, channel=2).accuracy == 1
    second = timbrel.train(folder, channel=2)
    assert second.classify(SAMPLES / "kick/kick_09.wav").nearest == "kick"
    assert {event.label for event in second.listen(path, channel=2)} == {"kick"}
    for command in (["features"], ["plot", "-o", tmp_path / "a.png"], ["evaluate"]):
        assert "no channel 3" in run(*command, folder, "--channel", 3).stderr


def test_24_bits_at_the_low_end_of_32_are_read_from_a_file_and_a_pipe(model_path, take):
    words = (soundfile.read(take, dtype="int16")[0].astype("<i4") << 8).tobytes()
    description = struct.pack("<4sIHHIIHH", b"fmt ", 16, 1, 1, RATE, 4 * RATE, 4, 24)
    body = b"WAVE" + description + b"data" + struct.pack("<I", len(words)) + words
    padded = take.with_name("padded.wav")
    padded.write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)
    assert np.array_equal(read_audio(padded, 1, 7)[0], read_audio(take, 1, 7)[0])
    with padded.open("rb") as pipe:
        piped = run("listen", model_path, "--input", "-", stdin=pipe)
    assert piped.stdout == run("listen", model_path, "--input", take).stdout


def test_ultrasound_is_named_as_the_cause(model, tmp_path):
    time = np.arange(64_000) / 256_000
    for hz in (25_000, 50_000):
        call = 0.5 * np.sin(2 * np.pi * hz * time) * np.hanning(len(time)) + hiss(0.25, 256_000)
        path = write(tmp_path / str(hz) / "bat.wav", call, 256_000)
    with pytest.raises(DataError, match=r"bat\.wav lies above 16 kHz"):
        timbrel.train(tmp_path)
    with pytest.warns(TimbrelWarning, match=r"bat\.wav lies above"):
        model.classify(path)
    with pytest.warns(TimbrelWarning, match=r"bat\.wav lies above"):
        times(model, path)


def test_telephone_audio_is_told_by_its_content_and_dull_sounds_are_not(model, tmp_path):
    speech = talk("Hello, who is speaking please?", 8000)
    path = write(tmp_path / "call.wav", soxr.resample(speech, 8000, 44_100), 44_100)
    with pytest.warns(TimbrelWarning, match=r"call\.wav holds nothing above 4 kHz"):
        model.classify(path)
    assert all(model.classify(path).nearest for path in SAMPLES.glob("*/*.wav"))


def test_a_long_file_gets_the_label_of_most_of_its_sound_however_faint(model_path, tmp_path):
    for seed in range(5):
        write(tmp_path / "in/rain" / f"{seed}.wav", hiss(4, RATE, 0.01, seed), RATE)
    model = timbrel.train(copy_samples(tmp_path / "in", clap=5))
    clap = at_rate("clap", 7, RATE)
    shower = mix(hiss(60, RATE, 0.002, 9), RATE, {30: clap / abs(clap).max()})
    assert model.classify(shower, RATE).label == "rain"
    done = run("tag", model_path, ROOT / "src/timbrel/demo/performance.flac")
    assert "unknown" in done.stdout and "Add --events" in done.stderr
