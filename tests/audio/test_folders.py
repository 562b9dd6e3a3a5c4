import unicodedata

import numpy as np
import pytest
from support import makes_links

from timbrel.audio.annotations import Span, read_labels
from timbrel.audio.examples import Example, find_examples
from timbrel.audio.files import wav_bytes
from timbrel.audio.folders import check_label, find_audio
from timbrel.audio.label_files import LabelFiles
from timbrel.audio.split import read_split
from timbrel.errors import DataError, TimbrelWarning
from timbrel.events import BACKGROUND

pytestmark = pytest.mark.filterwarnings("error::timbrel.errors.TimbrelWarning")

WAV = wav_bytes(np.zeros(100), 8000)
DECOMPOSED = unicodedata.normalize("NFD", "café")


def fill(folder, *names, content=WAV):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def found(folder):
    return [path.relative_to(folder).as_posix() for path in find_audio([folder])]


def test_audio_is_found_in_order_among_litter(tmp_path):
    audio = ["A.WAV", "a b/deep/太鼓.flac", "no extension", "wrong.txt", "z.m4a"]
    fill(tmp_path, *audio, "._A.WAV", "__MACOSX/a.wav", ".trash/old.wav")
    fill(tmp_path, ".DS_Store", "notes.txt", "a b/cover.jpg", ".git/HEAD", content=b"other")
    assert found(tmp_path) == audio


@pytest.mark.parametrize("name", [".hidden/a.wav", "loop.rx2"])
def test_audio_that_is_passed_over_is_mentioned(tmp_path, name):
    fill(tmp_path, name, content=b"other")
    with pytest.warns(TimbrelWarning, match=name.split("/")[0]):
        assert found(tmp_path) == []


@makes_links
def test_links_are_followed_but_not_round_in_circles(tmp_path):
    fill(tmp_path, "set/kick/a.wav", "set/clap/b.wav", "elsewhere/c.wav")
    (tmp_path / "set/kick/more").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "set/kick/up").symlink_to("..")
    (tmp_path / "set/self").symlink_to(".")
    (tmp_path / "set/knot").symlink_to("knot")
    with pytest.warns(TimbrelWarning, match="link"):
        examples = find_examples(tmp_path / "set")
    assert [(e.label, e.path.name) for e in examples] == [
        ("clap", "b.wav"),
        ("kick", "a.wav"),
        ("kick", "c.wav"),
    ]


@makes_links
def test_a_broken_link_to_audio_is_kept_so_that_it_is_reported(tmp_path):
    (tmp_path / "gone.wav").symlink_to("nowhere")
    assert found(tmp_path) == ["gone.wav"]


def test_labels_come_from_the_top_folders(tmp_path):
    fill(tmp_path, f"{DECOMPOSED}/x/a.wav", "_Background/b.wav", "loose.wav")
    (tmp_path / "empty").mkdir()
    with pytest.warns(TimbrelWarning) as caught:
        assert [e.label for e in find_examples(tmp_path)] == [BACKGROUND, "café"]
    assert "empty" in str(caught[0].message)
    assert "loose.wav" in str(caught[1].message)


@pytest.mark.parametrize(("name", "fix"), [("a.wav", "subfolder"), ("Unknown/a.wav", BACKGROUND)])
def test_a_wrong_layout_shows_the_fix(tmp_path, name, fix):
    fill(tmp_path, name)
    with pytest.raises(DataError, match=fix):
        find_examples(tmp_path)


@pytest.mark.parametrize("name", ["", "..", "a/b", "a\\b", ".a", "a\nb", "UNKNOWN", "x" * 300])
def test_names_that_cannot_be_label_folders(name):
    with pytest.raises(DataError):
        check_label(name)


