import multiprocessing
import os
import time
import warnings
from contextlib import closing
from pathlib import Path

import pytest
from rig import eventually

from timbrel.batch.jobs import whole_sounds
from timbrel.batch.running import run_batch
from timbrel.errors import AudioError, TimbrelWarning
from timbrel.events import Event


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
    assert [record["met"] for outcome in outcomes for record in outcome.records] == [True, True]


def test_overlapping_sounds_keep_the_order_of_their_starts():
    order = [("start", "rain"), ("start", "clap"), ("end", "clap"), ("end", "rain")]
    sounds = whole_sounds(Event(kind, label, 0, 0, 1, 0) for kind, label in order)
    assert [(sound.kind, sound.label) for sound in sounds] == [("end", "rain"), ("end", "clap")]
