"""Nothing is lost, exposed or left stale."""

import os
import shutil
import stat
import subprocess
from pathlib import Path, PureWindowsPath

import numpy as np
import psutil
import pytest
from rig import eventually
from support import SAMPLES, TIMBREL, at_rate, hiss, limited_to, mix, posix_only, run, write

from timbrel.audio.folders import find_audio
from timbrel.batch.results import sole_writer
from timbrel.batch.tracks import TrackFiles, TrackFormat, mirrored

CLAP, KICK = SAMPLES / "clap/clap_01.wav", SAMPLES / "kick/kick_01.wav"
RATE = 32_000


@pytest.fixture
def tag(model_path, tmp_path):
    (tmp_path / "in").mkdir()
    for name in "abc":
        shutil.copy(CLAP, tmp_path / f"in/{name}.wav")
    return lambda *options: run("tag", model_path, "in", *options, cwd=tmp_path)


def test_resuming_a_finished_table_checks_every_row(tag, tmp_path):
    tag("-o", "tags.csv")
    before = (tmp_path / "tags.csv").read_bytes()
    assert tag("-o", "tags.csv", "--resume").returncode == 0
    shutil.copy(KICK, tmp_path / "in/a.wav")
    assert "Cannot resume" in tag("-o", "tags.csv", "--resume").stderr
    assert (tmp_path / "tags.csv").read_bytes() == before


def test_resuming_a_folder_makes_stale_tracks_again_and_keeps_edited_ones(tag, tmp_path):
    command = "--format", "audacity", "-o", "out/"
    tag(*command)
    shutil.copy(KICK, tmp_path / "in/a.wav")
    assert "Resuming after 2 of 3" in tag(*command, "--resume").stderr
    assert "kick" in (tmp_path / "out/a.txt").read_text()
    (tmp_path / "out/c.txt").write_text("mine")
    assert "Cannot resume" in tag(*command, "--resume", "--min-level", -1).stderr
    assert [(tmp_path / f"out/{name}.txt").read_text() for name in "abc"] == ["", "", "mine"]


def test_a_second_run_on_one_file_is_refused(tag, tmp_path):
    with sole_writer(tmp_path / "tags.csv"):
        done = tag("-o", "tags.csv", "--overwrite")
    assert done.returncode == 1 and "Another run" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


def test_what_is_not_ours_to_replace_is_left_alone(tag, model_path, tmp_path):
    kept = {"notes.timbrel": b"mine", "model.bin": model_path.read_bytes(), "in/a.txt": b""}
    for name, content in kept.items():
        (tmp_path / name).write_bytes(content)
    assert run("train", SAMPLES, "-o", tmp_path / "notes.timbrel").returncode == 1
    assert tag("-o", "model.bin", "--overwrite").returncode == 1
    assert tag("--format", "audacity", "-o", "in/").returncode == 1
    assert {name: (tmp_path / name).read_bytes() for name in kept} == kept


@pytest.mark.filterwarnings("ignore:This disk ignores")
def test_names_that_differ_in_case_alone_both_keep_their_track(tmp_path):
    targets = {name: tmp_path / f"{name}.txt" for name in ("Take", "take")}
    format = TrackFormat(".txt", lambda records: records[0]["path"].encode())
    results = TrackFiles(targets, format, None, settings="", resume=False)
    for name in targets:
        results.write(name, [{"path": name}])
    assert sorted(path.read_text() for path in tmp_path.iterdir()) == ["Take", "take"]


def test_recordings_on_two_drives_keep_apart():
    folders = map(PureWindowsPath, (r"C:\a", r"D:\a", r"\\nas\share\a"))
    assert mirrored([*folders]) == [("C", "a"), ("D", "a"), ("nas", "share", "a")]


def test_a_drive_that_numbers_no_folders_is_still_searched(tag, tmp_path, monkeypatch):
    def unnumbered(path, **options):
        status = os.stat(path, **options)  # noqa: PTH116
        return os.stat_result((status.st_mode, 0, *status[2:]))

    monkeypatch.setattr(Path, "stat", unnumbered)
    assert len(list(find_audio([tmp_path]))) == 3


@pytest.mark.parametrize("options", [(), ("--events",)])
def test_sorting_a_folder_into_itself_twice_adds_nothing(tag, tmp_path, options):
    for _ in range(2):
        assert tag("--sort-into", "in", *options).returncode == 0
        assert len(list(tmp_path.glob("in/*/*"))) == 3


@posix_only
def test_private_files_stay_private(tag, model, tmp_path):
    (tmp_path / "kit.timbrel").touch(0o600)
    model.save(tmp_path / "kit.timbrel")
    (tmp_path / "in/a.wav").chmod(0o600)
    tag("--sort-into", "out")
    tag("--sort-into", "out", "--events")
    private = [tmp_path / "kit.timbrel", *tmp_path.glob("out/clap/a*")]
    assert [stat.S_IMODE(path.stat().st_mode) for path in private] == [0o600] * 3


@posix_only
def test_events_that_cannot_be_saved_fail_the_run(model_path, tmp_path):
    command = "listen", model_path, "--input", CLAP, "--save-events", tmp_path
    done = run(*command, preexec_fn=limited_to("FSIZE", 300))
    assert done.returncode == 1 and "1 of 1 events could not be saved" in done.stderr


def test_all_of_a_file_of_background_is_recorded(tmp_path):
    room = write(tmp_path / "room.wav", hiss(50, 8000, 0.01), 8000)
    assert run("record", tmp_path, "_background", "--input", room).returncode == 0
    assert len(list(tmp_path.glob("_background/*"))) == 3


@pytest.mark.parametrize("apart_s", [0.2, 0.5])
def test_claps_that_ring_into_each_other_are_recorded_apart(tmp_path, apart_s):
    ring = hiss(0.6, RATE, 0.01) * np.geomspace(1, 0.05, round(0.6 * RATE))
    sounds = {1 + apart_s * n: mix(ring, RATE, {0: at_rate("clap", n, RATE)}) for n in range(6)}
    take = write(tmp_path / "take.wav", mix(hiss(6, RATE, 1e-4), RATE, sounds), RATE)
    run("record", tmp_path, "clap", "--input", take)
    assert len(list(tmp_path.glob("clap/*"))) == 6


@posix_only
def test_a_folder_name_that_is_not_utf8_is_refused_at_once(tmp_path):
    shutil.copytree(SAMPLES / "clap", tmp_path / os.fsdecode(b"caf\xe9"))
    done = run("train", tmp_path, "-o", tmp_path / "a.timbrel")
    assert done.returncode == 1 and "not UTF-8" in done.stderr and "Traceback" not in done.stderr


def test_a_killed_training_leaves_no_workers(tmp_path):
    command = [*TIMBREL, "train", SAMPLES, "-o", tmp_path / "a.timbrel"]
    with psutil.Popen(command, stderr=subprocess.DEVNULL) as process:
        eventually(lambda: sum(p.cpu_times().user > 0.3 for p in process.children()) > 1, 120)
        workers = process.children()
        process.kill()
    _, alive = psutil.wait_procs(workers, 1)
    eventually(lambda: all(not p.is_running() or p.status() == psutil.STATUS_ZOMBIE for p in alive))
