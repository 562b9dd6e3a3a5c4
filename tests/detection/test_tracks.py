import numpy as np

from timbrel.detection.candidates import Window
from timbrel.detection.detector import Profile
from timbrel.detection.tracks import Tracker, Vote

DRUM, PA, RAIN = range(3)
PROFILES = (
    Profile(100, 20, 0, sustained=False, window_ms=256, level_db=-20, examples=9),
    Profile(200, 110, 0, sustained=False, window_ms=256, level_db=-20, examples=9),
    Profile(5000, 110, 100, sustained=True, window_ms=1024, level_db=-20, examples=9),
)


def onset(label, at_ms):
    return Vote(
        at_ms + 8, at_ms, at_ms + 8, -20, -60, label, True, 0.9, None, Window("onset", 8), None
    )


def window(label, now_ms, start_ms=None, *, accepted=True):
    length_ms = PROFILES[label].window_ms
    start_ms = start_ms or now_ms - length_ms
    return Vote(
        now_ms,
        start_ms,
        now_ms,
        -20,
        -60,
        label,
        accepted,
        0.9,
        None,
        Window("sliding", length_ms),
        None,
    )


def sounds(votes, loud_ms):
    """The label, start and end of each, where the level is up between the times `loud_ms`."""
    tracker, times_ms = Tracker(PROFILES), np.arange(0, 10_000, 2)
    tracker.levels_db.append(np.where((times_ms >= loud_ms[0]) & (times_ms < loud_ms[1]), -20, -60))
    changes = [change for vote in votes for change in tracker.count(vote)] + tracker.close(10_000)
    return sorted((t.vote.label, t.start_ms, t.end_ms) for _, t, ended in changes if ended)


def test_one_hit_is_named_once_by_all_the_windows_that_see_it():
    votes = [onset(DRUM, 1000), onset(PA, 1020), window(PA, 1152, 1000)]
    assert sounds(votes, (1000, 1100)) == [(DRUM, 1000, 1100)]


def test_a_second_stroke_ends_the_first_but_a_sounds_own_body_is_no_stroke():
    assert sounds([onset(DRUM, 1000), onset(DRUM, 1060)], (1000, 1160)) == [
        (DRUM, 1000, 1060),
        (DRUM, 1060, 1160),
    ]
    assert sounds([onset(PA, 1000), onset(PA, 1060)], (1000, 1200)) == [(PA, 1000, 1200)]


def test_a_lasting_sound_is_dated_from_its_first_window_and_outlives_a_hit():
    votes = [
        window(RAIN, now, max(now - 1024, 1000), accepted=now > 2500)
        for now in range(1280, 6000, 256)
    ]
    votes = sorted([*votes, onset(DRUM, 4000)], key=lambda vote: vote.now_ms)
    assert sounds(votes, (1000, 6000)) == [(DRUM, 4000, 4100), (RAIN, 1000, 6000)]


def test_a_sound_ends_when_no_window_vouches_for_it_though_the_room_stays_loud():
    [(_, _, end_ms)] = sounds([window(RAIN, now) for now in range(2048, 4000, 256)], (1000, 9000))
    assert 3500 < end_ms < 4000
