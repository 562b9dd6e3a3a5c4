import numpy as np
import pytest
from support import hiss, mix

from timbrel.dsp.onsets import OnsetDetector

RATE = 32_000


def onsets_ms(samples, block=10**9):
    detector = OnsetDetector(RATE, 15_200, keep_ms=200)
    blocks = np.split(samples, range(block, len(samples), block))
    return [2 * frame for part in blocks for frame in detector.push(part)]


def test_a_click_is_noticed_within_two_milliseconds():
    take = mix(hiss(1, RATE), RATE, {0.5: hiss(0.002, RATE, 0.1)})
    assert [ms for ms in onsets_ms(take) if 450 < ms < 600] == [pytest.approx(500, abs=2)]


@pytest.mark.parametrize("seed", range(5))
def test_a_soft_sound_little_over_the_noise_is_noticed(seed):
    swell = hiss(0.2, RATE, 0.02, seed) * np.minimum(np.arange(RATE // 5) / (0.03 * RATE), 1)
    take = mix(hiss(1, RATE, 0.01, seed + 9), RATE, {0.5: swell})
    assert any(500 <= ms <= 545 for ms in onsets_ms(take))


def test_blocks_change_nothing():
    take = mix(hiss(2, RATE), RATE, {at: hiss(0.05, RATE, 0.01) for at in (0.3, 0.9, 1.2)})
    assert onsets_ms(take, 37) == onsets_ms(take) != []
