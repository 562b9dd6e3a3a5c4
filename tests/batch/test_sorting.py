from pathlib import Path

import pytest

from timbrel.batch.sorting import Sorter


def test_sorting_replaces_nothing_and_can_be_repeated(tmp_path):
    contents = {"a/x.wav": b"1", "b/x.wav": b"2", "c/x.wav": b"1", "out/clap/x.wav": b"mine"}
    for name, content in contents.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_bytes(content)
    for _ in range(2):
        sorter = Sorter(tmp_path / "out")
        for folder in "abc":
            sorter.add({"path": str(tmp_path / folder / "x.wav"), "label": "clap"})
    copies = {path.name: path.read_bytes() for path in (tmp_path / "out/clap").iterdir()}
    assert copies == {"x.wav": b"mine", "x-2.wav": b"1", "x-3.wav": b"2", "x-4.wav": b"1"}


@pytest.mark.parametrize("label", ["..", "../up", "/top", ""])
def test_a_label_cannot_lead_out_of_the_folder(tmp_path, label):
    Sorter(tmp_path / "out").add({"path": __file__, "label": label})
    (copy,) = tmp_path.rglob(Path(__file__).name)
    assert copy.parent.parent == tmp_path / "out"
