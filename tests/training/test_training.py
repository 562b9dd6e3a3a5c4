import shutil

import numpy as np
import pytest
import soxr
from support import SAMPLES, at_rate, copy_samples, heard, hiss, mix, run, sample, write

import timbrel
from timbrel import TimbrelWarning
from timbrel.audio.examples import find_examples
from timbrel.training.train import train_many

RATE = sample("clap")[1]


def tagger(folder, **options):
    """A model that tags only, which is quicker to train."""
    examples = find_examples(folder)
    [models] = train_many(examples, [range(len(examples))], **options)
    return models if "classifiers" in options else models["auto"]


def named(model, label, numbers):
    return [model.classify(*sample(label, number)).label for number in numbers]


def beep(hz, seconds, rate, seed=0):
    time = np.arange(round(seconds * rate)) / rate
    return 0.3 * np.sin(2 * np.pi * hz * time) + hiss(seconds, rate, 0.003, seed)


def test_the_command_gives_the_same_model_and_a_summary_of_it(model_path, tmp_path):
    shutil.copytree(SAMPLES, tmp_path / "elsewhere")
    done = run("train", tmp_path / "elsewhere", "-o", tmp_path / "m", check=True)
    assert (tmp_path / "m").read_bytes() == model_path.read_bytes()
    for words in (
        "violin",
        "chosen by cross-validation",
        "accuracy on whole",
        "Found live",
        "False events",
    ):
        assert words in done.stdout
    assert run("info", model_path).stdout == done.stdout


def test_the_command_replaces_only_a_model(tmp_path):
    take = write(tmp_path / "take.wav", *sample("kick"))
    before = take.read_bytes()
    assert run("train", SAMPLES, "-o", take).returncode == 1
    assert take.read_bytes() == before


def test_remembered_measurements_change_nothing(tmp_path):
    folder, memory, stages = copy_samples(tmp_path / "kit", kick=3, clap=3), {}, {}
    timbrel.train(folder, memory=memory)
    write(min((folder / "kick").iterdir()), *sample("kick", 9))
    again = timbrel.train(folder, memory=memory, progress=lambda s, _, n: stages.update({s: n}))
    again.save(tmp_path / "again")
    timbrel.train(folder).save(tmp_path / "fresh")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "fresh").read_bytes()
    assert stages["Measuring"] == 1


def test_a_classic_model_is_plain_nearest_centroid_and_can_listen():
    model = timbrel.train(SAMPLES, features="classic", classifier="centroid")
    points = {path: timbrel.measure(path, features="classic") for path in SAMPLES.glob("*/*.wav")}
    centroids = {
        label: timbrel.Point(np.mean([v for p, v in points.items() if p.parent.name == label], 0))
        for label in model.labels
    }
    for path, point in points.items():
        nearest = min(
            centroids,
            key=lambda label: centroids[label].distance(timbrel.Point([*np.asarray(point)])),
        )
        assert model.classify(path).nearest == nearest
    take = mix(hiss(3, RATE), RATE, {1: soxr.resample(*sample("kick"), RATE)})
    assert [event.label for event in heard(model, take, RATE)] == ["kick"]


def test_every_classifier_learns(tmp_path):
    folder = copy_samples(tmp_path, kick=8, clap=8, violin=8)
    for name, model in tagger(folder, classifiers=("centroid", "kdtree", "linear")).items():
        assert model.classifier == name
        assert [model.classify(*sample(label, 9)).nearest for label in model.labels] == [
            *model.labels
        ]


def test_one_clip_a_label_trains_and_gets_no_score(tmp_path):
    folder = copy_samples(tmp_path / "kit", kick=1, clap=1, whistle=1)
    done = run("train", folder, "-o", tmp_path / "m", check=True)
    assert "Too few clips to cross-validate" in done.stdout and "%" not in done.stdout
    model = timbrel.load(tmp_path / "m")
    for label in model.labels:
        assert named(model, label, [0, 1, 2]) == [label] * 3


