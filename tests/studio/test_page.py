"""The page in real browsers, with a real PortAudio input."""

import shutil

import numpy as np
import psutil
import pytest
import soundfile
from support import ROOT, SAMPLES, require

MARKUP = '<img src=x onerror="window.ran=1">&amp;<b>'


def in_a_row(path, clips):
    """Writes clips one after another, with pauses."""
    sounds = [soundfile.read(clip) for clip in clips]
    rate = sounds[0][1]
    pause = np.zeros(rate * 2 // 5)
    parts = [part for samples, _ in sounds for part in (pause, samples)]
    soundfile.write(path, np.concatenate([*parts, pause, pause]), rate)
    return path


@pytest.mark.parametrize("new_page", ["chromium", "firefox-esr"], indirect=True)
def test_teach_train_listen_correct_and_undo(kit, new_page, expect, tmp_path):
    for program in ("pulseaudio", "pactl", "sox"):
        require(program)
    folder = tmp_path / "new"
    clips = {label: sorted((SAMPLES / label).glob("*.wav")) for label in ("kick", "hihat")}

    def count(label):
        return len(list((folder / label).glob("*.wav")))

    with kit.studio(folder, room_tone=kit.write_room_tone(tmp_path / "room.wav", 400)) as studio:
        page = new_page(studio.address)
        microphone, model = page.locator("#microphone-state"), page.locator("#model-state")
        expect(page.get_by_text("What would you like Timbrel to recognise?")).to_be_visible()

        # Teach, with the keyboard alone.
        for label, paths in clips.items():
            card = page.get_by_role("region", name=label)
            page.get_by_label("New label").fill(label)
            page.keyboard.press("Enter")
            expect(card).to_be_visible()
            assert not studio.microphone_is_open()
            card.get_by_role("button", name="Record").press("Enter")
            expect(microphone).to_have_text(f"Recording {label}")
            assert studio.microphone_is_open()
            studio.play(in_a_row(tmp_path / "take.wav", paths[:5])).wait()
            expect(card.locator(".tile .wave")).to_have_count(5)
            page.keyboard.press("Escape")
            expect(microphone).to_have_text("Microphone off")
            assert count(label) == 5

        page.get_by_role("button", name="Train model").click()
        expect(model).to_have_text("Model is up to date")
        page.get_by_role("button", name="kick heard as kick: 5").click()
        expect(page.locator(".cell-clips .tile")).to_have_count(5)

        page.get_by_role("tab", name="Listen").click()
        page.get_by_role("button", name="Start listening").click()
        expect(microphone).to_have_text("Listening")
        for label, paths in clips.items():
            playing = studio.play(in_a_row(tmp_path / "live.wav", paths[:1]))
            expect(page.locator("#now-label")).to_have_text(label)
            playing.wait()
            expect(page.locator("#now-label")).to_have_text("Listening…")
            expect(page.get_by_role("button", name=f"Replay {label}")).to_have_count(1)
        expect(page.locator("#plot .shapelayer path")).to_have_count(2)
        assert (count("kick"), count("hihat"), count("_background")) == (5, 5, 0)

        # Correct, and retrain without closing the microphone.
        heard = page.locator("#recent li", has=page.get_by_label("Replay hihat"))
        with page.expect_response("**/recent/*") as replay:
            heard.get_by_label("Replay hihat").click()
        assert replay.value.ok
        heard.get_by_role("button", name="File under _background").click()
        expect(model).to_have_text("Model is out of date")
        assert count("_background") == 1
        page.get_by_role("button", name="Retrain").click()
        expect(model).to_have_text("Model is up to date")
        with studio.play(in_a_row(tmp_path / "live.wav", clips["kick"][1:2])):
            expect(page.locator("#now-label")).to_have_text("kick")

        page.get_by_role("tab", name="Teach").click()
        page.get_by_role("region", name="kick").locator(".tile").first.press("Delete")
        expect(model).to_have_text("Model is out of date")
        assert (count("kick"), len(list(folder.glob(".trash/*/kick/*.wav")))) == (4, 1)
        page.get_by_role("button", name="Undo", exact=True).last.click()
        expect(model).to_have_text("Model is up to date")
        assert count("kick") == 5

        # The microphone closes with the page that opened it, and other pages see that.
        other = new_page(studio.address)
        expect(other.locator("#microphone-state")).to_have_text("Listening")
        page.close()
        expect(other.locator("#microphone-state")).to_have_text("Microphone off")
        assert not studio.microphone_is_open()


def test_names_stay_text_in_every_view(kit, new_page, expect, tmp_path):
    shutil.copytree(SAMPLES / "kick", tmp_path / "constructor")
    shutil.copytree(SAMPLES / "clap", tmp_path / "clap")
    with kit.studio(tmp_path) as studio:
        page = new_page(studio.address)
        page.get_by_role("button", name="Rename clap").click()
        page.get_by_label("New name for clap").fill(MARKUP)
        page.keyboard.press("Enter")
        card = page.get_by_role("region", name=MARKUP)
        expect(card.get_by_role("heading")).to_have_text(MARKUP)
        with page.expect_file_chooser() as chooser:
            card.get_by_role("button", name="Add files").click()
        whistle = min((SAMPLES / "whistle").glob("*.wav")).read_bytes()
        chooser.value.set_files({"name": f"{MARKUP}.wav", "mimeType": "", "buffer": whistle})
        expect(card.get_by_label(f"Play {MARKUP}.wav").locator(".wave")).to_be_visible()

        # The newest example is the last point of its label. Clicking it plays it.
        expect(page.locator("#plot .point")).to_have_count(len(list(tmp_path.glob("*/*"))) + 2)
        labels = page.evaluate("document.getElementById('plot').data.map((t) => t.hovertext?.[0])")
        own = next(number for number, text in enumerate(labels) if "img" in text)
        points = page.locator("#plot .trace", has=page.locator(".point")).nth(own).locator(".point")
        points.last.hover(force=True)
        expect(page.locator("#plot .hovertext")).to_have_text(f"{MARKUP}{MARKUP}.wav")
        with page.expect_response("**/examples/*") as played:
            points.last.click(force=True)
        assert played.value.ok
        expect(page.locator("#selection")).to_contain_text(f"{MARKUP}.wav")

        page.get_by_role("button", name="Train model").click()
        expect(page.get_by_role("rowheader", name=MARKUP)).to_be_visible()
        page.get_by_role("tab", name="Tag").click()
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Choose a recording").click()
        chooser.value.set_files(ROOT / "src" / "timbrel" / "demo" / "performance.flac")
        expect(page.locator("#timeline .ytick").first).to_have_text(MARKUP)
        expect(page.locator("#tag-events")).to_contain_text(MARKUP)
        with page.expect_download() as download:
            page.get_by_role("link", name="Audacity").click()
        assert download.value.suggested_filename == "performance.txt"
        with page.expect_download() as download:
            page.get_by_role("link", name="MIDI").click()
        assert download.value.path().read_bytes().startswith(b"MThd")

        assert page.evaluate("window.ran") is None
        assert page.locator("img").count() == 1


def test_takes_drags_and_a_frozen_microphone(kit, new_page, expect, tmp_path):
    for program in ("pulseaudio", "pactl", "sox"):
        require(program)
    folder = tmp_path / "sounds"
    (folder / "fan").mkdir(parents=True)
    with kit.studio(folder, room_tone=kit.write_room_tone(tmp_path / "room.wav", 400)) as studio:
        page = new_page(studio.address)
        microphone = page.locator("#microphone-state")
        fan, background = (page.get_by_role("region", name=name) for name in ("fan", "_background"))

        page.get_by_label("Recording").select_option("take")
        fan.get_by_role("button", name="Record").click()
        expect(microphone).to_have_text("Recording fan")
        studio.play(in_a_row(tmp_path / "take.wav", [min((SAMPLES / "bass").iterdir())])).wait()
        fan.get_by_role("button", name="Stop").click()
        expect(fan.locator(".tile .wave")).to_have_count(1)
        [take] = (folder / "fan").iterdir()
        assert soundfile.info(take).duration > 1

        fan.locator(".tile").drag_to(background)
        expect(background.locator(".tile")).to_have_count(1)
        assert (folder / "_background" / take.name).exists()

        fan.get_by_role("button", name="Record").click()
        expect(microphone).to_have_text("Recording fan")
        sound_server = psutil.Process(int(studio.process.environ()["VIRTUAL_MIC_PID"]))
        sound_server.suspend()
        try:
            expect(page.locator("#microphone-note")).to_contain_text("Plug it back in")
            expect(microphone).to_have_text("Hearing nothing")
            page.keyboard.press("Escape")
            expect(microphone).to_have_text("Microphone off")
        finally:
            sound_server.resume()

        studio.process.terminate()
        expect(page.get_by_text("The studio is not answering")).to_be_visible()
