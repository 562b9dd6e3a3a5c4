import shutil
import unicodedata

import numpy as np
import pytest
from support import SAMPLES, run

from timbrel.audio.examples import find_examples
from timbrel.audio.files import wav_bytes
from timbrel.errors import DataError, TimbrelWarning

pytestmark = pytest.mark.filterwarnings("error::timbrel.errors.TimbrelWarning")

RAVEN = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)"


def examples(folder, files, recordings=("café.wav",)):
    for name in recordings:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(wav_bytes(np.zeros(100), 8000))
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8")
    return [(e.path.stem, e.label, e.start, e.end) for e in find_examples(folder)]


@pytest.mark.parametrize(
    "name",
    [
        *("CAFÉ.txt", "café.csv", "café.txt.txt", "café.wav.TSV", "café_labels.txt"),
        *("café.Table.1.selections.txt", unicodedata.normalize("NFD", "café.txt")),
    ],
)
def test_a_label_file_is_found_however_it_is_named(tmp_path, name):
    assert examples(tmp_path, {name: "1\t2\tsnap\n"}) == [("café", "snap", 1, 2)]


@pytest.mark.parametrize(
    "text",
    [
        "1.5\tsnap\n",
        "1.5,snap\n9.5,?\n",
        "1.5 snap\n9.5 ?\n",
        "Time;Label\n1,5;snap\n",
        "label,start,end\nsnap,1.5,2.5\n",
        f"{RAVEN}\tAnnotation\n1\tWaveform 1\t1\t1.5\t2.5\t0\tsnap\n"
        "1\tSpectrogram 1\t1\t1.5\t2.5\t0\tsnap\n",
        f"{RAVEN}\tWhat I heard\n1\tSpectrogram 1\t1\t1.5\t2.5\t0\tsnap\n",
    ],
)
def test_other_layouts_of_labels(tmp_path, text):
    assert examples(tmp_path, {"café.txt": text}) == [("café", "snap", 1.5, 2.5)]


def test_a_raven_table_of_several_recordings_goes_by_file_offsets(tmp_path):
    table = f"{RAVEN}\tBegin Path\tFile Offset (s)\tSpecies\n"
    table += (
        "1\tS\t1\t1\t2\t0\tD:\\night\\a.wav\t1\towl\n2\tS\t1\t63\t65\t0\tD:\\night\\b.wav\t3\tfox\n"
    )
    found = examples(tmp_path, {"night.Table.1.selections.txt": table}, ["a.wav", "b.wav"])
    assert found == [("b", "fox", 3, 5), ("a", "owl", 1, 2)]


def test_what_seems_meant_for_a_recording_is_never_passed_over_in_silence(tmp_path):
    with pytest.warns(TimbrelWarning, match=r"a\.xlsx.*save it as text"):
        examples(tmp_path, {"snap/a.xlsx": "PK"}, ["snap/a.wav"])
    with pytest.raises(DataError, match=r"a\.csv, line 1.*in seconds"):
        examples(tmp_path, {"snap/a.csv": "0:01,snap\n0:05,snap\n"}, [])
    with pytest.raises(DataError, match="Keep one"):
        examples(tmp_path, {"snap/a.csv": "1,2,snap\n", "snap/a.tsv": "1\t2\tsnap\n"}, [])


def test_marks_that_contradict_their_folder_are_named(tmp_path):
    with pytest.warns(TimbrelWarning, match="say clap. No example of snap is left"):
        examples(tmp_path, {"snap/a.txt": "1\t2\tclap\n"}, ["snap/a.wav", "clap/b.wav"])


def test_our_own_guesses_do_not_replace_a_folders_labels_until_they_are_corrected(
    model_path, tmp_path
):
    for label, source in ("snap", "clap"), ("kick", "kick"):
        (tmp_path / label).mkdir()
        shutil.copy(SAMPLES / source / f"{source}_01.wav", tmp_path / label / "1.wav")
    assert run("tag", model_path, tmp_path, "--format", "audacity", "-o", tmp_path).returncode == 0
    assert "clap" in (tmp_path / "snap/1.txt").read_text()
    with pytest.warns(TimbrelWarning, match="`timbrel tag` wrote"):
        assert examples(tmp_path, {}, []) == [("1", "kick", None, None), ("1", "snap", None, None)]
    with pytest.warns(TimbrelWarning, match="`timbrel tag` wrote"):
        assert ("1", "snap", 0, 0.1) in examples(tmp_path, {"snap/1.txt": "0\t0.1\tsnap\n"}, [])