def test_a_single_label_is_a_detector(tmp_path):
    model = timbrel.train(copy_samples(tmp_path, clap=10))
    assert model.summary.accuracy is None
    assert named(model, "clap", [10, 11]) == ["clap"] * 2
    assert named(model, "violin", [0]) + named(model, "kick", [0]) == ["unknown"] * 2
    sounds = {1: sample("clap", 10), 2: sample("kick"), 3: sample("whistle"), 5: sample("clap", 11)}
    take = mix(hiss(6, RATE), RATE, {at: soxr.resample(*s, RATE) for at, s in sounds.items()})
    # These claps are much like the background's knocks, so the default may pass over them.
    assert {round(event.start) for event in heard(model, take, RATE)} <= {1, 5}
    assert [round(event.start) for event in heard(model, take, RATE, strictness=0.4)] == [1, 5]


def test_three_clips_hold_their_own_against_three_hundred(tmp_path):
    for number in range(300):
        samples, rate = sample("hihat", number % 12)
        write(
            tmp_path / "hihat" / f"{number}.wav",
            soxr.resample(samples, rate, rate + 13 * number),
            rate,
        )
    model = tagger(copy_samples(tmp_path, clap=3))
    assert (
        np.mean([model.classify(*sample("clap", n)).nearest == "clap" for n in range(3, 20)]) > 0.8
    )


def test_a_hundred_labels(tmp_path):
    pitches = {f"note-{number}": 110 * 2 ** (number / 20) for number in range(100)}
    for label, hz in pitches.items():
        for seed in range(2):
            write(tmp_path / label / f"{seed}.wav", beep(hz, 0.2, 8000, seed), 8000)
    model = tagger(tmp_path)
    right = [model.classify(beep(hz, 0.2, 8000, 5), 8000).nearest == n for n, hz in pitches.items()]
    assert np.mean(right) > 0.9


def test_clips_of_twenty_milliseconds_and_of_ten_minutes(tmp_path):
    for seed in range(3):
        write(tmp_path / "tick" / f"{seed}.wav", beep(2000, 0.02, 8000, seed), 8000)
    write(tmp_path / "hum" / "all.wav", beep(100, 600, 8000), 8000)
    model = timbrel.train(tmp_path)
    assert model.summary.kinds == {"hum": "lasting", "tick": "hit"}
    sounds = {1: beep(2000, 0.02, 8000, 7), 2: beep(100, 3, 8000, 7)}
    assert [model.classify(sound, 8000).label for sound in sounds.values()] == ["tick", "hum"]
    assert [e.label for e in heard(model, mix(hiss(7, 8000), 8000, sounds), 8000)] == [
        "tick",
        "hum",
    ]


def test_a_faint_rustle_before_a_hit_does_not_hide_it(tmp_path):
    model = timbrel.train(copy_samples(tmp_path, kick=5, hihat=5))
    for number in range(5):
        kick = soxr.resample(*sample("kick", number), RATE)
        take = mix(np.zeros(2 * RATE, "float32"), RATE, {0.995: hiss(0.01, RATE, 1e-4), 1: kick})
        assert [event.label for event in heard(model, take, RATE)] == ["kick"]


def test_a_row_of_hits_teaches_each_hit_and_the_whole(tmp_path):
    def row(label, numbers):
        sounds = {
            0.5 + 0.7 * n: soxr.resample(*sample(label, number), RATE)
            for n, number in enumerate(numbers)
        }
        return mix(hiss(1.5 + 0.7 * len(numbers), RATE), RATE, sounds)

    for label in ("clap", "kick"):
        write(tmp_path / label / "row.wav", row(label, range(9)), RATE)
    model = timbrel.train(tmp_path)
    assert model.summary.clips == {"clap": 1, "kick": 1}
    for label in ("clap", "kick"):
        assert [event.label for event in heard(model, row(label, [9, 10, 11]), RATE)] == [label] * 3
        assert model.classify(row(label, range(5, 12)), RATE).label == label


def test_background_is_unknown_and_never_nearest(tmp_path):
    copy_samples(tmp_path, kick=8, clap=8, hihat=10)
    (tmp_path / "hihat").rename(tmp_path / "_background")
    model = timbrel.train(tmp_path)
    assert model.labels == ("clap", "kick")
    result = model.classify(*sample("hihat", 11))
    assert result.label == "unknown" and result.nearest in model.labels
    sounds = {
        n + 1: soxr.resample(*sample(label, 11), RATE) for n, label in enumerate(["hihat", "clap"])
    }
    assert [event.label for event in heard(model, mix(hiss(4, RATE), RATE, sounds), RATE)] == [
        "clap"
    ]


