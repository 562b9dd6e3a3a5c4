"""Work that is shared among cores, or on a real Dask cluster, gives what one core gives."""

import shutil
import signal

import numpy as np
import pytest
import soundfile
import soxr
from rig import PERFORMANCE, parse_lines
from support import SAMPLES, hiss, run, write

from timbrel.audio.files import read_audio
from timbrel.batch import running, stretches
from timbrel.batch.jobs import FindSounds
from timbrel.batch.running import run_batch

CLAP = min((SAMPLES / "clap").iterdir())


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    distributed = pytest.importorskip("distributed", reason="needs the 'cluster' extra")
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=2,
        host="127.0.0.1",
        dashboard_address=None,
        local_directory=tmp_path_factory.mktemp("dask"),
        scheduler_kwargs={"allowed_failures": 0, "dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        yield cluster.scheduler_address


def test_a_cluster_gives_the_same_output(model_path, cluster, tmp_path):
    shutil.copytree(SAMPLES, tmp_path / "in")
    (tmp_path / "in/short.wav").write_bytes(CLAP.read_bytes()[:-1000])
    (tmp_path / "in/bad.wav").write_text("not audio")
    here = run("tag", model_path, "in", cwd=tmp_path)
    there = run("tag", model_path, "in", "--cluster", cluster, cwd=tmp_path)
    assert (there.returncode, there.stdout, there.stderr) == (1, here.stdout, here.stderr)


def test_a_file_that_kills_a_clusters_worker_is_named(cluster):
    def job(path):
        if path.endswith("deadly"):
            signal.raise_signal(signal.SIGKILL)
        return [{}]

    outcomes = run_batch(job, ["a", "deadly", "b", "c"], cluster=cluster)
    assert ["error" in outcome.records[0] for outcome in outcomes] == [False, True, False, False]


def performances(seconds, rate):
    """The bundled one again and again, at many levels, between hiss and digital silence."""
    rng, (samples, own_rate) = np.random.default_rng(rate), read_audio(PERFORMANCE)
    samples, parts = soxr.resample(samples, own_rate, rate), []
    while sum(map(len, parts)) < seconds * rate:
        pause = hiss(rng.uniform(0.1, 14), rate, seed=len(parts)) * (len(parts) % 4 == 0)
        parts += [samples * rng.uniform(0.1, 1), pause]
    return np.concatenate(parts)[: seconds * rate]


def sounds_of(model, path, jobs, **options):
    outcomes = run_batch(FindSounds(model, options), [str(path)], jobs=jobs)
    return [record for outcome in outcomes for record in outcome.records]


@pytest.fixture
def short_stretches(monkeypatch):
    for module in running, stretches:
        monkeypatch.setattr(module, "STRETCH_SECONDS", 15)


@pytest.mark.usefixtures("short_stretches")
@pytest.mark.parametrize(("rate", "unknown"), [(44_100, False), (48_000, True), (22_050, False)])
def test_a_long_recording_has_the_same_sounds_on_two_cores(model, tmp_path, rate, unknown):
    path = write(tmp_path / "long.wav", performances(100, rate), rate)
    alone = sounds_of(model, path, 1, unknown=unknown)
    assert len(alone) > 40
    assert sounds_of(model, path, 2, unknown=unknown) == [pytest.approx(one) for one in alone]


@pytest.mark.usefixtures("short_stretches")
def test_what_comes_before_a_fault_in_a_shared_recording_is_kept(model, tmp_path):
    samples = performances(100, 32_000)
    samples[80 * 32_000] = np.nan
    soundfile.write(tmp_path / "bad.wav", samples, 32_000, "FLOAT")
    *sounds, fault = sounds_of(model, tmp_path / "bad.wav", 2)
    assert "error" in fault and sounds[-1]["start"] > 45
    assert [*sounds, fault] == sounds_of(model, tmp_path / "bad.wav", 1)


def test_a_cluster_shares_a_long_recording(model_path, cluster, tmp_path):
    path = write(tmp_path / "long.wav", performances(250, 32_000), 32_000)
    command = "tag", model_path, path, "--events", "--format", "jsonl"
    here, there = run(*command, "--jobs", 1), run(*command, "--cluster", cluster)
    assert len(parse_lines(here.stdout)) > 100
    assert (there.returncode, there.stdout, there.stderr) == (0, here.stdout, "")
