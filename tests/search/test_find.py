import csv
import io
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import SAMPLES, TIMBREL, hiss, mix, run, write

import timbrel
from timbrel.search import index, measuring

RATE = 32_000
CALLS = [3.0, 11.5, 20.2, 33.3, 47.9, 55.0]
OTHERS = [7.0, 16.0, 27.0, 41.0]


def call(low_hz, high_hz, level, seconds=0.25):
    hz = np.linspace(low_hz, high_hz, round(seconds * RATE))
    return (level * np.hanning(len(hz)) * np.sin(2 * np.pi * hz.cumsum() / RATE)).astype("float32")


def night(calls, others=(), seed=0, seconds=60):
    """Rising calls that are fainter than the noise, and louder falling ones."""
    sounds = {at: call(2000, 3500, 0.012) for at in calls}
    sounds |= {at: call(3500, 2000, 0.1) for at in others}
    return mix(hiss(seconds, RATE, 0.01, seed), RATE, sounds)


def middles(matches):
    return sorted((match.start + match.end) / 2 - 0.125 for match in matches)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(index, "index_path", lambda: tmp_path / "cache/timbrel" / index.FILE_NAME)
    return index.index_path()


@pytest.fixture
def owl(tmp_path):
    example = mix(hiss(0.6, RATE, 1e-3, 9), RATE, {0.2: call(2000, 3500, 0.3)})
    return write(tmp_path / "sounds/owl/first.wav", example, RATE)


@pytest.fixture
def nights(tmp_path):
    return write(tmp_path / "nights/monday.flac", night(CALLS, OTHERS), RATE).parent


@pytest.mark.parametrize("seed", range(3))
def test_faint_calls_come_first_and_no_moment_twice(owl, tmp_path, seed):
    path = write(tmp_path / "night.wav", night(CALLS, OTHERS, seed), RATE)
    matches = timbrel.find(owl, path, top=40, jobs=1)
    assert middles(matches[:6]) == pytest.approx(CALLS, abs=0.1)
    assert [m.score for m in matches] == sorted((m.score for m in matches), reverse=True)
    assert np.diff(middles(matches)).min() > 0.1


def test_a_call_across_two_parts_of_a_long_file_is_found_once(owl, tmp_path):
    calls = [measuring.PART_SECONDS - 0.12, measuring.PART_SECONDS + 30]
    path = write(tmp_path / "long.wav", night(calls, seconds=1.6 * measuring.PART_SECONDS), RATE)
    matches = timbrel.find(owl, path, top=5)
    assert middles(matches[:2]) == pytest.approx(calls, abs=0.1)
    assert np.diff(middles(matches)).min() > 0.1


def test_filed_matches_are_not_offered_again_and_build_a_model(owl, nights, tmp_path):
    sounds = owl.parent.parent
    done = run("find", owl.parent, nights, "--top", 3, "--sort-into", sounds, "--format", "csv")
    rows = list(csv.DictReader(io.StringIO(done.stdout)))
    assert list(rows[0])[:4] == ["path", "start", "end", "score"]
    assert len(list(owl.parent.iterdir())) == 4
    first = [timbrel.Match("", float(row["start"]), float(row["end"]), 0) for row in rows]
    later = timbrel.find(owl.parent, nights, top=3, jobs=1)
    assert middles(first + later) == pytest.approx(CALLS, abs=0.1)
    assert timbrel.train(sounds).classify(owl).label == "owl"


def test_what_lies_beside_the_query_counts_against_a_match(owl, tmp_path):
    rival = call(2000, 2900, 0.1)
    take = mix(night([3, 9], seconds=30), RATE, {15: rival, 21: rival})
    path = write(tmp_path / "nights/night.wav", take, RATE)

    def lead():
        score = {round(m.start): m.score for m in timbrel.find(owl.parent, path, jobs=1)[::-1]}
        return score[3] - score.get(15, min(score.values()))

    before = lead()
    example = mix(hiss(0.6, RATE, 0.01, 5), RATE, {0.2: rival})
    write(owl.parent.parent / "_background/rival.wav", example, RATE)
    assert lead() > before + 0.05


def test_the_index_is_used_notices_changes_and_may_be_lost(owl, nights, cache, monkeypatch):
    def search():
        return timbrel.find(owl, nights, top=6, jobs=1)

    first = search()
    assert cache.exists() and [path.name for path in nights.iterdir()] == ["monday.flac"]
    with monkeypatch.context() as patched:
        patched.setattr(measuring.MeasureForSearch, "__call__", None)
        assert search() == first
    cache.write_bytes(cache.read_bytes()[:100] + bytes(range(256)) * 400)
    assert search() == first
    cache.unlink(missing_ok=True)
    assert search() == first
    status = (nights / "monday.flac").stat()
    write(nights / "monday.flac", night([at + 1 for at in CALLS]), RATE)
    os.utime(nights / "monday.flac", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert middles(search()) == pytest.approx([at + 1 for at in CALLS], abs=0.1)


def test_a_killed_search_does_no_harm(owl, nights, cache):
    for number in range(30):
        shutil.copy(nights / "monday.flac", nights / f"{number}.flac")
    with subprocess.Popen([*TIMBREL, "find", owl, nights], stdout=subprocess.DEVNULL) as killed:
        while killed.poll() is None and not (cache.exists() and cache.stat().st_size > 500_000):
            pass
        killed.kill()
    matches = timbrel.find(owl, nights, top=31 * len(CALLS))
    assert middles(matches) == pytest.approx(np.repeat(CALLS, 31), abs=0.1)


@pytest.mark.parametrize("label", ["kick", "hihat", "violin"])
def test_whole_files_are_ranked(label):
    query = sorted((SAMPLES / label).iterdir())[-1]
    matches = timbrel.find(query, SAMPLES, whole=True, top=5, jobs=1)
    labels = [Path(match.path).parent.name for match in matches]
    assert labels[0] == label and labels.count(label) >= 3
    assert query not in [Path(match.path) for match in matches]


def test_a_bad_file_is_named_and_the_rest_searched(owl, nights, tmp_path):
    (nights / "bad.wav").write_text("not audio")
    done = run("find", owl, nights, "--top", 6, "--plot", tmp_path / "sheet.svg")
    assert done.returncode == 1 and "bad.wav" in done.stderr and "Traceback" not in done.stderr
    assert done.stdout.count("monday.flac") == 6
    assert (tmp_path / "sheet.svg").read_text("utf-8").count("monday") == 6


def test_wrong_arguments(owl, nights, tmp_path):
    silence = write(tmp_path / "silence.wav", np.zeros(RATE), RATE)
    for arguments, options, cause in (
        ((silence, nights), {}, "No sound stands out"),
        ((owl, owl), {}, "no audio to search"),
        ((owl, nights), {"top": 0}, "top is a whole number"),
        ((np.zeros(9), nights), {}, "A query"),
    ):
        with pytest.raises(timbrel.TimbrelError, match=cause):
            timbrel.find(*arguments, **options)