@pytest.mark.parametrize(
    "saved",
    [lambda x: (soxr.resample(x, RATE, 16_000), 16_000), lambda x: (np.pad(x, RATE), RATE)],
    ids=["rate", "padding"],
)
def test_how_one_labels_files_were_saved_is_not_learned(tmp_path, saved):
    for number in range(8):
        write(
            tmp_path / "hihat" / f"{number}.wav",
            *saved(soxr.resample(*sample("hihat", number), RATE)),
        )
    model = tagger(copy_samples(tmp_path, clap=8))
    for number in range(8, 12):
        assert model.classify(*saved(sample("clap", number)[0])).nearest == "clap"
        assert model.classify(*sample("hihat", number)).nearest == "hihat"


def test_an_empty_folder_a_silent_clip_and_a_twin_are_named(tmp_path):
    copy_samples(tmp_path, kick=2, clap=2)
    (tmp_path / "snare").mkdir()
    write(tmp_path / "kick" / "nothing.wav", np.zeros(999), RATE)
    shutil.copy(min((tmp_path / "kick").iterdir()), tmp_path / "clap" / "twin.wav")
    with pytest.warns(TimbrelWarning) as caught:
        model = tagger(tmp_path)
    said = " ".join(str(warning.message) for warning in caught)
    assert all(name in said for name in ("snare", "nothing.wav", "twin.wav"))
    assert model.summary.clips == {"clap": 3, "kick": 2}


def test_unreadable_files_and_labels_past_the_end_are_named_and_left_out(tmp_path):
    copy_samples(tmp_path, kick=2, clap=2)
    (tmp_path / "kick" / "junk.wav").write_text("not audio")
    (tmp_path / "clap" / "empty.wav").touch()
    write(tmp_path / "take.wav", *sample("kick", 5))
    (tmp_path / "take.txt").write_text("0\t0\tkick\n20\t21\tkick\n")
    with pytest.warns(TimbrelWarning) as caught:
        model = tagger(tmp_path)
    said = " ".join(str(warning.message) for warning in caught)
    assert all(words in said for words in ("junk.wav", "empty.wav", "20 s lies past the end"))
    assert model.summary.clips == {"clap": 2, "kick": 3}


def test_nothing_but_silence_is_an_error(tmp_path):
    write(tmp_path / "kick" / "nothing.wav", np.zeros(999), RATE)
    done = run("train", tmp_path, "-o", tmp_path / "m")
    assert done.returncode == 1
    assert "Every example is silent" in done.stderr and not (tmp_path / "m").exists()


def test_one_marked_recording_gets_no_score(tmp_path):
    marks = {1 + n / 2: ("clap", "kick")[n % 2] for n in range(12)}
    sounds = {at: at_rate(label, n, RATE) for n, (at, label) in enumerate(marks.items())}
    write(tmp_path / "take.wav", mix(hiss(8, RATE), RATE, sounds), RATE)
    (tmp_path / "take.txt").write_text(
        "".join(f"{at}\t{at}\t{name}\n" for at, name in marks.items())
    )
    summary = timbrel.train(tmp_path).summary
    assert (summary.accuracy, summary.live_accuracy) == (None, None)
    assert summary.found == {"clap": None, "kick": None}


def test_a_label_with_one_clip_leaves_the_others_their_scores(tmp_path):
    folder = copy_samples(tmp_path / "kit", kick=6, clap=6, whistle=1)
    done = run("train", folder, "-o", tmp_path / "m", check=True)
    assert "lack of a second recording: whistle" in done.stdout
    summary = timbrel.load(tmp_path / "m").summary
    assert summary.accuracy > 0.9 and list(map(sum, summary.confusion)) == [6, 6, 0]
    assert summary.found["kick"] > 0.7 and summary.found["whistle"] is None


def test_the_live_figures_fall_for_labels_that_cannot_be_told_apart(tmp_path, model):
    for number in range(12):
        write(tmp_path / "ab"[number % 2] / f"{number}.wav", *sample("clap", number))
    # Chance is a half.
    assert timbrel.train(tmp_path).summary.live_accuracy < 0.7 < model.summary.found["clap"]
