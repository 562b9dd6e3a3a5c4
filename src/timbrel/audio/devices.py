"""The audio inputs of this computer, and finding one by number or by part of its name."""

from dataclasses import dataclass

from timbrel.audio import portaudio
from timbrel.errors import DeviceError

WASAPI = "Windows WASAPI"


@dataclass(frozen=True, slots=True)
class Device:
    number: int
    name: str
    channels: int
    rate: int
    system: str
    """The host's audio interface, such as ALSA, Core Audio or MME."""
    default: bool
    place: int = 0
    """How many inputs before it have the same name and interface, as twin microphones do."""

    @property
    def identity(self) -> tuple[str, str, int]:
        """What stays the same when other devices come and go, as numbers do not."""
        return self.system, self.name, self.place


def list_devices() -> list[Device]:
    """Every input. Having none is an error that says what to do."""
    return portaudio.call(query_devices)


def query_devices() -> list[Device]:
    """The same, for a job that is already on PortAudio's thread."""
    sounddevice = portaudio.library()
    systems, default, devices = (
        sounddevice.query_hostapis(),
        sounddevice.default.device[0],
        list[Device](),
    )
    # PortAudio's own default on Windows is MME, which holds audio back for 90 ms.
    for system in systems:
        if system["name"] == WASAPI and system["default_input_device"] >= 0:
            default = system["default_input_device"]
    for number, entry in enumerate(sounddevice.query_devices()):
        if entry["max_input_channels"] > 0:
            name, system = entry["name"], systems[entry["hostapi"]]["name"]
            place = sum((earlier.name, earlier.system) == (name, system) for earlier in devices)
            channels, rate = entry["max_input_channels"], round(entry["default_samplerate"])
            devices.append(Device(number, name, channels, rate, system, number == default, place))
    if not devices:
        problem = "No microphone or other input device was found."
        raise portaudio.with_help(problem, portaudio.DEVICE_HELP)
    return devices


def choose_device(devices: list[Device], wanted: Device | str | int | None) -> Device:
    """That device again, the one with that number or those letters in its name, or the default."""
    usual = next((device for device in devices if device.default), devices[0])
    if wanted is None:
        return usual
    if isinstance(wanted, Device):
        if again := [device for device in devices if device.identity == wanted.identity]:
            return again[0]
        raise DeviceError(f"The input '{wanted.name}' is not there.")
    text = str(wanted).casefold()
    found = [device for device in devices if str(device.number) == text]
    # "2" must never fall through to a name such as "Scarlett 2i2", but "192" may.
    if not found and not (text.isdecimal() and len(text) < 3):
        found = [device for device in devices if text in device.name.casefold()]
    # Windows lists each microphone once for each of its audio interfaces.
    found = [device for device in found if device.system == usual.system] or found
    found = [device for device in found if text == device.name.casefold()] or found
    if len(found) == 1:
        return found[0]
    problem = (
        f"Several inputs match '{wanted}'. Choose one by its number:"
        if found
        else f"No input matches '{wanted}'. The inputs are:"
    )
    lines = [f"  {device.number}  {device.name}" for device in found or devices]
    raise DeviceError("\n".join([problem, *lines]))
