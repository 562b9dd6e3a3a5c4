"""A studio's life without a browser: the same results as the commands, and a clean end."""

import os
import shutil

import psutil
import soundfile
from support import ROOT, SAMPLES, run

import timbrel

PERFORMANCE = ROOT / "src" / "timbrel" / "demo" / "performance.flac"


def test_training_tagging_and_coming_back(kit, connect, tmp_path):
    folder = tmp_path / "kit"
    for label in ("kick", "clap"):
        shutil.copytree(SAMPLES / label, folder / label)

    with kit.studio(folder) as running:
        client = connect(running, folder)
        assert "Train a model first" in client.send("GET", "model").text

        # Workers that die are replaced.
        client.wait_for("measured", bool)
        for worker in running.process.children():
            if "spawn_main" in " ".join(worker.cmdline()):
                worker.kill()
                psutil.wait_procs([worker], timeout=0.2)
        client.post("train")
        assert client.wait_for("training", lambda training: "stage" not in training) == {}
        report = client.wait_for("model")
        assert report["labels"] == ["clap", "kick"]
        assert client.wait_for("stale") is False

        run("train", folder, "-o", tmp_path / "command.timbrel", check=True)
        client.wait_for("by_strictness", lambda tried: len(tried) == 3)
        (tmp_path / "page.timbrel").write_bytes(client.send("GET", "model").body)
        summaries = [timbrel.load(tmp_path / f"{n}.timbrel").summary for n in ("command", "page")]
        assert summaries[0] == summaries[1] and summaries[0].live_accuracy > 0.5
        client.send("POST", f"recording?name={PERFORMANCE.name}", PERFORMANCE.read_bytes())
        assert client.wait_for("tagging", lambda tagging: "sounds" in tagging)["sounds"]
        for table, models in {"csv": ["command", "page"], "raven": ["page"]}.items():
            for name in models:
                arguments = (tmp_path / f"{name}.timbrel", PERFORMANCE.name, "--format", table)
                printed = run("tag", *arguments, "--events", cwd=PERFORMANCE.parent).stdout
                expected = printed.replace(
                    f"{PERFORMANCE.parent.resolve()}{os.sep}", ""
                ).splitlines()
                exported = client.send("GET", f"recording/export/{table}").body
                assert exported.decode("utf-8-sig").splitlines() == expected
        # Wine starts its desktop as a child too.
        children = running.process.children(recursive=True)
        family = [child for child in children if "/desktop" not in child.cmdline()]
    _, left = psutil.wait_procs(family, timeout=10)
    assert [each for each in left if each.status() != psutil.STATUS_ZOMBIE] == []

    with kit.studio(folder) as again:
        assert again.address.split("/")[3] != running.address.split("/")[3]
        client = connect(again, folder)
        assert client.wait_for("model")["held_out"] == report["held_out"]
        assert client.wait_for("by_strictness")["0.5"]["found"] == summaries[0].found
        assert client.wait_for("stale") is False
        client.post("examples/move", ids=[client.examples("kick")[0]["id"]], label="clap")
        assert client.wait_for("stale") is True


def test_a_file_is_not_a_folder(kit):
    done = run("studio", PERFORMANCE)
    assert done.returncode == 1
    assert "needs a folder" in done.stderr


def test_a_port_in_use_is_named(client, tmp_path):
    done = run("studio", tmp_path, "--port", client.port)
    assert done.returncode == 1
    assert f"Cannot use port {client.port}" in done.stderr


def test_a_silent_example_is_marked_and_not_plotted(client):
    (client.folder / "hush").mkdir()
    soundfile.write(client.folder / "hush" / "muted.wav", [0.0] * 4000, 16_000)
    [example] = client.examples("hush")
    measure = client.wait_for("measured", lambda batch: example["sound"] in batch)[example["sound"]]
    assert "silent" in measure["error"]
    assert "hush" not in dict(client.wait_for("centroids"))
