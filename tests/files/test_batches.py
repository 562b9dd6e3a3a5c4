import csv
import io
import multiprocessing
import os
import time
import warnings
from contextlib import closing
from pathlib import Path

import pytest
from live.rig import eventually

from timbrel.batch.jobs import FindSounds, whole_sounds
from timbrel.batch.results import ResultFile
from timbrel.batch.running import run_batch
from timbrel.batch.sorting import Sorter
from timbrel.errors import AudioError, OutputError, TimbrelWarning
from timbrel.events import Event
from timbrel.outputs.tables import choose_layout


def moody_job(path):
    if path == "deadly":
        os._exit(9)
    if path == "endless":
        time.sleep(3600)
    if path == "bad":
        raise AudioError("It is noise.")
    if path == "buggy":
        raise KeyError("oops")
    if path == "odd":
        warnings.warn("It is odd.", TimbrelWarning, stacklevel=1)
    yield {"path": path, "worker": os.getpid()}


@pytest.mark.parametrize("jobs", [1, 3])
def test_order_holds_and_only_the_guilty_files_fail(jobs):
    paths = [str(number) for number in range(900)]
    paths[0], paths[5], paths[400], paths[401] = "deadly", "bad", "deadly", "buggy"
    paths[402], paths[-1] = "odd", "deadly"
    with pytest.warns(TimbrelWarning, match="It is odd") as caught:
        records = [r for outcome in run_batch(moody_job, paths, jobs=jobs) for r in outcome.records]
    assert [record["path"] for record in records] == paths
    errors = {i: record["error"] for i, record in enumerate(records) if "error" in record}
    assert list(errors) == [0, 5, 400, 401, 899]
    assert "crashed" in errors[400]
    assert errors[5] == "bad: It is noise."
    assert [warning.category for warning in caught].count(TimbrelWarning) == 1


def test_results_come_before_the_work_is_done_and_stopping_ends_the_workers():
    with closing(run_batch(moody_job, ["quick", "endless"], jobs=2)) as outcomes:
        (first,) = next(outcomes).records
    assert first["worker"] != os.getpid()
    assert first["worker"] not in [child.pid for child in multiprocessing.active_children()]


def meeting_job(path):
    Path(path).touch()
    return [{"met": eventually(lambda: len(list(Path(path).parent.iterdir())) == 2)}]


def test_two_files_are_worked_on_at_once(tmp_path):
    outcomes = run_batch(meeting_job, [str(tmp_path / name) for name in "ab"], jobs=2)
    assert [outcome.records for outcome in outcomes] == [[{"met": True}]] * 2


def test_overlapping_sounds_keep_the_order_of_their_starts():
    order = [("start", "rain"), ("start", "clap"), ("end", "clap"), ("end", "rain")]
    sounds = whole_sounds(Event(kind, label, 0, 0, 1, 0) for kind, label in order)
    assert [(sound.kind, sound.label) for sound in sounds] == [("end", "rain"), ("end", "clap")]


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
