"""The jobs of the microphone's process. They use the same parts as `listen` and `record`."""

import time
import warnings
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from timbrel.audio import portaudio
from timbrel.audio.devices import Device, choose_device, list_devices
from timbrel.audio.health import MUTED
from timbrel.audio.microphone import Microphone
from timbrel.audio.source import Gap
from timbrel.dsp.cutting import Cut, Cutter
from timbrel.errors import DeviceError, InputStateWarning
from timbrel.events import Event
from timbrel.features.meter import Meter
from timbrel.model.model import Model
from timbrel.outputs.clips import RecentAudio
from timbrel.outputs.recording import Recording, Timer
from timbrel.studio.worker import Link

STOP = "stop"
GONE = "The input is unplugged or frozen. Plug it back in, or press Stop and choose another input."
SHORTEST_TAKE_S = 0.05
# An unbroken take is saved in pieces of this length, which bounds memory and what a crash loses.
TAKE_PIECE_S = 30
# A sound that begins this shortly before Stop is the click or key that pressed it.
STOP_NOISE_S = 0.4


@dataclass(frozen=True)
class Settings:
    """What to listen with. A new one may be sent while the microphone stays open."""

    model: Model
    strictness: float


def _inputs() -> dict[str, Device]:
    """By a name of its own. Windows lists each once for each of its audio interfaces."""
    devices = list_devices()
    usual = choose_device(devices, None).system
    others = {one.name for one in devices if one.system == usual}
    return {
        f"{one.name} ({one.place + 1})" if one.place else one.name: one
        for one in devices
        if one.system == usual or not any(name.startswith(one.name) for name in others)
    }


def device_names(link: Link | None) -> list[str]:
    portaudio.submit(portaudio.refresh)
    return list(_inputs())


def _microphone(name: str, channel: int | None) -> Microphone:
    if name and name not in device_names(None):
        raise DeviceError(f"The input {name} is not there. Plug it in, or choose another below.")
    return Microphone(_inputs()[name] if name else None, channel)


def _metered(link: Link, microphone: Microphone) -> Iterator[np.ndarray | Gap]:
    """An open microphone's blocks. Each one's readings are sent after it has been handled."""
    meter, lost_s, trouble = Meter(microphone.rate), 0.0, ""
    warnings.simplefilter("ignore", InputStateWarning)
    link.send("opened", microphone.name)
    for block in microphone.blocks():
        yield block
        is_gone = isinstance(block, Gap) and block.is_outage
        if trouble != (trouble := GONE if is_gone else MUTED if microphone.is_muted else ""):
            link.send("trouble", trouble)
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
    microphone = _microphone(device, channel)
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


def record(
    link: Link, device: str, channel: int | None, folder: Path, take: bool, seconds: float
) -> None:
    """Writes one file a sound, or an unbroken take, and sends "saved" for each file."""
    microphone = _microphone(device, channel)
    rate, recording = microphone.rate, Recording(folder.parent, folder.name)
    recording.folder = folder  # Its name on the disk may be spelt with other accents.

    def save(cuts: list[Cut]) -> None:
        for cut in cuts:
            if cut.samples.any():
                link.send("saved", recording.keep(cut.samples, rate))

    def new_cutter() -> Timer | Cutter:
        return Timer(rate, TAKE_PIECE_S, SHORTEST_TAKE_S) if take else Cutter(rate)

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
            if STOP in link.notes() or now_s >= seconds:
                microphone.stop()
    # A last scrap of a long take would be a poor example, but a short take is all that was wanted.
    last = held + cutter.close()
    if take:
        save([cut for cut in last if not cut.start or len(cut.samples) >= rate])
    else:
        save([cut for cut in last if cut.start < now_s - STOP_NOISE_S])
