import itertools
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread
from matplotlib.text import Text
from support import SAMPLES, run

import timbrel
from timbrel.audio.examples import Example, find_examples
from timbrel.audio.files import read_audio, wav_bytes
from timbrel.errors import TimbrelWarning
from timbrel.events import BACKGROUND
from timbrel.plots.captions import caption
from timbrel.plots.layout import Layout, arrange, lay_out, locate
from timbrel.plots.marks import mark
from timbrel.plots.space import NewSound, draw_space

CLAP = SAMPLES / "clap" / "clap_01.wav"


def invented_layout(labels, width):
    random = np.random.default_rng(0)
    examples = tuple(Example(Path(f"{n}.wav"), label) for label in labels for n in range(4))
    points = random.normal(size=(len(examples), width))
    centroids = points.reshape(len(labels), 4, width).mean(axis=1)
    return Layout(tuple(f"axis {n}" for n in range(width)), examples, points, labels, centroids)


def texts_in(svg):
    return [node.text.strip() for node in ElementTree.parse(svg).iterfind(".//{*}text")]


@pytest.fixture
def two_labels(tmp_path):
    for label in ("kick", "hihat"):
        (tmp_path / "sounds" / label).mkdir(parents=True)
        for path in sorted((SAMPLES / label).glob("*.wav"))[:5]:
            shutil.copy(path, tmp_path / "sounds" / label)
    return tmp_path / "sounds"


def test_classic_centroids_are_means_and_background_has_none():
    rows = [("a", [0, 0, 0]), ("a", [2, 4, 4]), ("b", [0, 0, 1]), (BACKGROUND, [9, 9, 9])]
    layout = arrange({Example(Path(f"{p}"), label): np.array(p) for label, p in rows})
    assert list(layout.distances(np.zeros(3)).items()) == [("b", 1), ("a", 3)]
    assert layout.points_of(BACKGROUND).tolist() == [[9, 9, 9]]


def test_a_labelled_span_is_placed_by_its_own_sound(tmp_path):
    (kick, rate), (clap, _) = read_audio(SAMPLES / "kick/kick_01.wav"), read_audio(CLAP)
    (tmp_path / "take.wav").write_bytes(wav_bytes(np.concatenate([kick, clap]), rate))
    span = Example(tmp_path / "take.wav", "clap", len(kick) / rate, (len(kick) + len(clap)) / rate)
    np.testing.assert_allclose(locate(span), timbrel.measure(CLAP, features="classic"), atol=0.01)


def test_the_learned_layout_is_the_models_own(model):
    layout = lay_out(find_examples(SAMPLES)[::5], model)
    np.testing.assert_equal(layout.centroids, model.centroids)
    for example, point in zip(layout.examples, layout.points, strict=True):
        assert next(iter(layout.distances(point))) == example.label


@pytest.mark.parametrize(
    "content", [b"not audio", wav_bytes(np.zeros(8000), 16_000)], ids=["unreadable", "silent"]
)
def test_a_broken_file_is_named_and_left_out(tmp_path, content):
    (tmp_path / "broken.wav").write_bytes(content)
    with pytest.warns(TimbrelWarning, match=r"broken\.wav"):
        layout = lay_out([Example(CLAP, "clap"), Example(tmp_path / "broken.wav", "kick")])
    assert layout.labels == ("clap",)


@pytest.mark.parametrize(("count", "width"), [(1, 3), (2, 1), (3, 2), (20, 19)])
def test_each_panel_and_the_legend_give_every_distance(tmp_path, count, width):
    layout = invented_layout(tuple(f"label{n}" for n in range(count)), width)
    draw_space(layout, tmp_path / "a.svg", NewSound("new.wav", np.zeros(width)))
    texts = texts_in(tmp_path / "a.svg")
    for label, centroid in zip(layout.labels, layout.centroids, strict=True):
        assert texts.count(f"{label} ({np.linalg.norm(centroid):.2f})") == (3 if width > 2 else 2)


def test_twenty_labels_differ_without_colour():
    assert len({(m["marker"], m["markerfacecolor"] == "white") for m in map(mark, range(20))}) == 20


def test_the_captions_of_twenty_close_points_do_not_overlap():
    axes = Figure((7, 7), 130).add_subplot()
    anchors = np.random.default_rng(0).normal(450, 40, size=(20, 2))
    caption(axes, [f"label {n}" for n in range(20)], anchors, anchors)
    axes.figure.draw_without_rendering()
    boxes = [Text.get_window_extent(note) for note in axes.texts]
    assert len(boxes) == 20
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


@pytest.mark.filterwarnings("error")
def test_labels_stay_text(tmp_path):
    labels = (r"$\oops{$", "<b>&", "_quiet", "拍手", "bell\x07")
    draw_space(invented_layout(labels, 2), tmp_path / "a.svg")
    texts = texts_in(tmp_path / "a.svg")
    assert [texts.count(label) for label in (*labels[:-1], r"bell\x07")] == [2] * 5


def test_letters_in_no_font_get_one_warning(tmp_path):
    with pytest.warns(TimbrelWarning, match="boxes") as caught:
        draw_space(invented_layout(("\U00013000\U00013001", "b"), 2), tmp_path / "a.png")
    assert len(caught) == 1


def test_the_command_draws_a_png_and_prints_distances(tmp_path):
    result = run("plot", SAMPLES, "-o", tmp_path / "a.PNG", "--sound", SAMPLES / "kick/kick_01.wav")
    assert result.returncode == 0, result.stderr
    assert imread(tmp_path / "a.PNG").shape[1] > 1000
    distances = dict(line.split() for line in result.stdout.splitlines()[1:])
    assert distances.keys() == {example.label for example in find_examples(SAMPLES)}
    assert float(distances["kick"]) < float(distances["hihat"])


def test_the_command_draws_the_learned_space_of_two_labels(two_labels, tmp_path):
    result = run("plot", two_labels, "-o", tmp_path / "a.svg", "--space", "learned")
    assert result.returncode == 0, result.stderr
    assert {"learned axis 1", "kick", "hihat"} <= set(texts_in(tmp_path / "a.svg"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sounds", "-o", "a.jpg"], ".png or .svg"),
        (["sounds", "-o", "missing/a.png"], "Cannot write"),
        (["sounds", "-o", "a.png", "--sound", "missing.wav"], "missing.wav"),
        (["nowhere", "-o", "a.png"], "nowhere"),
    ],
)
def test_the_command_names_what_is_wrong(two_labels, arguments, message):
    result = run("plot", *arguments, cwd=two_labels.parent)
    assert result.returncode == 1
    assert message in result.stderr
    assert "Traceback" not in result.stderr
    assert list(two_labels.parent.iterdir()) == [two_labels]
