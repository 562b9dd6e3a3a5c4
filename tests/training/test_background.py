import numpy as np
import pytest

from timbrel.detection.candidates import Window
from timbrel.features.recipe import Recipe
from timbrel.training import background
from timbrel.training.workers import Workers


def test_half_an_hour_ships_in_under_ten_megabytes():
    files = sorted(background.FOLDER.glob("*.opus"))
    assert len(files) == 30 and sum(path.stat().st_size for path in files) < 10**7
    samples = background.minute(29, 8000)
    assert len(samples) == 60 * 8000
    assert samples.reshape(12, -1).std(axis=1).min() > 1e-3


@pytest.fixture
def measured(tmp_path, monkeypatch):
    """Gives the points of one window, and whether they had to be measured."""
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_: tmp_path / "cache")
    monkeypatch.setitem(background.MINUTES, "sliding", 1)

    def measure():
        stages, window = [], Window("sliding", 256)
        workers = Workers(lambda stage, *_: stages.append(stage))
        found = background.candidates(Recipe.named("full", 3800), 8000, (window,), workers)
        return found[window].candidates.points, bool(stages)

    return measure


def test_its_points_are_kept_and_a_damaged_cache_is_made_again(measured, tmp_path):
    first, _ = measured()
    again, afresh = measured()
    assert np.array_equal(first, again) and not afresh
    [kept] = tmp_path.rglob("*.npz")
    kept.write_bytes(kept.read_bytes()[:5000])
    again, afresh = measured()
    assert np.array_equal(first, again) and afresh


def test_no_cache_folder_is_needed(measured, tmp_path):
    (tmp_path / "cache").touch()
    assert len(measured()[0]) > 100
