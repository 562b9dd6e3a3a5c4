"""Timbrel as a part of another program."""

import threading

import numpy as np
import pytest
import soundfile
from sklearn.pipeline import make_pipeline
from support import SAMPLES, at_rate, hiss

import timbrel
from timbrel.classifiers import NearestCentroid
from timbrel.cli.demo import PERFORMANCE

TAKE, RATE = soundfile.read(PERFORMANCE, dtype="float32")
BATCH = np.array(
    [np.resize(np.pad(at_rate(label, 3, RATE), (0, RATE)), RATE) for label in ("clap", "kick") * 4]
)


def test_arrays_and_paths_teach_alike():
    paths = {label: sorted((SAMPLES / label).iterdir())[:5] for label in ("kick", "clap")}
    claps = [soundfile.read(path)[0] for path in paths["clap"]]
    mixed = timbrel.train(paths | {"clap": claps}, rate=soundfile.info(paths["clap"][0]).samplerate)
    np.testing.assert_allclose(mixed.centroids, timbrel.train(paths).centroids, atol=1e-3)


def test_an_array_is_heard_like_its_file(model):
    assert list(model.listen(TAKE, rate=RATE)) == list(model.listen(PERFORMANCE))


@pytest.mark.parametrize(
    "form", [lambda x: x[:, None], lambda x: x.astype("int64"), np.ndarray.tolist]
)
def test_blocks_as_programs_have_them(model, form):
    samples = (TAKE[: 3 * RATE] * 32_767).astype("int16")
    expected = model.listener(RATE).push(samples)
    assert expected and model.listener(RATE).push(form(samples)) == expected


def test_each_label_can_have_its_own_strictness(model):
    usual = [event.label for event in model.listen(PERFORMANCE)]
    strict = [event.label for event in model.listen(PERFORMANCE, strictness={"kick": 1})]
    assert strict.count("kick") < usual.count("kick") and strict.count("clap") == usual.count(
        "clap"
    )


def test_a_batch_has_a_call_of_its_own(model):
    assert [result.label for result in model.classify_many(BATCH, RATE)] == ["clap", "kick"] * 4
    with pytest.raises(timbrel.TimbrelError, match="classify_many"):
        model.classify(BATCH, RATE)


def test_a_scikit_learn_pipeline():
    pipeline = make_pipeline(timbrel.AudioToPoints(RATE, "classic"), NearestCentroid())
    pipeline.fit(BATCH, ["clap", "kick"] * 4)
    assert pipeline.predict([SAMPLES / "kick/kick_09.wav"]).tolist() == ["kick"]
    assert pipeline[0].get_feature_names_out().tolist() == ["bass", "treble", "attack"]


def test_a_notebook_shows_the_summary_with_labels_as_text():
    model = timbrel.train({"<b>clap</b>": sorted((SAMPLES / "clap").iterdir())[:3]})
    assert "<td>&lt;b&gt;clap&lt;/b&gt;</td><td>3</td>" in model._repr_html_()


class Endless:
    rate, is_open = RATE, False

    def __enter__(self):
        self.is_open = True
        return self

    def __exit__(self, *_):
        self.is_open = False

    def blocks(self):
        yield from np.array_split(TAKE[: 8 * RATE], 100)
        while True:
            yield hiss(0.1, RATE)


@pytest.mark.parametrize("stopper", ["block", "callback", "thread"])
def test_listening_in_the_background_stops_from_anywhere(model, stopper):
    source, events, begun, heard = Endless(), [], threading.Event(), threading.Event()

    def callback(event):
        begun.wait()
        events.append(event.kind)
        heard.set()
        if stopper == "callback":
            listening.stop()

    with model.listen_in_background(callback, source) as listening:
        begun.set()
        assert heard.wait(60)
        if stopper == "thread":
            threading.Thread(target=listening.stop).start()
        if stopper != "block":
            listening.wait()
    assert not listening.running and not source.is_open
    assert events.count("start") == events.count("end")


def test_a_callbacks_error_is_not_lost(model):
    with pytest.raises(ZeroDivisionError):
        model.listen_in_background(lambda event: 1 / 0, PERFORMANCE).wait()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda model: timbrel.train(["a.wav"]), "need their labels"),
        (lambda model: timbrel.train(None), "need their labels"),
        (lambda model: timbrel.train({"a": [TAKE]}), "Example 0 of a.*rate="),
        (lambda model: timbrel.train({"a": TAKE}, rate=RATE), "brackets"),
        (lambda model: timbrel.train({1: [TAKE]}, rate=RATE), "some text"),
        (lambda model: timbrel.train({}), "nothing to teach"),
        (lambda model: timbrel.load(3), "path"),
        (lambda model: timbrel.evaluate([1]), "path"),
        (lambda model: timbrel.measure(None), "real numbers"),
        (lambda model: model.save(None), "path"),
        (lambda model: model.listener(RATE).push(bytes(64)), "frombuffer"),
        (lambda model: model.listener("48000"), "rate"),
        (lambda model: model.listener(RATE, latency="low"), "number"),
        (lambda model: model.listener(RATE, strictness={"nope": 1}), "no label"),
        (lambda model: model.listen(TAKE), "rate="),
        (lambda model: model.listen_in_background(PERFORMANCE, PERFORMANCE), "function"),
        (lambda model: model.classify(TAKE, RATE, strictness="high"), "0 to 1"),
        (lambda model: model.classify_many("a.wav"), "brackets"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_wrong_arguments_name_the_cause(model, call, cause):
    with pytest.raises(timbrel.TimbrelError, match=cause):
        call(model)
