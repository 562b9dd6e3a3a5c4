from xml.etree import ElementTree

from support import ROOT

import timbrel


def test_a_recording_has_a_lane_for_each_label_and_a_scale_of_seconds(model, tmp_path):
    take = ROOT / "src/timbrel/demo/performance.flac"
    picture = timbrel.plot(take, tmp_path / "take.svg", model=model)
    texts = {each.text for each in ElementTree.parse(tmp_path / "take.svg").findall(".//{*}text")}
    assert {*model.labels, "Seconds", "10", f"performance.flac: {picture.sounds} sounds"} <= texts
    assert picture.sounds == 14
