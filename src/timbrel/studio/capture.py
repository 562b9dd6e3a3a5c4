"""The jobs of the microphone's process. They use the same parts as `listen` and `record`."""

import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from timbrel.audio import portaudio
from timbrel.audio.microphone import Microphone, list_devices
from timbrel.audio.source import Gap
from timbrel.dsp.cutting import Cut, Cutter
from timbrel.events import Event
from timbrel.features.meter import Meter
from timbrel.model.model import Model
from timbrel.outputs.clips import RecentAudio
from timbrel.outputs.recording import Recording, Timer
from timbrel.studio.worker import Link

STOP = "stop"
# An unbroken take is saved in pieces of this length, which bounds memory and what a crash loses.
TAKE_PIECE_S = 30
# A sound that begins this shortly before Stop is the click or key that pressed it.
STOP_NOISE_S = 0.4


@dataclass(frozen=True)
class Settings:
    """What to listen with. A new one may be sent while the microphone stays open."""

    model: Model
    strictness: float


def device_names(link: Link) -> list[str]:
    portaudio.submit(portaudio.refresh)
    return list(dict.fromkeys(device.name for device in list_devices()))


def _metered(link: Link, microphone: Microphone) -> Iterator[np.ndarray | Gap]:
    """An open microphone's blocks. Each one's readings are sent after it has been handled."""
    meter, lost_s = Meter(microphone.rate), 0.0
    link.send("opened", microphone.name)
    for block in microphone.blocks():
        yield block
        if isinstance(block, Gap):
            lost_s += block.samples / microphone.rate
            link.send("lost", lost_s)
        elif readings := meter.push(block):
            link.send(
                "readings",
                [
                    {
                        "time": reading.time + lost_s,
                        "level_db": round(reading.level_db),
                        "bands_db": reading.bands_db.astype(int).tolist(),
                    }
                    for reading in readings
                ],
            )


def listen(link: Link, device: str, channel: int | None, settings: Settings) -> None:
    """Sends each "event", and the audio of each sound that has ended as "heard"."""
    microphone = Microphone(device or None, channel)
    rate, recent = microphone.rate, RecentAudio(microphone.rate)
    listener = settings.model.listener(rate, unknown=True, strictness=settings.strictness)
    began = 0.0

    def report(events: list[Event]) -> None:
        for event in events:
            end = None if event.end is None else event.end + began
            event = replace(
                event, start=event.start + began, decided=event.decided + began, end=end
            )
            # The clock time lets a benchmark tell how long the event took to reach the screen.
            link.send("event", asdict(event) | {"clock": time.time()})
            if end is not None:
                link.send("heard", (event, recent.clip(event.start, end), rate))

    with microphone:
        for block in _metered(link, microphone):
            if isinstance(block, Gap):
                recent.skip(block.samples)
            else:
                recent.push(block)
            report(listener.hear(block))
            for note in link.notes():
                if note == STOP:
                    microphone.stop()
                else:
                    report(listener.close())
                    listener = note.model.listener(rate, unknown=True, strictness=note.strictness)
                    began = recent.now
    report(listener.close())


def record(link: Link, device: str, channel: int | None, folder: Path, take: bool) -> None:
    """Writes one file a sound, or an unbroken take, and sends "saved" for each file."""
    microphone = Microphone(device or None, channel)
    rate, recording = microphone.rate, Recording(folder.parent, folder.name)
    recording.folder = folder  # Its name on the disk may be spelt with other accents.

    def save(cuts: list[Cut]) -> None:
        for cut in cuts:
            if cut.samples.any():
                link.send("saved", recording.keep(cut.samples, rate))

    def new_cutter() -> Timer | Cutter:
        return Timer(rate, TAKE_PIECE_S) if take else Cutter(rate)

    cutter, held, now_s = new_cutter(), list[Cut](), 0.0
    with microphone:
        for block in _metered(link, microphone):
            if isinstance(block, Gap):
                # A file with a hole in it would teach a click. A take keeps what came before.
                save(held + (cutter.close() if take else []))
                cutter, held, now_s = new_cutter(), [], 0.0
            else:
                now_s += len(block) / rate
                held += cutter.push(block)
                while held and held[0].start < now_s - STOP_NOISE_S:
                    save([held.pop(0)])
            if STOP in link.notes():
                microphone.stop()
    save([cut for cut in cutter.close() if take or cut.start < now_s - STOP_NOISE_S])
