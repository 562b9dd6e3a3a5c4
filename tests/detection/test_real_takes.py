"""Guards on real audio. The limits lie a little under what scripts/bench_streams.py measures."""

from functools import cache

import numpy as np
import pytest
import soxr
from support import heard

import timbrel
from timbrel.audio.annotations import read_labels
from timbrel.audio.files import read_audio
from timbrel.evaluation.streams import Take, score_takes

trained = cache(lambda task: timbrel.train(task / "train"))


def scored(task, kind, under=None):
    model, (samples, rate) = trained(task), read_audio(task / "take.flac")
    if under is not None:
        samples = samples + np.resize(soxr.resample(under, 44_100, rate), len(samples))
    take = Take(read_labels(task / "take.txt"), heard(model, samples, rate), len(samples) / rate)
    return score_takes([take], dict.fromkeys(model.labels, kind))


@pytest.fixture(scope="module")
def everyday(data):
    """Six minutes of kitchen work and typing at 44.1 kHz, as loud as the takes' sounds."""
    rng, parts = np.random.default_rng(0), []
    for pattern, step, gap_s in ("kitchen/*/*.*", 13, 0.5), ("keyboards/*/*.*", 1, 0.12):
        for path in sorted(data.glob(pattern))[::step][:240]:
            samples, rate = read_audio(path)
            clip = soxr.resample(samples, rate, 44_100)
            pause = round(gap_s * rng.uniform(0.5, 1.5) * 44_100)
            parts.append(np.pad(clip * 0.15 / abs(clip).max(), (0, pause)))
    joined = np.concatenate(parts)
    return joined + rng.normal(0, 3e-4, len(joined)).astype("float32")


@pytest.mark.parametrize(
    ("task", "least_f1", "most_ms"),
    [
        ("beatbox-william", 0.92, 12),
        ("body", 0.82, 25),
        ("amateur-03", 0.86, 30),
        ("laptop-04", 0.8, 60),
        ("drumming-rockabilly", 0.85, 20),
    ],
)
def test_hits(data, task, least_f1, most_ms):
    score = scored(data / "streams" / task, "hit")
    assert score.f1 >= least_f1 and score.delay_ms <= most_ms


def test_words_in_quiet_and_over_everyday_sound(data, everyday):
    score = scored(data / "streams/words-digits", "bounded")
    assert score.f1 >= 0.93 and score.delay_after_end_ms <= 120 and score.untaught_labelled <= 1
    assert scored(data / "streams/words-digits", "bounded", everyday / 6).f1 >= 0.85


@pytest.mark.parametrize("task", ["body", "words-digits"])
def test_everyday_sound_is_passed_over(data, everyday, task):
    assert len(heard(trained(data / "streams" / task), everyday, 44_100)) <= 4


def test_a_hit_that_is_named_before_its_peak_is_not_taken_for_an_echo(data):
    clap, rate = read_audio(min((data / "streams/body/train/hand_clap").iterdir()))
    gated = np.tile(np.pad(clap[: round(0.12 * rate)], (round(0.08 * rate), 0)), 16)
    events = heard(trained(data / "streams/body"), gated, rate, latency=4)
    assert [event.label for event in events] == ["hand_clap"] * 16
