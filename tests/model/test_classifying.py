import csv
import json
import subprocess
import sys

import numpy as np
import pytest
import soxr
from support import ROOT, SAMPLES, hiss, mix, run, sample, write

import timbrel
from timbrel.audio.files import read_audio

LABELS = ("bass", "clap", "hihat", "kick", "violin", "whistle")
HARMLESS = {
    "quiet": lambda x, rate: (x / 30, rate),
    "offset": lambda x, rate: (x + 0.1, rate),
    "silence": lambda x, rate: (np.pad(x, 12_345), rate),
    "faint noise": lambda x, rate: (np.hstack([hiss(1, rate), x, hiss(1, rate)]), rate),
    "96 kHz": lambda x, rate: (soxr.resample(x, rate, 96_000), 96_000),
    "headset": lambda x, rate: (soxr.resample(x, rate, 16_000), 16_000),
}


@pytest.fixture(scope="module")
def untrained(tmp_path_factory):
    """Clips like the samples, made from another seed."""
    root = tmp_path_factory.mktemp("untrained")
    script = ROOT / "scripts" / "make_samples.py"
    subprocess.run([sys.executable, script, "--root", root, "--seed", "99"], check=True)
    paths = (path for label in LABELS for path in sorted(root.glob(f"samples/{label}/*"))[1::2])
    return [(path.parent.name, read_audio(path)) for path in paths]


@pytest.mark.parametrize("change", HARMLESS)
def test_what_must_not_matter_does_not(model, untrained, change):
    right = [
        (label, audio) for label, audio in untrained if model.classify(*audio).nearest == label
    ]
    assert len(right) > 0.9 * len(untrained) and {label for label, _ in right} == set(LABELS)
    changed = [model.classify(*HARMLESS[change](*audio)).nearest for _, audio in right]
    assert changed == [label for label, _ in right]


def test_an_array_and_its_file_give_one_result(model):
    result = model.classify(min((SAMPLES / "clap").iterdir()))
    assert result == model.classify(*sample("clap"))
    assert result.label == "clap"
    assert sum(result.probabilities.values()) == pytest.approx(1)
    assert result.confidence == max(result.probabilities.values())


@pytest.mark.parametrize("samples", [[], [0.0] * 999, [0.5] * 999, hiss(1, 16_000, 1e-5)])
@pytest.mark.parametrize("strictness", [0, 0.5])
def test_silence_is_never_a_label(model, samples, strictness):
    result = model.classify(np.array(samples), 16_000, strictness=strictness)
    assert (result.label, result.nearest) == ("unknown", None)


def test_a_stranger_is_unknown_unless_strictness_is_zero(model):
    time = np.arange(48_000) / 16_000
    siren = np.sign(np.sin(2 * np.pi * (700 * time + 30 * np.sin(20 * time)))) * 0.2
    assert model.classify(siren, 16_000).label == "unknown"
    assert model.classify(siren, 16_000, strictness=0).label in LABELS
    with pytest.raises(timbrel.TimbrelError, match="strictness"):
        model.classify(siren, 16_000, strictness=2)


def test_audio_that_lacks_most_of_the_taught_band_is_warned_of(model):
    with pytest.warns(timbrel.TimbrelWarning, match="8000 Hz"):
        assert model.classify(soxr.resample(*sample("kick"), 8000), 8000).label == "kick"
    with pytest.warns(timbrel.TimbrelWarning, match="8000 Hz"):
        model.listener(8000)


def test_a_long_file_gets_the_label_of_most_of_its_sound(model, tmp_path):
    rate = sample("whistle")[1]
    sounds = {10 * n + 1: sample("whistle", n)[0] for n in range(4)}
    sounds[45] = soxr.resample(*sample("clap"), rate)
    path = write(tmp_path / "long.flac", mix(np.zeros(200 * rate), rate, sounds), rate)
    assert model.classify(path).label == "whistle"


def test_esc10_through_the_commands(data, tmp_path):
    """One fold of five: scripts/bench_accuracy.py runs them all."""
    with (data / "esc10/index.csv").open() as table:
        rows = list(csv.DictReader(table))
    tested = [row for row in rows if row["fold"] == "1"]
    for row in rows:
        if row not in tested:
            (tmp_path / row["label"]).mkdir(exist_ok=True)
            (tmp_path / row["label"] / row["path"].split("/")[-1]).symlink_to(
                data / "esc10" / row["path"]
            )
    run("train", tmp_path, "-o", tmp_path / "m.timbrel", check=True)
    paths = [data / "esc10" / row["path"] for row in tested]
    done = run("tag", tmp_path / "m.timbrel", *paths, data / "drums", "--format", "jsonl")
    records = [json.loads(line) for line in done.stdout.splitlines()]
    own, drums = records[: len(tested)], records[len(tested) :]
    assert (
        np.mean([r["nearest"] == row["label"] for r, row in zip(own, tested, strict=True)]) >= 0.9
    )
    assert np.mean([record["label"] == "unknown" for record in drums]) >= 0.9
