"""In a browser: the page says only what is so, and no click harms the training set."""

import re
import shutil

import pytest
from support import ROOT, SAMPLES, at_rate, copy_samples, hiss, mix, require, write

RATE = 32_000
PERFORMANCE = ROOT / "src/timbrel/demo/performance.flac"


def files(folder):
    return {p.name: len(list(p.rglob("*.wav"))) for p in folder.iterdir() if p.name[0] != "."}


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def rename(page, label, name):
    button(page, f"Rename {label}").click()
    page.get_by_label(f"New name for {label}").fill(name)
    page.keyboard.press("Enter")


def drop(page, target, *paths):
    """As a file manager does, so that folders come as folders."""
    box, session = target.bounding_box(), page.context.new_cdp_session(page)
    place = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] - 8}
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "data": data, **place})


@pytest.fixture
def folder(tmp_path):
    return copy_samples(tmp_path / "sounds", clap=4, kick=4)


@pytest.fixture
def room(kit, tmp_path):
    for program in ("pulseaudio", "pactl", "sox"):
        require(program)
    return kit.write_room_tone(tmp_path / "room.wav", 400)


def test_finding_builds_a_label_by_keys(kit, new_page, expect, tmp_path):
    folder = copy_samples(tmp_path / "sounds", whistle=1)
    sounds = {1 + 3 * n: at_rate(("whistle", "violin")[n % 2], 0, RATE) / (2 + n) for n in range(6)}
    night = write(tmp_path / "night.wav", mix(hiss(20, RATE, 0.002), RATE, sounds), RATE)
    before = night.read_bytes()
    with kit.studio(folder, night) as studio:
        page = new_page(f"{studio.address}#find")
        button(page, "Search").click()
        expect(page.get_by_label("Play match 1", exact=True)).to_be_focused()
        for number, key in enumerate("aaar", 1):
            page.keyboard.press(key)
            expect(page.get_by_label(f"Play match {number + 1}", exact=True)).to_be_focused()
        assert files(folder) == {"whistle": 4, "_background": 1}
        starts = sorted(round(float(p.stem.split("_")[1])) for p in folder.glob("whistle/night*"))
        assert starts == [1, 7, 13]
        page.keyboard.press("Control+z")
        expect(page.locator(".match.rejected")).to_have_count(0)
        page.keyboard.press("s")
        expect(page.locator(".match.accepted")).to_have_count(0)
        expect(page.locator(".match b").first).to_have_text(re.compile(r"^0\.[0-7]"))
        assert files(folder) == {"whistle": 4, "_background": 0} and night.read_bytes() == before


def test_the_model_is_called_what_it_is(kit, new_page, expect, folder, tmp_path):
    with kit.studio(folder) as studio:
        page = new_page(studio.address)
        state = page.locator("#model-state")
        button(page, "Train model").click()
        expect(state).to_have_text("Model is up to date")
        expect(page.locator(".expectations tbody tr").first.locator("td")).to_have_count(8)
        expect(page.get_by_text("Record a minute of your room, talking and typing")).to_be_visible()
        page.get_by_label("Axes").select_option("Learned space")
        page.wait_for_function(
            "() => new Set(plot.data[0].y).size > 2 && plot.data[0].y.every((y) => y > 1)"
        )

        (folder / "kick/kick_01.txt").write_text("0\t0.2\tkick\nthree\t4\tkick\n")
        shutil.copytree(SAMPLES / "bass", folder / "Unknown")
        button(page, "Retrain").click()
        expect(state).to_have_text("Training failed: the model is old")
        expect(page.get_by_label("clap", exact=True).locator(".count")).to_have_text("4 examples")
        (folder / "kick/kick_01.txt").unlink()
        shutil.rmtree(folder / "Unknown")
        write(folder / "hush/1.wav", [0.0] * 4000, RATE)
        page.evaluate("dispatchEvent(new Event('focus'))")
        expect(state).to_have_text("Model is out of date")
        button(page, "Retrain").click()
        expect(state).to_have_text("Model lacks hush")

    with kit.studio(
        shutil.copytree(folder, tmp_path / "copy", copy_function=shutil.copy)
    ) as studio:
        page = new_page(f"{studio.address}#train")
        button(page, "kick heard as kick: 4").click()
        expect(page.locator(".cell-clips .tile")).to_have_count(4)
        expect(page.locator("#model-state")).to_have_text("Model lacks hush")
    with kit.studio(folder, "--features", "classic") as studio:
        expect(new_page(studio.address).locator("#model-state")).to_have_text(
            "Model is out of date"
        )


