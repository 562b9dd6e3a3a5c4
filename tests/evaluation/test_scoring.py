from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from timbrel.audio.annotations import Span
from timbrel.audio.examples import Example
from timbrel.evaluation.clips import Answer, score_clips, wilson_interval
from timbrel.evaluation.streams import Take, score_takes
from timbrel.events import Event, Result

KINDS = {"clap": "hit", "snap": "hit", "yes": "bounded", "rain": "lasting"}


def answer(truth, nearest, label=None, confidence=0.9):
    result = Result(label or nearest, nearest, confidence, 0, 0, 0)
    return Answer(Example(Path(f"{truth}.wav"), truth), result)


def event(label, start, end=None, wait=0.01):
    return Event("end", label, start, start + wait, 0.9, -20, end=end or start + 0.1)


def score(spans, events, seconds=60):
    return score_takes([Take([Span(*span) for span in spans], events, seconds)], KINDS)


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("abc")), min_size=1))
def test_clip_figures_equal_scikit_learns(pairs):
    metrics = pytest.importorskip("sklearn.metrics")
    truth, nearest = zip(*pairs, strict=True)
    ours = score_clips([answer(*pair) for pair in pairs], ["a", "b", "c"])
    precision, recall, *_ = metrics.precision_recall_fscore_support(
        truth, nearest, labels=[*"abc"], average=None, zero_division=0
    )
    assert ours.accuracy == pytest.approx(metrics.accuracy_score(truth, nearest))
    assert ours.confusion == metrics.confusion_matrix(truth, nearest, labels=[*"abc"]).tolist()
    assert [row.precision or 0 for row in ours.labels.values()] == pytest.approx(precision)
    assert [row.recall or 0 for row in ours.labels.values()] == pytest.approx(recall)


@pytest.mark.parametrize("right", [0, 7, 20])
def test_the_interval_equals_scipys(right):
    from scipy.stats import binomtest

    expected = binomtest(right, 20).proportion_ci(method="wilson")
    assert wilson_interval(right, 20) == pytest.approx(tuple(expected), abs=1e-6)


def test_unknown_silent_background_and_suspect_clips():
    answers = [
        answer("a", "a", "unknown"),
        answer("a", None, "unknown"),
        answer("a", "b", confidence=0.6),
        answer("b", "a", confidence=0.99),
        answer("b", "a", confidence=0.4),
        answer("_background", "a"),
        answer("_background", "a", "unknown"),
    ]
    scored = score_clips(answers, ["a", "b"])
    assert (scored.clips, scored.accuracy, scored.unknown, scored.silent) == (5, 0.2, 0.4, 1)
    assert (scored.untaught, scored.untaught_labelled) == (2, 1)
    assert [suspect.confidence for suspect in scored.suspects] == [0.99, 0.6]


def test_hits_match_one_to_one_within_their_tolerance():
    spans = [(1, 1.1, "clap"), (2, 2.1, "clap"), (3, 3.1, "snap"), (4, 4.5, "yes")]
    events = [event("clap", 0.97), event("clap", 1.01), event("clap", 2.1), event("clap", 3)]
    scored = score(spans, [*events, event("yes", 4.1, wait=0.5)])
    assert (scored.right, scored.missed, scored.false) == (2, 2, 3)
    assert scored.f1 == pytest.approx(4 / 9)
    assert scored.false_per_hour == 180
    assert scored.labels["clap"].delay_ms == pytest.approx(20)
    assert scored.labels["yes"].delay_after_end_ms == pytest.approx(100)


def test_an_event_is_false_on_an_untaught_sound_and_dropped_on_an_unscored_one():
    spans = [(1, 2, "other"), (3, 4, "cough"), (5, 5, "?"), (6, 6, "clap")]
    scored = score(spans, [event("clap", 1.5), event("snap", 5.02), event("clap", 6)])
    assert (scored.right, scored.false, scored.untaught, scored.untaught_labelled) == (1, 1, 2, 1)


def test_lasting_sounds_are_scored_by_the_second():
    events = [event("rain", 2, 5, wait=1), event("rain", 6, 12), event("rain", 20, 21)]
    scored = score([(0, 10, "rain")], events)
    assert scored.f1 == pytest.approx(2 * 7 / (10 + 10))
    assert (scored.right, scored.false, scored.events_per_sound) == (1, 1, 3)
    assert scored.delay_ms == pytest.approx(3000)


def test_an_hour_of_rain_does_not_hide_a_missed_clap():
    scored = score([(0, 3600, "rain"), (5, 5, "clap")], [event("rain", 0, 3600)], 3600)
    assert scored.f1 == 0.5


def test_a_recording_with_no_marks_has_only_false_events():
    scored = score([], [event("clap", 1)], seconds=1800)
    assert (scored.f1, scored.delay_ms, scored.false_per_hour) == (None, None, 2)
