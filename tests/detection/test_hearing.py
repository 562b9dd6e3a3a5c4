"""Kinds of sound, and of example, that a detector is easily deaf to. All of it is synthetic."""

from itertools import pairwise, product

import numpy as np
import pytest
import soundfile
from scipy.signal import butter, sosfilt
from support import at_rate, copy_samples, heard, hiss, mix, talk, write

import timbrel

RATE = 32_000
HITS = ("clap", "hihat", "kick")
WORDS = ("forward", "stop", "louder")


def hit(label, number, peak=0.3):
    samples = at_rate(label, number, RATE)
    return samples * (peak / abs(samples).max())


def fan(seconds, seed, level=0.05):
    low_pass = butter(2, 3000, fs=RATE, output="sos")
    return sosfilt(low_pass, hiss(seconds, RATE, level, seed)).astype("float32")


def beeps(hz, seconds, count):
    time = np.arange(round(seconds * RATE)) / RATE
    beep = 0.3 * np.sin(2 * np.pi * hz * time) * np.minimum(np.minimum(time, time[::-1]) / 0.005, 1)
    return np.tile(np.pad(beep, (0, len(beep))), count)


def keys(seconds, seed, peak):
    """Typing: a click and a thud, four to ten times a second."""
    rng, time = np.random.default_rng(seed), np.arange(RATE // 20) / RATE
    strokes, at = {}, 0.1
    while at < seconds - 0.1:
        click = np.sin(2 * np.pi * rng.normal(3300, 200) * time) * np.exp(-time / 0.002)
        thud = np.sin(2 * np.pi * rng.normal(420, 30) * time) * np.exp(-time / 0.008)
        strokes[at] = peak * rng.uniform(0.3, 0.5) * (click + thud)
        at += rng.uniform(0.1, 0.25)
    return mix(hiss(seconds, RATE, 1e-4, seed), RATE, strokes)


def names(events):
    return [event.label for event in events]


def right(events, played, tolerance=0.05):
    return sum(
        any(event.label == label and abs(event.start - at) <= tolerance for event in events)
        for at, label in played.items()
    )


PLAYED = {1 + 0.9 * n: HITS[n % 3] for n in range(12)}


def performance(under):
    sounds = {at: hit(label, 10 + n // 3) for n, (at, label) in enumerate(PLAYED.items())}
    return mix(under, RATE, sounds)


@pytest.fixture(scope="module")
def kit(tmp_path_factory):
    return timbrel.train(copy_samples(tmp_path_factory.mktemp("kit"), **dict.fromkeys(HITS, 10)))


@pytest.fixture(scope="module")
def commands(tmp_path_factory):
    folder = copy_samples(tmp_path_factory.mktemp("commands"), clap=10)
    for word in WORDS:
        for speed in range(130, 200, 12):
            write(folder / word / f"{speed}.wav", talk(word, RATE, speed=speed), RATE)
    return timbrel.train(folder)


def test_hits_taught_beside_a_machine_are_heard_in_quiet(tmp_path):
    for label in HITS:
        for number in range(10):
            noisy = mix(fan(2, number, 0.02), RATE, {0.5: hit(label, number, 0.5)})
            write(tmp_path / label / f"{number}.wav", noisy, RATE)
    events = heard(timbrel.train(tmp_path), performance(hiss(13, RATE)), RATE)
    assert right(events, PLAYED) >= 10 and len(events) <= 13


def test_hits_among_typing_are_heard_and_the_typing_is_not(kit):
    events = heard(kit, performance(keys(13, 0, 0.08)), RATE)
    assert right(events, PLAYED) >= 11 and len(events) <= 13
    assert heard(kit, keys(60, 1, 0.3), RATE) == []


def test_typing_can_be_taught_though_the_background_has_it(tmp_path):
    for seed in range(5):
        write(tmp_path / "typing" / f"{seed}.wav", keys(3, seed, 0.3), RATE)
    model = timbrel.train(copy_samples(tmp_path, whistle=5))
    events = heard(model, mix(hiss(8, RATE), RATE, {2: keys(4, 9, 0.3)}), RATE)
    assert set(names(events)) == {"typing"} and all(1.9 < e.start < 6 for e in events)
    assert model.classify(keys(3, 9, 0.3), RATE).label == "typing"


@pytest.mark.parametrize("under", [hiss(13, RATE), keys(13, 2, 0.1)], ids=["quiet", "typing"])
def test_words_need_no_silence_around_them(commands, under):
    played = {1 + 2 * n: WORDS[n % 3] for n in range(6)}
    sounds = {at: talk(word, RATE, speed=150 + 4 * at) for at, word in played.items()}
    events = heard(commands, mix(under, RATE, sounds), RATE)
    assert right(events, played, 0.2) == len(events) == 6


def test_other_talk_is_not_a_command(commands):
    text = "The kettle is on the table, and we will have some tea when they come back from town."
    assert heard(commands, mix(hiss(8, RATE), RATE, {1: talk(text, RATE)}), RATE) == []


def test_a_latency_cap_keeps_the_hits_between_words(commands):
    sounds = {1 + 2 * n: talk(WORDS[n % 3], RATE) for n in range(5)}
    claps = {2.2 + 2 * n: "clap" for n in range(5)}
    sounds |= {at: hit("clap", 10 + n) for n, at in enumerate(claps)}
    assert right(heard(commands, mix(hiss(12, RATE), RATE, sounds), RATE, latency=50), claps) == 5


def test_each_burst_of_an_alarm_is_one_event(tmp_path):
    def alarm(label, number):
        burst = beeps(3050 + 40 * number, *{"gas": (0.1, 4), "smoke": (0.5, 3)}[label])
        return mix(hiss(10, RATE, 0.002, number), RATE, {0.5: burst, 6: burst})

    for label in ("gas", "smoke"):
        for number in (0, 1, 3, 4, 5):
            write(tmp_path / label / f"{number}.wav", alarm(label, number), RATE)
    model = timbrel.train(tmp_path)
    events = heard(model, alarm("gas", 2), RATE)
    assert [(e.label, round(e.start, 1)) for e in events] == [("gas", 0.5), ("gas", 6)]
    assert set(names(heard(model, alarm("smoke", 2), RATE))) == {"smoke"}


def test_a_fan_is_one_event_for_as_long_as_it_runs_and_a_quiet_room_is_none(tmp_path):
    for seed in range(10):
        write(tmp_path / "fan" / f"{seed}.wav", fan(5, seed), RATE)
    model = timbrel.train(tmp_path)
    for seconds in (10, 90):
        [event] = heard(model, np.pad(fan(seconds, 11), 3 * RATE), RATE)
        assert (event.start, event.end) == pytest.approx((3, 3 + seconds), abs=0.1)
        # Only the beginning holds the attack, and it is long gone when the sound ends.
        assert event.attack > 0.5
    assert names(heard(model, fan(10, 12), RATE)) == ["fan"]
    assert heard(model, np.pad(fan(20, 13, 3e-4), (RATE // 4, 0)), RATE) == []


def test_a_hit_at_the_very_start_and_one_at_the_very_end(kit):
    for label in HITS:
        sound = hit(label, 11)[RATE // 250 :]
        assert names(heard(kit, mix(hiss(1, RATE), RATE, {0.001: sound}), RATE)) == [label]
        ending = mix(hiss(1.06, RATE), RATE, {1: sound[: RATE // 20]})
        [event] = heard(kit, ending, RATE)
        assert event.label == label and max(event.end, event.decided) <= 1.06


def test_hits_with_digital_silence_between_them_at_the_shortest_latency(kit):
    gated = np.tile(np.pad(hit("clap", 0)[RATE // 200 :][: RATE // 8], (RATE // 12, 0)), 16)
    assert names(heard(kit, gated, RATE, latency=4)) == ["clap"] * 16


def test_a_small_mp3_is_heard_like_the_original(kit, tmp_path):
    take = performance(hiss(13, RATE))
    soundfile.write(
        tmp_path / "take.mp3", take, RATE, compression_level=0.85, bitrate_mode="CONSTANT"
    )
    events = [event for event in kit.listen(tmp_path / "take.mp3") if event.kind == "end"]
    assert right(events, PLAYED) >= right(heard(kit, take, RATE), PLAYED) - 1 >= 10


def test_a_hit_that_was_cut_short_is_still_tagged(kit):
    for label, number in product(("clap", "kick"), (11, 12, 13)):
        assert kit.classify(hit(label, number)[: RATE // 10], RATE).label == label


def test_takes_of_several_hits_teach_single_ones(tmp_path):
    for label in HITS:
        sounds = {0.1 + n: hit(label, n) for n in range(6)}
        write(
            tmp_path / "takes" / label / "take.wav", mix(hiss(6.5, RATE, 1e-5), RATE, sounds), RATE
        )
    files = copy_samples(tmp_path / "files", **dict.fromkeys(HITS, 6))

    def named(model):
        tried = product(HITS, range(6, 12))
        return sum(model.classify(hit(label, n), RATE).label == label for label, n in tried)

    assert named(timbrel.train(tmp_path / "takes")) >= named(timbrel.train(files)) - 1 >= 9


def test_steady_noise_is_unknown_to_a_model_of_a_few_hits(tmp_path):
    model = timbrel.train(copy_samples(tmp_path, clap=5, kick=5))
    noises = [fan(5, 0), hiss(5, RATE, 0.05), hiss(5, RATE, 0.02) + keys(5, 0, 0.2)]
    assert [model.classify(noise, RATE).label for noise in noises] == ["unknown"] * 3


@pytest.mark.parametrize("classifier", ["kdtree", "linear"])
def test_the_chosen_classifier_listens(tmp_path, classifier):
    model = timbrel.train(copy_samples(tmp_path, **dict.fromkeys(HITS, 10)), classifier=classifier)
    assert {each.scorer.classifier for each in model.detector.scorers} == {classifier}
    events = heard(model, performance(hiss(13, RATE)), RATE)
    assert right(events, PLAYED) >= 10 and len(events) <= 13


def test_strictness_trades_misses_for_false_events_a_little_at_a_time(kit):
    take = np.concatenate((performance(keys(13, 3, 0.3)), keys(13, 4, 0.3)))
    counts = [len(heard(kit, take, RATE, strictness=s)) for s in np.linspace(0, 1, 11)]
    assert all(later <= earlier + 1 for earlier, later in pairwise(counts))
    assert counts[0] >= len(PLAYED) > counts[-1] and len(set(counts)) >= 4


def test_a_lone_labels_confidence_falls_as_the_sound_is_buried(tmp_path):
    model = timbrel.train(copy_samples(tmp_path, clap=10))

    def confidence(noise):
        take = mix(fan(3, 0, noise), RATE, {2: hit("clap", 11)})
        return max(event.confidence for event in heard(model, take, RATE, strictness=0))

    assert 0 < confidence(0.06) < confidence(1e-4) < 1