def test_renaming_merging_and_removing_are_one_action_each(kit, new_page, expect, folder):
    copy_samples(folder, bass=2, hihat=2)
    (folder / "hihat/hihat_01.txt").write_text("0\t0.1\thihat\n")
    with kit.studio(folder) as studio:
        page = new_page(studio.address)
        button(page, "Remove bass").dblclick(delay=150)
        expect(page.locator(".label-card")).to_have_count(4)
        page.get_by_role("region", name="clap").locator(".tile").first.press("Delete")
        expect(page.get_by_text("3 examples")).to_be_visible()
        rename(page, "clap", "hands")
        expect(page.get_by_text("Renamed clap to hands.")).to_be_visible()
        page.locator("#undo").click()
        expect(page.get_by_role("region", name="hands")).to_contain_text("4 examples")
        assert files(folder) == {"hands": 4, "kick": 4, "hihat": 2}

        rename(page, "hands", "Kick")
        button(page, "Merge hands into it").click()
        expect(page.get_by_role("region", name="kick")).to_contain_text("8 examples")
        for left in ("hands", "clap"):
            page.keyboard.press("Control+z")
            expect(page.get_by_role("region", name=left)).to_contain_text("4 examples")
        rename(page, "hihat", "hat")
        expect(page.get_by_text("Change it in that file first")).to_be_visible()
        assert files(folder) == {"clap": 4, "kick": 4, "hihat": 2}


def test_dropping_what_people_have(kit, new_page, expect, folder, tmp_path):
    more = copy_samples(tmp_path / "more", bass=2, violin=3)
    (more / "bass/.DS_Store").write_text("litter")
    shutil.copy(PERFORMANCE, take := tmp_path / "take 12:30.flac")
    (marks := tmp_path / "Take 12:30.txt").write_text("1\t1.3\tkick\n3\t3.3\tkick\n")
    (junk := tmp_path / "junk.wav").write_text("not audio")
    with kit.studio(folder) as studio:
        page = new_page(studio.address)
        kick = page.get_by_role("region", name="kick")
        drop(page, kick, take, marks, junk, SAMPLES / "kick/kick_02.wav")
        expect(kick).to_contain_text("6 examples")
        expect(page.locator("#refusals li")).to_contain_text(["junk.wav", "already there"])
        drop(page, page.locator("#teach .toolbar"), more)
        expect(page.get_by_role("region", name="violin")).to_contain_text("3 examples")
        assert files(folder) == {"clap": 4, "kick": 4, "bass": 2, "violin": 3}
        expect(page.locator("#refusals li")).to_have_count(2)


def test_settings_typing_and_short_takes(kit, new_page, expect, folder, room):
    with kit.studio(folder, room_tone=room) as studio:
        page = new_page(studio.address)
        microphone = page.locator("#microphone-state")
        page.get_by_label("New label").press_sequentially("snap\ndoor bell\n", delay=60)
        expect(page.get_by_role("region", name="door bell")).to_be_visible()
        expect(microphone).to_have_text("Microphone off")

        page.get_by_label("Recording").select_option("take")
        [device] = page.locator("#device").select_option(index=1)
        page.get_by_label("Switch between light and dark").click()
        other = new_page(studio.address)
        expect(other.locator("html")).to_have_attribute("data-theme", "dark")
        expect(other.locator("#device")).to_have_value(device)
        other.locator("#strictness").evaluate(
            "(s) => ((s.value = 0.8), s.dispatchEvent(new Event('change')))"
        )
        expect(page.locator("#strictness")).to_have_value("0.8")
        other.close()

        snap = page.get_by_role("region", name="snap")
        snap.get_by_role("button", name="Record").click()
        expect(microphone).to_have_text("Recording snap")
        button(page, "Rename kick").click()
        page.keyboard.press("Escape")
        page.wait_for_timeout(500)
        expect(microphone).to_have_text("Recording snap")
        page.locator("#microphone-stop").press("Enter")
        expect(snap.locator(".tile")).to_have_count(1)
        expect(page.get_by_role("tab", name="Teach")).to_be_focused()


def test_recent_sounds_hold_still_and_a_mute_passes(kit, new_page, expect, folder, room, tmp_path):
    both = mix(
        hiss(5, RATE, 1e-5), RATE, {0.5 + n / 2: at_rate("kick", n % 4, RATE) for n in range(6)}
    )
    with kit.studio(folder, room_tone=room) as studio:
        page = new_page(studio.address)
        button(page, "Train model").click()
        button(page, "Try it").click()
        expect(page.locator("#microphone-state")).to_have_text("Listening")
        studio.play(write(tmp_path / "kicks.wav", both, RATE)).wait()
        rows = page.locator("#recent li")
        expect(rows.nth(3)).to_be_visible()
        assert page.locator("#recent [tabindex='0']").count() == 1

        rows.first.get_by_label("File under clap").dblclick(delay=150)
        shown = rows.all_inner_texts()
        studio.play(tmp_path / "kicks.wav").wait()
        expect(page.locator("#recent-hint")).to_contain_text("new sound")
        assert rows.all_inner_texts() == shown and files(folder)["clap"] == 5
        page.keyboard.press("Control+z")
        expect(page.locator("#recent li[inert]")).to_have_count(0)
        assert files(folder)["clap"] == 4

        for muted, words in ((1, "Hearing nothing"), (0, "Listening")):
            studio.mute(muted)
            expect(page.locator("#microphone-state")).to_have_text(words)
        expect(page.locator("#microphone-note")).to_be_empty()
