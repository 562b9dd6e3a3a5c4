import importlib.util

import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, SAMPLES, hiss, sample

import timbrel
from timbrel.dsp.bands import BANK_FILE, TOP_HZ
from timbrel.features.pieces import pieces

LABELS = sorted(path.name for path in SAMPLES.iterdir() if path.is_dir())
RATES = [8000, 11_025, 16_000, 22_050, 32_000, 44_100, 48_000, 96_000, 192_000]


def classic(samples, rate):
    return np.asarray(timbrel.measure(samples, rate, features="classic"))


def tone(hz, rate=44_100):
    return 0.3 * np.sin(2 * np.pi * hz * np.arange(rate) / rate) * np.hanning(rate)


def test_bass_and_treble_are_shares_of_power():
    assert classic(tone(100), 44_100)[:2] == pytest.approx([1, 0], abs=0.01)
    assert classic(tone(1000), 44_100)[:2] == pytest.approx([0, 0], abs=0.01)
    assert classic(tone(6000), 44_100)[:2] == pytest.approx([0, 1], abs=0.01)
    assert classic(tone(120) + 2 * tone(6000), 44_100)[:2] == pytest.approx([0.2, 0.8], abs=0.02)


def test_a_drum_has_more_attack_than_a_bowed_violin():
    drums = [classic(*sample(label, n))[2] for label in ("kick", "hihat") for n in range(8)]
    violins = [classic(*sample("violin", n))[2] for n in range(8)]
    assert min(drums) > 0.7 > max(violins)


@given(st.sampled_from(LABELS), st.floats(-60, 20), st.sampled_from(RATES[4:]))
def test_the_classic_axes_ignore_gain_and_sample_rate(label, gain_db, new_rate):
    samples, rate = sample(label)
    changed = soxr.resample(samples * 10 ** (gain_db / 20), rate, new_rate)
    assert classic(changed, new_rate) == pytest.approx(classic(samples, rate), abs=0.02)


@given(st.sampled_from(RATES), st.integers(0, 4000), st.sampled_from([0, 1e-9, 0.1, 1e4]))
def test_any_audio_has_a_finite_point_that_starts_with_the_classic_axes(rate, length, level):
    samples = hiss(length / rate, rate, level)
    point = np.asarray(timbrel.measure(samples, rate))
    assert np.isfinite(point).all()
    assert ((point[:3] >= 0) & (point[:3] <= 1)).all()
    assert point[:3] == pytest.approx(classic(samples, rate))


@given(st.lists(st.integers(0, 160_000), max_size=6))
def test_pieces_do_not_depend_on_the_blocks(cuts):
    samples = hiss(20, 8000, 0.1) * np.sin(np.arange(160_000, dtype="float32") / 3000)
    whole = list(pieces([samples], 8000, TOP_HZ))
    cut = list(pieces(np.split(samples, sorted(cuts)), 8000, TOP_HZ))
    assert len(whole) > 2
    for one, other in zip(whole, cut, strict=True):
        assert one.start == other.start
        np.testing.assert_array_equal(one.full_mel, other.full_mel)


def test_the_stored_filter_banks_are_librosas():
    spec = importlib.util.spec_from_file_location("banks", ROOT / "scripts/make_filter_banks.py")
    script = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(script)
    with np.load(BANK_FILE) as stored:
        for name, bank in script.build().items():
            np.testing.assert_allclose(stored[name], bank, atol=1e-5)
