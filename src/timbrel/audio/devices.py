"""The audio inputs of this computer, and finding one by number or by part of its name."""

from dataclasses import dataclass

from timbrel.audio import portaudio
from timbrel.errors import DeviceError


@dataclass(frozen=True, slots=True)
class Device:
    number: int
    name: str
    channels: int
    rate: int
    system: str
    """The host's audio interface, such as ALSA, Core Audio or MME."""
    default: bool


def list_devices() -> list[Device]:
    """Every input. Having none is an error that says what to do."""
    return portaudio.call(query_devices)


def query_devices() -> list[Device]:
    """The same, for a job that is already on PortAudio's thread."""
    sounddevice = portaudio.library()
    devices = [
        Device(
            number=number,
            name=entry["name"],
            channels=entry["max_input_channels"],
            rate=round(entry["default_samplerate"]),
            system=sounddevice.query_hostapis(entry["hostapi"])["name"],
            default=number == sounddevice.default.device[0],
        )
        for number, entry in enumerate(sounddevice.query_devices())
        if entry["max_input_channels"] > 0
    ]
    if not devices:
        problem = "No microphone or other input device was found."
        raise portaudio.with_help(problem, portaudio.DEVICE_HELP)
    return devices


def choose_device(devices: list[Device], wanted: str | int | None) -> Device:
    """The device with that number or with those letters in its name; for None, the default."""
    usual = next((device for device in devices if device.default), devices[0])
    if wanted is None:
        return usual
    text = str(wanted).casefold()
    found = [device for device in devices if str(device.number) == text]
    # "2" must never fall through to a name such as "Scarlett 2i2", but "192" may.
    if not found and not (text.isdecimal() and len(text) < 3):
        found = [device for device in devices if text == device.name.casefold()]
        found = found or [device for device in devices if text in device.name.casefold()]
    # Windows lists each microphone once for each of its audio interfaces.
    found = [device for device in found if device.system == usual.system] or found
    if len(found) == 1:
        return found[0]
    problem = (
        f"Several inputs match '{wanted}'. Choose one by its number:"
        if found
        else f"No input matches '{wanted}'. The inputs are:"
    )
    lines = [f"  {device.number}  {device.name}" for device in found or devices]
    raise DeviceError("\n".join([problem, *lines]))
