import csv
import io
import os
from contextlib import closing

import pytest

from timbrel.batch.jobs import FindSounds
from timbrel.batch.results import ResultFile
from timbrel.errors import OutputError
from timbrel.outputs.tables import choose_layout


def sound(path, start=1.0, label="clap"):
    values = (path, label, start, start + 0.5, start + 0.01, 0.9, -12.0)
    return dict(zip(FindSounds.columns, values, strict=True), rate=48_000)


def write_results(target, format, files, *, resume, one_line_each, settings="same", finish=True):
    texts = {"path": list(files), "label": ["clap"]}
    layout = choose_layout(format, FindSounds.columns, texts, saved=True)
    options = {"settings": settings, "resume": resume, "one_line_each": one_line_each}
    with closing(ResultFile(layout, list(files), target, **options)) as results:
        for path in results.remaining:
            results.write(path, files[path])
        if finish:
            results.finish()
    return results


@pytest.mark.parametrize("format", ["table", "csv", "jsonl", "raven"])
@pytest.mark.parametrize("counts", [(1, 1, 1, 1), (2, 0, 3, 1)])
def test_resuming_from_any_byte_gives_the_same_file(tmp_path, format, counts):
    names = ["a.wav", "a.wav, too", "=é\n.wav", "z.wav"]
    files = {
        name: [sound(name, 1.0 + i) for i in range(n)]
        for name, n in zip(names, counts, strict=True)
    }
    target, one_line_each = tmp_path / "out", set(counts) == {1}
    write_results(target, format, files, resume=False, one_line_each=one_line_each)
    whole = target.read_bytes()
    for size in range(len(whole) + 1):
        write_results(
            target, format, files, resume=False, one_line_each=one_line_each, finish=False
        )
        os.truncate(target, size)
        results = write_results(target, format, files, resume=True, one_line_each=one_line_each)
        assert target.read_bytes() == whole, size
    assert results.remaining == ["z.wav"]
    assert list(tmp_path.iterdir()) == [target]


@pytest.mark.parametrize("change", ["settings", "files", "answers", "format"])
def test_resuming_another_run_is_refused_and_loses_nothing(tmp_path, change):
    target, files = tmp_path / "out", {name: [sound(name)] for name in "abc"}
    first = {"format": "csv", "files": files, "one_line_each": True}
    write_results(target, **first, resume=False, finish=change != "settings")
    before = target.read_bytes()
    other = {
        "settings": {"settings": "other"},
        "files": {"files": {name: [sound(name)] for name in "acd"}},
        "answers": {"files": files | {"c": [sound("c", label="kick")]}},
        "format": {"format": "jsonl"},
    }[change]
    with pytest.raises(OutputError, match="Cannot resume"):
        write_results(target, **first | other, resume=True)
    assert target.read_bytes() == before


def test_csv_keeps_names_as_text():
    names = ["=1+1.wav", "-2.wav", " @x", 'a;=b,"c".wav', "太鼓\x1b.wav"]
    layout = choose_layout("csv", FindSounds.columns, {"path": names}, saved=True)
    text = layout.header + "".join(layout.line(sound(name)) for name in names)
    assert text.startswith("\ufeff")
    rows = list(csv.DictReader(io.StringIO(text[1:])))
    shown = ["'=1+1.wav", "'-2.wav", "' @x", 'a;=b,"c".wav', "太鼓\\x1b.wav"]
    assert [row["path"] for row in rows] == shown
    assert rows[0]["level_db"] == "-12.0"
