import json
import pickle
import zlib
from contextlib import suppress
from pathlib import Path

import msgspec
import pytest
import soundfile
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import heard, run, sample

import timbrel
from timbrel.cli.demo import PERFORMANCE
from timbrel.errors import ModelError
from timbrel.model.file import FORMAT, HEADER, LARGEST_BYTES, SIGNATURE

FROZEN = Path(__file__).with_name("format-1")
CONTENT = (FROZEN / "samples.timbrel").read_bytes()
TAKE, RATE = soundfile.read(FROZEN / "take.flac", dtype="float32")


def with_header(body, version=1):
    return HEADER.pack(SIGNATURE, version, zlib.crc32(body)) + body


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_model_of_each_format_gives_the_answers_that_it_gave_when_saved(number):
    """Never regenerate these files: every later release has to pass this as it stands."""
    folder = FROZEN.with_name(f"format-{number}")
    assert HEADER.unpack_from((folder / "samples.timbrel").read_bytes())[1] == number
    model = timbrel.load(folder / "samples.timbrel")
    expected = json.loads((folder / "answers.json").read_text())
    assert model.summary.clips == expected["clips"]
    for answer in expected["tags"]:
        clip = TAKE[round(answer["from"] * RATE) : round(answer["to"] * RATE)]
        result = model.classify(clip, RATE)
        assert result.label == answer["label"]
        assert result.confidence == pytest.approx(answer["confidence"], abs=0.01)
        assert model.locate(clip, RATE) == pytest.approx(answer["place"], abs=0.05)
    events = heard(model, TAKE, RATE)
    assert [event.label for event in events] == [label for label, _ in expected["events"]]
    starts = [start for _, start in expected["events"]]
    assert [event.start for event in events] == pytest.approx(starts, abs=0.05)


def test_a_model_of_format_1_is_saved_again_whole(tmp_path):
    migrated = timbrel.load(FROZEN / "samples.timbrel")
    migrated.save(tmp_path / "new")
    assert HEADER.unpack_from((tmp_path / "new").read_bytes())[1] == FORMAT
    again = timbrel.load(tmp_path / "new")
    assert again.summary == migrated.summary
    assert again.classify(TAKE[: 2 * RATE], RATE) == migrated.classify(TAKE[: 2 * RATE], RATE)
    assert heard(again, TAKE, RATE) == heard(migrated, TAKE, RATE)


def test_saving_and_loading_changes_nothing(model, model_path, tmp_path):
    loaded = timbrel.load(model_path)
    assert loaded.summary == model.summary
    assert loaded.classify(*sample("violin")) == model.classify(*sample("violin"))
    assert list(loaded.listen(PERFORMANCE)) == list(model.listen(PERFORMANCE))
    loaded.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == model_path.read_bytes()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a Timbrel model"),
        (pickle.dumps({"labels": ["a"]}), "not a Timbrel model"),
        (CONTENT[:10], "damaged"),
        (CONTENT[:-1], "damaged"),
        (CONTENT[:5000] + bytes([CONTENT[5000] ^ 1]) + CONTENT[5001:], "damaged"),
        (with_header(b"\x91" * 100_000), "damaged"),
        (with_header(b"\xdd\xff\xff\xff\xff"), "damaged"),
        (with_header(CONTENT[HEADER.size :], version=FORMAT + 1), "newer"),
        (with_header(CONTENT[HEADER.size :].replace(b"tonality", b"tomorrow")), "newer"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_good_model_says_why(tmp_path, content, cause):
    (tmp_path / "m").write_bytes(content)
    with pytest.raises(ModelError, match=cause):
        timbrel.load(tmp_path / "m")


def test_a_huge_file_is_refused_unread(tmp_path):
    resource = pytest.importorskip("resource")
    with (tmp_path / "m").open("wb") as file:
        file.write(CONTENT)
        file.truncate(16 * LARGEST_BYTES)
    cap = (4 * LARGEST_BYTES,) * 2
    done = run(
        "info", tmp_path / "m", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, cap)
    )
    assert done.returncode == 1
    assert "over the limit" in done.stderr and "Traceback" not in done.stderr


ODD_VALUES = st.sampled_from(
    [None, True, -1, 0, 1, 7, 2**62, 1e300, -1e300, float("nan"), "", "hit", "linear", b"", [], {}]
)


@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data(), st.booleans())
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_forged_model_is_refused_or_works(tmp_path, model_path, data, old):
    """The checksum is right, so the damage reaches the checks behind it."""
    content = CONTENT if old else model_path.read_bytes()
    node = contents = msgspec.msgpack.decode(content[HEADER.size :])
    while True:
        key = data.draw(st.sampled_from(list(node if isinstance(node, dict) else range(len(node)))))
        if not (isinstance(node[key], dict | list) and node[key] and data.draw(st.integers(0, 9))):
            break
        node = node[key]
    if data.draw(st.integers(0, 4)):
        node[key] = data.draw(ODD_VALUES)
    else:
        del node[key]
    (tmp_path / "m").write_bytes(
        with_header(msgspec.msgpack.encode(contents), 1 if old else FORMAT)
    )
    with suppress(ModelError):
        model = timbrel.load(tmp_path / "m")
        assert model.classify(TAKE[: 2 * RATE], RATE).nearest in model.labels
        assert all(event.label in model.labels for event in heard(model, TAKE[: 2 * RATE], RATE))


def test_a_failed_save_leaves_the_old_model(model, tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "m").write_bytes(CONTENT)
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(timbrel.TimbrelError, match="No space"):
        model.save(tmp_path / "m")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [CONTENT]
