import shutil
from collections import Counter

import numpy as np
import pytest
import soundfile

from timbrel.audio.examples import Example
from timbrel.audio.split import Split
from timbrel.errors import TimbrelWarning
from timbrel.evaluation.folds import make_folds


def folds_of(examples, split=None):
    return make_folds(examples, split, lambda *_: None)


def fold_numbers(folds):
    return {i: number for number, fold in enumerate(folds) for i in fold.test}


@pytest.fixture
def examples(tmp_path):
    rng = np.random.default_rng(0)
    made = [Example(tmp_path / f"{i}.wav", "ab"[i // 10]) for i in range(20)]
    for example in made:
        soundfile.write(example.path, rng.uniform(-0.5, 0.5, 800), 8000)
    return made


def test_each_clip_is_tested_once_and_labels_are_spread_evenly(examples):
    folds = folds_of(examples)
    assert sorted(i for fold in folds for i in fold.test) == list(range(20))
    for train, test in folds:
        assert sorted(train + test) == list(range(20))
        assert Counter(examples[i].label for i in test) == {"a": 2, "b": 2}
    assert folds == folds_of(examples)


def test_copies_in_any_format_and_pieces_share_a_fold(examples, tmp_path):
    original = examples[0].path
    shutil.copy(original, tmp_path / "copy.wav")
    soundfile.write(tmp_path / "copy.flac", *soundfile.read(original, dtype="int16"))
    twins = [Example(tmp_path / "copy.wav", "b"), Example(tmp_path / "copy.flac", "a")]
    twins += [Example(original, "a", start, start + 0.02) for start in (0, 0.03, 0.06)]
    numbers = fold_numbers(folds_of(examples + twins))
    assert {numbers[i] for i in range(20, 25)} == {numbers[0]}


def test_groups_stay_whole_and_are_joined_by_a_copy(examples):
    shutil.copy(examples[0].path, examples[19].path)
    groups = [str(i // 2) for i in range(20)]
    numbers = fold_numbers(folds_of(examples, Split("group", groups)))
    assert all(numbers[i] == numbers[i + 1] for i in range(0, 20, 2))
    assert numbers[1] == numbers[18]
    assert len(set(numbers.values())) == 5


def test_given_folds_are_kept_but_a_copy_is_withheld_from_training(examples):
    shutil.copy(examples[0].path, examples[1].path)
    with pytest.warns(TimbrelWarning, match="same audio"):
        even, odd = folds_of(examples, Split("fold", [*"xy" * 9, "x", None]))
    assert even.test == list(range(0, 20, 2))
    assert even.train == list(range(3, 20, 2))
    assert 0 not in odd.train
    assert 19 in odd.train
    assert 19 not in odd.test
