"""The studio in real Chromium with a virtual microphone: delay, retraining, size and lost audio.

Needs chromium and what scripts/virtual-mic needs. The folders are copied from DATA.
"""

import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path

import numpy as np
import studiokit
from benchkit import ROOT, Clip, argument_parser, print_table, read_index
from playwright.sync_api import Browser, Page, expect

PERFORMANCE = ROOT / "src" / "timbrel" / "demo" / "performance.flac"
ROOM_TONE_S = 1200
Row = tuple[str, str]

# A timer set inside an animation frame fires when that frame has been painted.
PROBE = """async () => {
  const { on, state } = await import("./page/server.js");
  const { measures } = await import("./page/sounds.js");
  const painted = (then) => requestAnimationFrame(() => setTimeout(then));
  window.probe = { state, measures, delays: [], stalls: [0], models: 0 };
  on("event", ({ kind, clock }) =>
    kind === "start" && painted(() => probe.delays.push(Date.now() - 1000 * clock)));
  on("model", () => painted(() => probe.models++));
  new PerformanceObserver((all) => probe.stalls.push(...all.getEntries().map((t) => t.duration)))
    .observe({ type: "longtask" });
}"""


def copy_into(folder: Path, clips: list[Clip], labels: int, each: int) -> Path:
    by_label = groupby(sorted(clips, key=lambda clip: clip.label), lambda clip: clip.label)
    for _, (label, members) in zip(range(labels), by_label, strict=False):
        (folder / label).mkdir(parents=True)
        for clip in list(members)[:each]:
            shutil.copy(clip.path, folder / label)
    return folder


def open_page(browser: Browser, address: str) -> Page:
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    page.goto(address)
    page.evaluate(PROBE)
    return page


def wait_until(page: Page, condition: str) -> None:
    deadline = time.monotonic() + ROOM_TONE_S
    while not page.evaluate(condition):
        if (error := page.evaluate("probe.state.training.error")) or time.monotonic() > deadline:
            raise SystemExit(f"Gave up waiting for {condition}: {error}")
        page.wait_for_timeout(20)


def seconds(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def train(page: Page) -> None:
    """From the click to the new report on the screen."""
    before = page.evaluate("probe.models")
    page.evaluate("document.getElementById('train-button').click()")
    wait_until(page, f"probe.models > {before}")


def start_listening(page: Page) -> None:
    page.get_by_role("tab", name="Listen").click()
    page.get_by_role("button", name="Start listening").click()
    expect(page.locator("#microphone-state")).to_have_text("Listening")


def perform(
    studio: studiokit.Running, page: Page, times: int, meanwhile: Callable[[], object]
) -> str:
    """Plays the demo's performance, and describes the events' delays and the lost audio."""
    page.evaluate("probe.delays = []")
    for _ in range(times):
        player = studio.play(PERFORMANCE)
        while player.poll() is None:
            meanwhile()
    page.wait_for_timeout(500)
    delays = page.evaluate("probe.delays")
    median, worst = np.percentile(delays, [50, 100])
    lost_s = page.evaluate("probe.state.microphone.lost_s ?? 0")
    return (
        f"median {median:.0f} ms, worst {worst:.0f} ms ({len(delays)} events); "
        f"{lost_s:.3f} s of audio lost"
    )


def small_folder(
    browser: Browser, folder: Path, spare: list[Clip], room_tone: Path, times: int
) -> Iterator[Row]:
    size = f"{len(list(folder.iterdir()))} labels, {len(list(folder.glob('*/*')))} examples"
    with studiokit.studio(folder, room_tone=room_tone) as studio:
        page = open_page(browser, studio.address)
        expect(page.locator("#plot .point").first).to_be_visible()
        yield f"First training, {size}", f"{seconds(lambda: train(page)):.2f} s"
        runs = []
        for clip in spare[: 3 * times]:
            shutil.copy(clip.path, folder / clip.label)
            runs.append(seconds(lambda: train(page)))
        median, worst = np.percentile(runs, [50, 100])
        yield "Retraining after one more example", f"median {median:.2f} s, worst {worst:.2f} s"

        def replot() -> None:
            page.select_option("#axes", index=3 - int(page.input_value("#axes")))
            page.wait_for_timeout(300)

        start_listening(page)
        for name, meanwhile in {
            "nothing else": lambda: page.wait_for_timeout(200),
            "retraining again and again": lambda: train(page),
            "replotting": replot,
        }.items():
            yield f"Decision to screen, {name}", perform(studio, page, times, meanwhile)
        page.close()


def large_folder(browser: Browser, folder: Path, room_tone: Path) -> Iterator[Row]:
    total = len(list(folder.glob("*/*")))
    name = f"{total:,} clips"
    with studiokit.studio(folder, room_tone=room_tone) as studio:
        began = time.perf_counter()
        page = open_page(browser, studio.address)
        expect(page.locator(".tile").first).to_be_visible()
        yield f"{name}: cards shown", f"{time.perf_counter() - began:.2f} s"
        expect(page.locator("#plot .point").first).to_be_visible()
        page.evaluate("probe.stalls = [0]")
        wait_until(page, f"probe.measures.size >= {total}")
        yield f"{name}: all measured", f"{time.perf_counter() - began:.1f} s"

        def change(key: str, left: int) -> None:
            page.keyboard.press(key)
            wait_until(page, f"probe.state.library.examples.length === {left}")

        page.locator(".tile").first.focus()
        removal_s = seconds(lambda: change("Delete", total - 1))
        undo_s = seconds(lambda: change("Control+z", total))
        yield f"{name}: remove one, undo", f"{removal_s:.2f} s, {undo_s:.2f} s"
        yield f"{name}: train", f"{seconds(lambda: train(page)):.1f} s"
        start_listening(page)
        result = perform(studio, page, 1, lambda: train(page))
        yield f"{name}: decision to screen, retraining", result
        stall_ms = page.evaluate("Math.max(...probe.stalls)")
        yield f"{name}: the page's longest stall in all that", f"{stall_ms:.0f} ms"
        page.close()


def main() -> None:
    arguments = argument_parser(__doc__).parse_args()
    digits = read_index(arguments.data / "fsdd")
    short = ("hat_closed", "hat_open", "kick", "snare", "tom")
    drums = [clip for clip in read_index(arguments.data / "drums") if clip.label in short]
    times, many = (1, 10) if arguments.quick else (3, 300)
    with tempfile.TemporaryDirectory() as name, studiokit.browser() as browser:
        scratch = Path(name)
        room_tone = studiokit.write_room_tone(scratch / "room.wav", ROOM_TONE_S)
        columns = ["What", "Measured"]
        for title, clips in (("Drums at 44.1 kHz", drums), ("Digits at 8 kHz", digits)):
            small = copy_into(scratch / title, clips, labels=5, each=20)
            spare = [c for c in clips[::-7] if (small / c.label).exists()]
            spare = [c for c in spare if not (small / c.label / c.path.name).exists()]
            print_table(title, columns, small_folder(browser, small, spare, room_tone, times))
        large = copy_into(scratch / "large", digits, labels=10, each=many)
        print_table("A large folder", columns, large_folder(browser, large, room_tone))


if __name__ == "__main__":
    main()
