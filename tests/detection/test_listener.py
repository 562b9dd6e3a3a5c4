import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st
from support import copy_samples, heard, hiss, mix, sample, write

import timbrel
from timbrel.audio.annotations import read_labels
from timbrel.cli.demo import PERFORMANCE

TAKE, RATE = soundfile.read(PERFORMANCE, dtype="float32")
PLAYED = read_labels(PERFORMANCE.with_suffix(".txt"))


def at_rate(label, number=0):
    return soxr.resample(*sample(label, number), RATE)


def outline(events):
    return [(e.kind, e.label, e.start, e.decided, e.end, round(e.confidence, 2)) for e in events]


@settings(max_examples=8)
@given(st.lists(st.integers(100, 9000) | st.integers(0, 5), min_size=1, max_size=20), st.booleans())
def test_blocks_of_any_size_give_the_same_events(model, sizes, unknown):
    take = TAKE[3 * RATE : 9 * RATE]
    whole, blocks = (model.listener(RATE, unknown=unknown) for _ in range(2))
    expected = whole.push(take) + whole.close()
    cuts = np.cumsum(np.resize([*sizes, 997], len(take)))
    events = []
    for block in np.split(take, cuts[cuts < len(take)]):
        events += blocks.push(block)
    assert len(expected) >= 10
    assert outline(events + blocks.close()) == outline(expected)


def test_an_event_comes_in_the_block_that_decides_it(model):
    listener, starts = model.listener(RATE), 0
    for stop in range(64, 8 * RATE, 64):
        for event in listener.push(TAKE[stop - 64 : stop]):
            if event.kind == "start":
                starts += 1
                assert stop - 64 < round(event.decided * RATE) <= stop
    assert starts == sum(span.start < 8 for span in PLAYED)


@pytest.mark.parametrize(("rate", "gain"), [(RATE, 0.1), (44_100, 1), (192_000, 1)])
def test_each_sound_is_one_event_at_any_rate_and_gain(model, rate, gain):
    events = heard(model, soxr.resample(gain * TAKE, RATE, rate), rate)
    assert [event.label for event in events] == [span.label for span in PLAYED]
    for event, span in zip(events, PLAYED, strict=True):
        assert event.start == pytest.approx(span.start, abs=0.1)
        assert event.start <= event.decided and event.start < event.end


@pytest.mark.parametrize("level", [0, 1e-4, 0.02])
def test_steady_noise_is_no_event_even_when_it_is_switched_on(model, level):
    assert heard(model, np.append(np.zeros(RATE // 4), hiss(20, RATE, level)), RATE) == []


@pytest.mark.parametrize("latency", [4, 15, 100, 600])
def test_no_label_waits_longer_than_the_latency_cap(model, latency):
    events = heard(model, TAKE, RATE, latency=latency)
    assert len(events) >= 6
    assert max(event.decided - event.start for event in events) <= latency / 1000 + 1e-9


@pytest.mark.parametrize(("block", "cause"), [(np.zeros((64, 2)), "mono"), ([0.0, np.nan], "NaN")])
def test_a_bad_block_is_refused_and_listening_goes_on(model, block, cause):
    listener = model.listener(RATE)
    with pytest.raises(timbrel.TimbrelError, match=cause):
        listener.push(block)
    assert listener.push((TAKE[: 2 * RATE] * 32_767).astype("int16"))[0].label == "kick"


def test_min_level_leaves_out_quiet_sounds(model):
    take = mix(hiss(3, RATE, 1e-5), RATE, {1: at_rate("clap") / 20, 2: at_rate("clap")})
    quiet, loud = heard(model, take, RATE)
    gate = (quiet.level_db + loud.level_db) / 2
    assert [round(event.start) for event in heard(model, take, RATE, min_level=gate)] == [2]


def test_untaught_sounds_are_reported_on_request(model):
    time = np.arange(RATE // 2) / RATE
    siren = np.sign(np.sin(2 * np.pi * (700 * time + 8 * np.sin(60 * time)))) * 0.1
    take = mix(hiss(3, RATE), RATE, {1: siren * np.hanning(len(time))})
    assert heard(model, take, RATE) == []
    [event] = heard(model, take, RATE, unknown=True)
    assert (event.label, round(event.start)) == ("unknown", 1)


def test_a_hits_echo_is_not_another_sound(model):
    echo = hiss(2, RATE, 0.01) * np.exp(-8 * np.arange(2 * RATE) / RATE)
    take = mix(hiss(4, RATE, 1e-5), RATE, {1: at_rate("clap"), 1.01: echo})
    assert [event.label for event in heard(model, take, RATE, unknown=True)] == ["clap"]


def test_a_clap_during_rain_is_its_own_event(tmp_path):
    def rain(seconds, seed):
        return np.convolve(hiss(seconds, RATE, 0.01, seed), [0.5, 0.4, 0.2], "same")

    for seed in range(4):
        write(tmp_path / "rain" / f"{seed}.wav", rain(4, seed), RATE)
    model = timbrel.train(copy_samples(tmp_path, clap=10))
    sounds = {1: rain(8, 9), 4: at_rate("clap", 11), 6: at_rate("clap", 12)}
    shower, *claps = heard(model, mix(hiss(11, RATE), RATE, sounds), RATE)
    assert shower.label == "rain"
    assert (shower.start, shower.end) == pytest.approx((1, 9), abs=0.1)
    assert [(clap.label, round(clap.start, 1)) for clap in claps] == [("clap", 4), ("clap", 6)]
    [shower] = heard(model, mix(hiss(11, RATE), RATE, {1: rain(8, 9)}), RATE, latency=100)
    assert (shower.label, shower.end) == ("rain", pytest.approx(9, abs=0.1))
