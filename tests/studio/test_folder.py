"""Labels, the trash and undo, on real folders."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import makes_links

from timbrel.audio.examples import find_examples
from timbrel.errors import DataError
from timbrel.studio.advice import advise
from timbrel.studio.folder import Folder
from timbrel.studio.trash import Trash

FILES = ("clap/1.wav", "clap/2.wav", "clap/loud/1.wav", "snap/1.wav", "snap/notes.txt")


def filled(root):
    for name in FILES:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(name)
    return Folder(root)


def contents(root):
    files = (path for path in root.rglob("*") if path.is_file())
    return {path.relative_to(root).as_posix(): path.read_text() for path in files}


@given(st.lists(st.sampled_from([*FILES, "clap", "snap"]), unique=True), st.randoms())
def test_removals_undone_in_any_order_bring_everything_back(names, random):
    with tempfile.TemporaryDirectory() as scratch:
        folder = filled(Path(scratch))
        trash = Trash(folder)
        paths = (folder.root / name for name in names)
        removals = [trash.remove([path]) for path in paths if path.exists()]
        random.shuffle(removals)
        for removal in removals:
            trash.undo(removal.entry)
        assert contents(folder.root) == {name: name for name in FILES}
        assert trash.latest() is None


def test_undo_keeps_the_file_that_took_the_name(tmp_path):
    trash = Trash(filled(tmp_path))
    trash.remove([tmp_path / "clap/1.wav"])
    (tmp_path / "clap/1.wav").write_text("newer")
    later_visit = Trash(Folder(tmp_path))
    assert later_visit.undo(later_visit.latest().entry) == "1.wav"
    assert contents(tmp_path)["clap/1.wav"] == "newer"
    assert contents(tmp_path)["clap/1-2.wav"] == "clap/1.wav"


@pytest.mark.filterwarnings("ignore::timbrel.errors.TimbrelWarning")
def test_training_passes_over_the_trash(tmp_path):
    folder = filled(tmp_path)
    Trash(folder).remove([folder.existing("clap")])
    assert [example.label for example in find_examples(tmp_path)] == ["snap"]
    assert list(folder.labels()) == ["snap"]


@makes_links
def test_a_trash_that_is_a_link_elsewhere_is_not_used(tmp_path):
    folder = filled(tmp_path / "sounds")
    (tmp_path / "elsewhere").mkdir()
    (folder.root / ".trash").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(DataError, match="leads outside"):
        Trash(folder).remove([folder.root / "clap"])
    assert not list((tmp_path / "elsewhere").iterdir())


def test_renaming_never_merges_two_labels(tmp_path):
    folder = filled(tmp_path)
    with pytest.raises(DataError, match="already a label named snap"):
        folder.rename_label("clap", "Snap")
    folder.rename_label("clap", "Clap")
    assert list(folder.labels()) == ["Clap", "snap"]


def test_a_folder_with_decomposed_accents_is_the_same_label(tmp_path):
    (tmp_path / "cafe\u0301").mkdir()
    assert Folder(tmp_path).place_for("caf\u00e9").samefile(tmp_path / "cafe\u0301")


def test_advice_names_the_confused_pair_and_the_thin_label():
    clips = {"clap": 10, "kick": 2, "snap": 10, "_background": 3}
    advice = advise(clips, ["clap", "kick", "snap"], [[8, 0, 2], [0, 2, 0], [1, 0, 9]])
    assert len(advice) == 2
    assert advice[0].startswith("clap and snap are confused (3 of 20 examples)")
    assert advice[1].startswith("Add examples of kick:")
