import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import soundfile
from support import ROOT, SAMPLES, run

import timbrel
from timbrel.cli.demo import PERFORMANCE


def test_the_samples_are_small_and_are_what_the_script_makes(tmp_path):
    script = ROOT / "scripts" / "make_samples.py"
    subprocess.run([sys.executable, script, "--root", tmp_path], check=True)
    bundled = sorted(SAMPLES.rglob("*.wav"))
    assert sum(path.stat().st_size for path in bundled) < 3_000_000
    assert len(list(tmp_path.rglob("*.wav"))) == len(bundled)
    for path in bundled:
        made = soundfile.read(tmp_path / path.relative_to(ROOT))[0]
        np.testing.assert_allclose(made, soundfile.read(path)[0], atol=1e-4)
    labels = PERFORMANCE.with_suffix(".txt")
    assert next(tmp_path.rglob(labels.name)).read_text() == labels.read_text()


def test_the_demo_names_the_performance_and_its_advice_works(tmp_path):
    shown = run("demo", cwd=tmp_path, check=True).stdout
    rows = re.findall(r"^ *[\d.]+ s +(\S+) +(\S+)", shown, re.MULTILINE)
    assert len(rows) == 14
    assert all(played == heard for played, heard in rows)
    assert "Named 14 of 14" in shown
    assert any(str(folder) in shown for folder in (SAMPLES, Path(timbrel.__path__[0], "samples")))
    assert not list(tmp_path.iterdir())


def test_the_samples_teach_real_sounds(model, data):
    real = {
        "kick": "drums/kick",
        "hihat": "drums/hat_closed",
        "clap": "body/hand_clap",
        "violin": "instruments/violin_bowed",
        "bass": "instruments/bass_bowed",
    }
    for label, folder in real.items():
        paths = sorted((data / folder).glob("*.flac"))
        assert np.mean([model.classify(path).nearest == label for path in paths]) >= 0.8, label