def test_an_annotated_recording_gives_an_example_a_label(tmp_path):
    fill(tmp_path, "take.wav", "hum/a.wav")
    (tmp_path / "hum/a.txt").write_text("2024 05 02\n48, 24 bits\n")
    (tmp_path / "take.txt").write_text("1\t1\tclap\n1.5\t2\t?\n3\t3\tclap\n5\t9\tOther\n")
    take = tmp_path / "take.wav"
    assert LabelFiles().of(tmp_path / "hum/a.wav") is None
    assert find_examples(tmp_path) == [
        Example(take, BACKGROUND, 5, 9),
        Example(take, "clap", 1, 1.5),
        Example(take, "clap", 3, 4),
        Example(tmp_path / "hum/a.wav", "hum"),
    ]
    assert len(find_examples(take)) == 3


@pytest.mark.parametrize(
    "text",
    [
        "0.5\t1.25\tcafé noir\n2\t2\tb",
        f"\ufeff0.5\t1.25\t{DECOMPOSED} noir\r\n\r\n2\t2\tb\r\n\t\t\r\n",
        "2,000000\t2,000000\tb\r0,500000\t1,250000\tcafé noir\r\\\t100,0\t900,0\r",
        "Take 1\nStart;End;Label\n0,5;1,25;café noir;\n;;\n2;2;b\n",
        '"0,5","1,25","café noir"\n2,2,b\n',
        "0.5 1.25 café noir\n2  2  b\n",
    ],
)
def test_label_files_as_people_save_them(tmp_path, text):
    (tmp_path / "a.txt").write_bytes(text.encode())
    spans = read_labels(LabelFiles().of(tmp_path / "a.wav"))
    assert spans == [Span(0.5, 1.25, "café noir"), Span(2, 2, "b")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"1\t2\ta\n3\t2.5\tb\n", "line 2.*from 3 to 2.5"),
        (b"1\t2\ta\nthree\t4\tb\n", "line 2.*three"),
        (b"0:01\t0:02\ta\n", "line 1.*in seconds"),
        (b"1,5,2,5,a\n", "line 1"),
        (b"#REF!\t2\ta\n3\t4\tb\n", "line 1"),
        (b"start\tduration\tlabel\n1\t2\ta\n", "line 1"),
        ("1\t2\ta\n".encode("utf-16"), "UTF-8"),
        ("1\t2\tcafé\n".encode("cp1252"), "UTF-8"),
    ],
)
def test_faulty_label_files_name_the_cause(tmp_path, content, cause):
    (tmp_path / "a.txt").write_bytes(content)
    with pytest.raises(DataError, match=cause):
        read_labels(LabelFiles().of(tmp_path / "a.wav"))


def split(folder, text):
    (folder / "index.csv").write_bytes(text.encode())
    names = ["a/1.wav", f"{DECOMPOSED}/1.wav", "c/2.wav"]
    return read_split(folder / "index.csv", [Example(folder / name, "x") for name in names])


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("path,group,fold\na/1.wav,g,1\ncafé/1.wav,g,2\n", "fold"),
        ("\ufeffPath;FOLD\r\n\r\ncafé\\1.wav;2,0\r\n;\r\nA\\1.WAV;1,0\r\n", "fold"),
        ('sep=;\nMy clips\n"File name"; "Fold"\n./a/1.wav; 01\n"café/1.wav"; 2\n', "fold"),
        ("path\tfold\tgroup\nD:\\set\\a\\1.wav\t\t1\ncafé/1.wav\t\t2\n", "group"),
    ],
)
def test_split_tables_as_people_save_them(tmp_path, text, column):
    assert split(tmp_path, text) == (column, ["1", "2", None])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("path,label\na/1.wav,a\n", "fold or group"),
        ("path,fold\n1.wav,1\n", "line 2.*folder"),
        ("path,fold\n2.wav,1\nc/2.wav,2\n", "lines 2 and 3"),
        ("path,fold\nb/2.wav,1\n", "b/2.wav"),
        ("path,fold\na/1,5.wav,1\n", "more cells"),
        ("path,fold\n", "no row"),
        ("path,fold\na/1.wav,#REF!\n", "line 2"),
    ],
)
def test_faulty_split_tables_name_the_cause(tmp_path, text, cause):
    with pytest.raises(DataError, match=cause):
        split(tmp_path, text)
