"""Hits that coincide, rolls, and how hard a hit was. All of it is synthetic."""

from collections import Counter

import numpy as np
import pytest
from support import at_rate, copy_samples, heard, hiss, mix, write

import timbrel
from timbrel.audio.examples import find_examples
from timbrel.outputs.notes import Instrument

RATE = 32_000
DRUMS = ("clap", "hihat", "kick")
# Each sample is another drum. From 10 on they are not taught; a drummer plays the ones that were.
TAUGHT = 3
BAR = (("kick", "hihat"), ("hihat",), ("clap",), ("hihat",), ("kick", "hihat"), ("kick", "clap"))


def hit(label, number, peak=0.2):
    samples = at_rate(label, number, RATE)
    return samples * (peak / abs(samples).max())


def played(strokes, numbers=(2, TAUGHT, 4), seed=0):
    """`strokes` maps a time to its labels."""
    rng, take = np.random.default_rng(seed), hiss(max(strokes) + 1, RATE, 1e-4)
    for at, labels in strokes.items():
        for label in labels:
            take = mix(take, RATE, {at: hit(label, rng.choice(numbers), rng.uniform(0.15, 0.25))})
    return take


def named(events, strokes):
    """For each stroke, the labels that were given."""
    return [{e.label for e in events if abs(e.start - at) < 0.03} for at in strokes]


@pytest.fixture(scope="module")
def kit(tmp_path_factory):
    return timbrel.train(copy_samples(tmp_path_factory.mktemp("kit"), **dict.fromkeys(DRUMS, 10)))


def test_hits_that_coincide_each_get_their_event(kit):
    strokes = {1 + 0.3 * n: BAR[n % 6] for n in range(48)}
    events = heard(kit, played(strokes), RATE)
    answers = list(zip(named(events, strokes), strokes.values(), strict=True))
    assert sum(found == set(labels) for found, labels in answers) >= 38
    assert sum(len(found - set(labels)) for found, labels in answers) <= 3


def test_hits_made_one_at_a_time_come_in_no_pairs(kit):
    strokes = {1 + 0.2 * n: [DRUMS[n % 7 % 3]] for n in range(60)}
    found = named(heard(kit, played(strokes, range(12)), RATE), strokes)
    assert Counter(map(len, found))[1] >= 57 and max(map(len, found)) == 1


def test_marks_that_coincide_teach_a_drum_that_is_never_alone(tmp_path):
    bar = (("kick", "hihat"), ("hihat",), ("clap",), ("hihat",))
    strokes = {0.5 + 0.3 * n: bar[n % 4] for n in range(32)}
    write(tmp_path / "take.wav", played(strokes, range(10)), RATE)
    marks = [(at + 0.004 * n, one) for at, own in strokes.items() for n, one in enumerate(own)]
    (tmp_path / "take.txt").write_text("".join(f"{at}\t{at}\t{one}\n" for at, one in marks))
    assert {
        (e.label, round(e.end - e.start, 1)) for e in find_examples(tmp_path) if e.together
    } == {
        ("kick", 0.3),
        ("hihat", 0.3),
    }
    found = named(heard(timbrel.train(tmp_path), played(strokes, seed=1), RATE), strokes)
    assert sum(one == set(own) for one, own in zip(found, strokes.values(), strict=True)) >= 29


@pytest.mark.parametrize("label", DRUMS)
def test_each_stroke_of_a_roll_is_an_event(kit, label):
    events = heard(kit, played({1 + 0.05 * n: [label] for n in range(32)}, [TAUGHT]), RATE)
    assert 30 <= sum(event.label == label for event in events) <= len(events) <= 33


@pytest.mark.parametrize("label", DRUMS)
def test_a_stroke_and_its_echoes_are_one(kit, label):
    sounds = {1 + n + 0.15 * k: hit(label, TAUGHT, 0.3 / 5**k) for n in range(6) for k in range(3)}
    assert len(heard(kit, mix(hiss(8, RATE), RATE, sounds), RATE)) == 6


@pytest.mark.parametrize("label", DRUMS)
@pytest.mark.parametrize("level", ["level_db", "peak_db"], ids=["live", "offline"])
def test_velocity_follows_the_strength_alone(kit, label, level):
    sounds = {1 + 0.5013 * n: hit(label, TAUGHT, 0.2 / 2 ** (n % 3)) for n in range(18)}
    events = heard(kit, mix(hiss(11, RATE, 1e-4), RATE, sounds), RATE)
    instrument = Instrument(kit.summary.level_db, {})
    velocities = [instrument.velocity(label, getattr(event, level)) for event in events]
    hard, middle, soft = np.reshape(velocities, (6, 3)).T
    assert max(map(np.ptp, (hard, middle, soft))) <= 5
    assert hard.min() > middle.max() and middle.min() > soft.max()


def test_each_drum_of_a_pair_has_its_own_level(kit):
    kick, hat = hit("kick", TAUGHT, 0.4), hit("hihat", TAUGHT, 0.15)
    alone = heard(kit, mix(hiss(3, RATE), RATE, {1: kick, 2: hat}), RATE)
    take = mix(hiss(6, RATE), RATE, {1 + n / 2: kick for n in range(8)})
    take = mix(take, RATE, {1 + n / 2: hat for n in range(8)})
    last = {event.label: event.level_db for event in heard(kit, take, RATE)[-2:]}
    assert last == pytest.approx({event.label: event.peak_db for event in alone}, abs=4)


def test_two_lasting_sounds_and_a_hit_over_them_are_all_named(tmp_path):
    def lasting(label, seconds, seed):
        time = np.arange(seconds * RATE) / RATE
        if label == "hiss":
            return np.diff(hiss(seconds, RATE, 0.03, seed), append=np.float32(0))
        return sum(0.05 / n * np.sin(2 * np.pi * n * (110 + seed) * time) for n in range(1, 9))

    for label in ("hiss", "hum"):
        for seed in range(6):
            write(tmp_path / label / f"{seed}.wav", lasting(label, 4, seed), RATE)
    model = timbrel.train(copy_samples(tmp_path, clap=10))
    take = mix(hiss(12, RATE), RATE, {1: (lasting("hiss", 10, 7) + lasting("hum", 10, 2)) / 4})
    seconds = Counter()
    for event in heard(model, mix(take, RATE, {6: hit("clap", 11, 0.9)}), RATE):
        seconds[event.label] += event.end - event.start
    assert min(seconds["hiss"], seconds["hum"]) > 8 and 0 < seconds["clap"] < 1
