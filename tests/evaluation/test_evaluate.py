import json
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile
from support import SAMPLES, copy_samples, run

import timbrel
from timbrel.cli.demo import PERFORMANCE
from timbrel.errors import DataError, TimbrelWarning

ODD_LABEL = "[red]$hat$ &lt"


@pytest.fixture(scope="module")
def kit(tmp_path_factory):
    """Three labels, with one kick filed among the claps."""
    folder = copy_samples(tmp_path_factory.mktemp("kit"), kick=8, hihat=8, clap=8)
    (folder / "kick" / "kick_04.wav").rename(folder / "clap" / "misfiled.wav")
    (folder / "hihat").rename(folder / ODD_LABEL)
    return folder


def test_cross_validation_as_json_finds_the_mislabelled_clip(kit):
    report = json.loads(run("evaluate", kit, "--format", "json", check=True).stdout)
    assert (report["clips"], report["folds"]) == (24, 5)
    assert 0.75 <= report["accuracy"] < 1
    assert report["accuracy"] == np.trace(report["confusion"]) / 24
    assert report["interval"][0] < report["accuracy"] < report["interval"][1]
    assert list(report["classifiers"]) == ["auto", "centroid", "kdtree", "linear"]
    assert report["suspects"][0]["path"].endswith("misfiled.wav")
    assert report["suspects"][0]["nearest"] == "kick"


def test_the_table_and_the_picture_show_labels_as_written(kit, tmp_path):
    picture = tmp_path / "confusion.svg"
    shown = run("evaluate", kit, "--features", "classic", "--plot", picture, check=True).stdout
    for words in ("Accuracy", "interval", "precision", "Confusion", "kdtree", ODD_LABEL):
        assert words in shown
    assert ODD_LABEL in ElementTree.parse(picture).getroot().itertext()


def test_a_fold_scores_as_a_model_trained_without_it(kit, tmp_path):
    paths = sorted(kit.rglob("*.wav"))
    table = tmp_path / "index.csv"
    table.write_text("path,fold\n" + "".join(f"{path},1\n" for path in paths[::2]))
    for number, path in enumerate(paths):
        half = tmp_path / ("test", "train")[number % 2] / path.parent.name
        half.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, half)
    by_split = timbrel.evaluate(kit, split=table)
    by_model = timbrel.evaluate(tmp_path / "test", model=timbrel.train(tmp_path / "train"))
    assert (by_split.folds, by_split.untested) == (1, 12)
    assert by_split.confusion == by_model.confusion
    assert by_split.labels == by_model.labels


def test_too_few_clips_give_a_reason_and_no_score(tmp_path):
    done = run("evaluate", copy_samples(tmp_path, kick=1, clap=1))
    assert (done.returncode, done.stdout) == (1, "")
    assert "Too few clips to cross-validate" in done.stderr


def test_pieces_of_one_recording_are_too_few():
    with pytest.raises(DataError, match="Too few clips"):
        timbrel.evaluate(PERFORMANCE.parent)


def test_a_label_with_one_clip_is_named_and_not_scored(tmp_path):
    with pytest.warns(TimbrelWarning, match="Too few clips to test hihat"):
        score = timbrel.evaluate(
            copy_samples(tmp_path, kick=3, clap=3, hihat=1), features="classic"
        )
    assert (score.clips, score.untested, score.labels["hihat"].recall) == (6, 1, None)


def test_a_saved_model_on_clips_with_strangers_and_a_broken_file(model_path, tmp_path):
    copy_samples(tmp_path, kick=3, clap=2)
    (tmp_path / "clap").rename(tmp_path / "applause")
    (tmp_path / "kick" / "broken.wav").write_bytes(b"not audio")
    with pytest.warns(TimbrelWarning) as caught:
        score = timbrel.evaluate(tmp_path, model=model_path, strictness=0)
    assert "applause" in str(caught[0].message)
    assert "broken.wav" in str(caught[1].message)
    assert (score.clips, score.accuracy, score.untested) == (3, 1, 1)
    assert (score.untaught, score.untaught_labelled) == (2, 2)


def test_a_saved_model_on_marked_recordings(model_path, tmp_path):
    for path in (PERFORMANCE, PERFORMANCE.with_suffix(".txt")):
        shutil.copy(path, tmp_path)
    soundfile.write(tmp_path / "quiet.wav", np.zeros(16_000), 8000)
    (tmp_path / "quiet.txt").touch()
    done = run("evaluate", "--model", model_path, tmp_path, "--format", "json", check=True)
    report = json.loads(done.stdout)
    assert (report["recordings"], report["sounds"]) == (2, 14)
    assert report["seconds"] == pytest.approx(soundfile.info(PERFORMANCE).duration + 2)
    assert report["f1"] > 0.85
    assert 0 < report["delay_ms"] < 200
    rows = report["by_strictness"]
    assert [row["strictness"] for row in rows] == pytest.approx(np.linspace(0, 1, 11))
    assert rows[5]["found"] == report["right"] / 14 > rows[-1]["found"]
    done = run("evaluate", "--model", model_path, PERFORMANCE, "--plot", tmp_path / "curve.svg")
    assert "False events an hour" in done.stdout and "By strictness" in done.stdout
    assert "Sounds found" in (tmp_path / "curve.svg").read_text()


def test_a_mark_with_no_text_has_its_folders_label(model, tmp_path):
    (copy_samples(tmp_path, clap=1) / "clap" / "clap_01.txt").write_text("0.005\t0.005\t\n")
    score = timbrel.evaluate(tmp_path, model=model)
    assert (score.labels["clap"].sounds, score.untaught) == (1, 0)


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["no-such-folder"], 1, "no-such-folder"),
        ([SAMPLES, "--plot", "confusion.doc"], 1, ".png or .svg"),
        ([SAMPLES, "--model", "a", "--split", "b"], 2, "--split"),
        ([SAMPLES, "--latency", "10"], 1, "saved model"),
    ],
)
def test_wrong_use_is_explained(arguments, status, words):
    done = run("evaluate", *arguments)
    assert done.returncode == status
    assert words in done.stderr
    assert "Traceback" not in done.stderr
