import numpy as np
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from rig import sound

from timbrel.audio.source import Gap
from timbrel.outputs.clips import KEPT_S, RecentAudio
from timbrel.outputs.saved_events import LONGEST_S, EventSaver


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 4000)), max_size=8))
def test_the_ring_holds_the_end_of_the_stream(steps):
    recent, stream = RecentAudio(100), []
    for lost, length in steps:
        samples = np.zeros(length) if lost else np.arange(length) + len(stream)
        recent.skip(length) if lost else recent.push(samples)
        stream += samples.tolist()
    assert recent.clip(0, recent.now).tolist() == stream[-round(KEPT_S * 100) :]


def test_each_event_is_saved_inside_the_folder_whatever_its_label_and_length(tmp_path):
    rate = 8000
    ramp = np.linspace(0, 1, 100 * rate, endpoint=False, dtype=np.float32)
    with EventSaver(tmp_path / "events", rate) as saver:
        for event in (*sound("../up", 2.0), sound("rain", 5.0)[0]):
            saver.send(event)
        saver.hear(ramp)
        saver.hear(Gap(5))
    short, long = sorted(tmp_path.rglob("*.wav"))
    assert [path.parent.name for path in (short, long)] == ["%2E%2E%2Fup", "rain"]
    assert short.parent.parent == tmp_path / "events"
    for path, span in ((short, [1.98, 2.3]), (long, [4.98, 5.05 + LONGEST_S])):
        np.testing.assert_allclose(soundfile.read(path)[0][[0, -1]] * 100, span, atol=0.001)
