import csv
import io
import json
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
import soundfile
from support import NO_SUCH_FILE, ROOT, SAMPLES, TIMBREL, limited_to, posix_only, run

import timbrel
from timbrel.audio.annotations import read_labels
from timbrel.audio.files import read_audio

TAKE = ROOT / "src/timbrel/demo/performance.flac"
CLAP, KICK = SAMPLES / "clap/clap_01.wav", SAMPLES / "kick/kick_01.wav"


def records(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


@pytest.fixture(scope="module")
def sounds(model):
    return [event for event in model.listen(TAKE) if event.kind == "end"]


def test_tag_names_each_file_in_order_and_goes_on_after_a_bad_one(model, model_path, tmp_path):
    (tmp_path / "short.wav").write_bytes(CLAP.read_bytes()[:-1000])
    paths = [str(KICK), "missing.wav", "./short.wav"]
    done = run("tag", model_path, *paths, "--format", "jsonl", cwd=tmp_path)
    kick, missing, short = records(done)
    assert done.returncode == 1
    assert [record["path"] for record in records(done)] == paths
    assert list(kick) == ["path", "label", "nearest", "confidence", "bass", "treble", "attack"]
    assert (kick["label"], short["label"]) == ("kick", "clap")
    assert kick["bass"] == pytest.approx(model.classify(KICK).bass, abs=1e-4)
    assert list(missing) == ["path", "error"]
    assert re.search(f"missing.wav: {NO_SUCH_FILE}", done.stderr)
    assert done.stderr.count("short.wav is cut short") == 1


def test_every_way_of_saving_a_sound_gives_its_label(model_path, tmp_path):
    kinds = ["WAV PCM_U8", "WAV ULAW", "WAV MS_ADPCM", "FLAC PCM_24", "OGG VORBIS", "AIFF PCM_16"]
    for clip in (CLAP, KICK):
        samples, rate = read_audio(clip)
        name = tmp_path / clip.parent.name
        for number, kind in enumerate([*kinds, "MP3 MPEG_LAYER_III"]):
            container, subtype = kind.split()
            soundfile.write(f"{name} {number}.WAV", samples, rate, subtype, format=container)
        soundfile.write(f"{name} loud.wav", np.outer(samples, [0, 9, -9]), rate, "FLOAT")
    done = run("tag", model_path, tmp_path, "--format", "csv")
    labels = [row["label"] for row in csv.DictReader(io.StringIO(done.stdout))]
    assert labels == ["clap"] * 8 + ["kick"] * 8


def test_one_wav_is_tagged_without_the_slow_imports(model_path):
    command = [sys.executable, "-X", "importtime", "-m", "timbrel", "tag", model_path, CLAP]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert not imported & {"av", "librosa", "matplotlib", "numba", "rich", "scipy"}
    assert done.stdout.splitlines()[1].split()[-6:-4] == ["clap", "clap"]


def test_events_are_listed_and_cut_out(model_path, sounds, tmp_path):
    done = run("tag", model_path, TAKE, "--events", "--format", "jsonl", "--sort-into", tmp_path)
    found = sorted(records(done), key=lambda record: record["start"])
    assert len(found) == len(sounds) == len(list(tmp_path.glob("*/*"))) > 5
    for record, sound in zip(found, sorted(sounds, key=lambda s: s.start), strict=True):
        assert list(record) == [
            "path",
            "label",
            "start",
            "end",
            "decided",
            "confidence",
            "level_db",
        ]
        assert (record["start"], record["end"]) == pytest.approx((sound.start, sound.end), abs=1e-6)
        cut, _ = read_audio(tmp_path / sound.label / f"performance_{record['start']:09.3f}.wav")
        original, _ = read_audio(TAKE, record["start"] - 0.02, record["end"])
        np.testing.assert_allclose(cut, original, atol=1e-6)


def test_label_tracks_for_audacity_and_raven(model_path, sounds, tmp_path):
    for name in ("in/a/take.flac", "in/b/take.flac"):
        (tmp_path / name).parent.mkdir(parents=True)
        shutil.copy(TAKE, tmp_path / name)
    audacity = ("tag", model_path, tmp_path / "in", "--format", "audacity")
    assert run(*audacity).returncode == 2
    assert run(*audacity, "-o", f"{tmp_path}/labels/").returncode == 0
    expected = [sound.label for sound in sorted(sounds, key=lambda sound: sound.start)]
    for name in ("a/take.txt", "b/take.txt"):
        assert [span.label for span in read_labels(tmp_path / "labels" / name)] == expected
    raven = run("tag", model_path, tmp_path / "in", "--format", "raven")
    rows = list(csv.DictReader(io.StringIO(raven.stdout), delimiter="\t"))
    assert [int(row["Selection"]) for row in rows] == list(range(1, 2 * len(sounds) + 1))
    assert rows[-1]["Begin Path"] == str(tmp_path / "in/b/take.flac")
    later = rows[len(sounds)]
    assert later["File Offset (s)"] == rows[0]["Begin Time (s)"]
    running_s = float(later["Begin Time (s)"]) - float(later["File Offset (s)"])
    assert running_s == pytest.approx(soundfile.info(TAKE).duration, abs=1e-5)
    assert float(rows[0]["High Freq (Hz)"]) == soundfile.info(TAKE).samplerate / 2


def test_sorted_copies_are_not_sorted_again(model_path, tmp_path):
    shutil.copy(CLAP, tmp_path)
    for _ in range(2):
        done = run("tag", model_path, ".", "--sort-into", "sorted", cwd=tmp_path)
        assert len(done.stdout.splitlines()) == 2
    assert [p.read_bytes() for p in tmp_path.glob("sorted/clap/*")] == [CLAP.read_bytes()]


def test_results_are_replaced_only_when_asked_and_audio_never(model_path, tmp_path):
    results, audio = tmp_path / "tags.csv", Path(shutil.copy(KICK, tmp_path))
    results.write_text("precious")
    refused = run("tag", model_path, CLAP, "-o", results)
    assert (refused.returncode, results.read_text()) == (1, "precious")
    assert "--overwrite" in refused.stderr
    assert run("tag", model_path, CLAP, "-o", results, "--overwrite").returncode == 0
    assert results.read_text().startswith("path,label,")
    assert run("tag", model_path, CLAP, "-o", audio, "--overwrite").returncode == 1
    assert audio.read_bytes() == KICK.read_bytes()


def test_a_killed_run_leaves_no_workers_and_resumes_to_the_same_output(model_path, tmp_path):
    clips = sorted(SAMPLES.glob("*/*.wav"))
    (tmp_path / "in").mkdir()
    for number in range(600):
        shutil.copy(clips[number % len(clips)], tmp_path / f"in/{number}.wav")
    command = ["tag", str(model_path), str(tmp_path / "in"), "--format", "csv"]
    whole, results = run(*command).stdout, tmp_path / "tags.csv"
    with psutil.Popen([*TIMBREL, *command, "-o", results]) as process:
        wait_until(lambda: results.exists() and results.stat().st_size > 1000)
        workers = process.children()
        process.kill()
    assert len(results.read_text()) < len(whole)
    assert workers
    wait_until(lambda: not any(map(is_alive, workers)))
    resumed = run(*command, "-o", results, "--resume")
    assert (resumed.returncode, results.read_text()) == (0, whole)
    assert "Resuming after" in resumed.stderr


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@posix_only
@pytest.mark.parametrize("way", ["-o tags.csv", "--sort-into out", "--events --sort-into out"])
def test_running_out_of_room_is_a_clear_error(model_path, tmp_path, way):
    done = run(
        *("tag", model_path, TAKE, SAMPLES / "clap", *way.split()),
        cwd=tmp_path,
        preexec_fn=limited_to("FSIZE", 300),
    )
    assert done.returncode == 1
    assert done.stderr.startswith("Error: Cannot write")
    assert len(done.stderr.splitlines()) == 1
    assert not list(tmp_path.glob("out/*/*"))


def test_features_gives_each_files_point(tmp_path):
    classic = run("features", KICK, CLAP, "--features", "classic", "--format", "jsonl")
    for record, path in zip(records(classic), (KICK, CLAP), strict=True):
        assert record.pop("path") == str(path)
        assert record == pytest.approx(timbrel.measure(path, features="classic").as_dict())
    assert run("features", KICK, "-o", tmp_path / "points.csv").returncode == 0
    header, row = csv.reader(io.StringIO((tmp_path / "points.csv").read_text()))
    point = timbrel.measure(KICK)
    assert header == ["path", *point.axes, "error"]
    assert list(map(float, row[1:-1])) == pytest.approx(list(point), rel=1e-4, abs=1e-5)
    assert run("features").returncode == 2
