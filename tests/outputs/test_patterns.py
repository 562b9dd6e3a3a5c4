"""On a sample clock: nothing here waits."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from timbrel.events import Event
from timbrel.outputs.patterns import Patterns
from timbrel.outputs.rules import Rule

LAG_S, STEP_S = 0.1, 0.01
DOUBLE = Rule(sound="pop", times=2, within_ms=400)


def sent(rules, *sounds, seconds=20, **fields):
    """For sounds of (label, start, length): each event that is sent, after when it was."""
    due = []
    for label, start, length in sounds:
        began = replace(Event("start", label, start, start + 0.01, 0.9, -20), **fields)
        due += [
            (began.decided, began),
            (start + length + LAG_S, replace(began, kind="end", end=start + length)),
        ]
    due.sort(key=lambda pair: pair[0])
    patterns, events = Patterns(rules, dict.fromkeys(("pop", "hiss", "beep"), LAG_S)), []
    for now in (step * STEP_S for step in range(round(seconds / STEP_S))):
        while due and due[0][0] <= now + 1e-9:
            events += [(now, event) for event in patterns.push(due.pop(0)[1])]
        events += [(now, event) for event in patterns.advance(now)]
    return events + [(seconds, event) for event in patterns.close()]


def outline(events, kinds=("start", "end")):
    return [(round(now, 1), e.kind, e.label) for now, e in events if e.kind in kinds]


def starts(events):
    return [(now, label) for now, _, label in outline(events, ["start"])]


def pops(*times):
    return [("pop", time, 0.05) for time in times]


def test_a_double_has_another_action_than_a_single_which_waits_for_it():
    events = sent({"pop": Rule(), "double": DOUBLE}, *pops(1, 3, 3.3, 5, 5.5, 7, 7.2, 7.4))
    assert starts(events) == [
        *[(1.4, "pop"), (3.3, "double"), (5.4, "pop"), (5.9, "pop"), (7.2, "double"), (7.8, "pop")]
    ]


def test_a_single_with_no_table_of_its_own_is_not_held_back():
    assert starts(sent({"double": DOUBLE}, *pops(1, 1.3))) == [
        (1, "pop"),
        (1.3, "pop"),
        (1.3, "double"),
    ]


def test_three_beeps_turn_a_sensor_on_and_it_stays_on_between_bursts():
    rules = {"beep": Rule(times=3, within_ms=2500, off_delay_ms=5000)}
    beeps = [("beep", time, 0.5) for time in (0.5, 4, 5, 6, 8, 9, 10, 18)]
    assert outline(sent(rules, *beeps)) == [(6, "start", "beep"), (15.5, "end", "beep")]


def test_a_least_length_is_of_the_sound_and_not_of_the_wait_for_its_end():
    rules = {"hiss": Rule(), "long": Rule(sound="hiss", min_length_ms=500)}
    events = sent(rules, ("hiss", 1, 0.47), ("hiss", 3, 2))
    assert starts(events) == [(1.6, "hiss"), (3.6, "long")]


def test_repeating_stops_with_the_sound():
    events = sent({"hiss": Rule(repeat_ms=200)}, ("hiss", 1, 0.9))
    assert [round(e.start, 1) for _, e in events if e.kind == "start"] == [1, 1.2, 1.4, 1.6, 1.8]


def test_a_toggle_lasts_until_the_next_sound_or_the_end():
    assert outline(sent({"pop": Rule(toggle=True)}, *pops(1, 4, 6))) == [
        *[(1, "start", "pop"), (4, "end", "pop"), (6, "start", "pop"), (20, "end", "pop")]
    ]


def test_a_pause_releases_what_is_held_and_lets_nothing_by():
    rules = {"pop": Rule(toggle=True), "beep": Rule(pause=True)}
    sounds = *pops(1, 4, 7), ("hiss", 2, 3), ("beep", 3, 0.1), ("beep", 6, 0.1)
    assert outline(sent(rules, *sounds))[2:-1] == [
        (3, "end", "pop"),
        (3, "end", "hiss"),
        (7, "start", "pop"),
    ]


@pytest.mark.parametrize(
    ("rule", "times"),
    [
        (Rule(cooldown_ms=500), [1, 1.6]),
        (Rule(min_confidence=0.95), []),
        (Rule(min_level=-10), []),
        (Rule(min_level=-30, min_confidence=0.5), [1, 1.3, 1.6]),
    ],
)
def test_limits_hold_back_a_start_and_its_end(rule, times):
    events = sent({"pop": rule}, *pops(1, 1.3, 1.6))
    assert starts(events) == [(time, "pop") for time in times] and len(events) == 2 * len(times)


RULES = st.builds(
    Rule,
    times=st.integers(1, 3),
    **{
        name: st.sampled_from([0, 150, 700])
        for name in ("within_ms", "min_length_ms", "repeat_ms", "off_delay_ms")
    },
    **{name: st.booleans() for name in ("toggle", "pause")},
)


@given(RULES, RULES, st.lists(st.floats(0.05, 0.8), max_size=12))
def test_whatever_the_rules_each_start_gets_one_end(single, pattern, lengths):
    sounds = [("pop", sum(lengths[:n]) + 0.15 * n, length) for n, length in enumerate(lengths)]
    sounding = {}
    for _, event in sent(
        {"pop": single, "more": replace(pattern, sound="pop")}, *sounds, seconds=12
    ):
        if event.kind == "start":
            assert sounding.setdefault(event.label, event) is event
        else:
            assert sounding.pop(event.label).start == event.start <= event.end
    assert not sounding
