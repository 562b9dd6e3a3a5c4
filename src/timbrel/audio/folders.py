"""Finding the audio in folders as people have them."""

import os
import re
import sys
import unicodedata
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

from timbrel.errors import DataError, TimbrelWarning
from timbrel.events import BACKGROUND, UNKNOWN

AUDIO_EXTENSIONS = frozenset(
    """3g2 3ga 3gp aac ac3 aif aifc aiff amr ape asf au avi awb bwf caf dff dsf dts eac3 f4a f4v
    flac flv m2t m2ts m4a m4b m4r m4v mka mkv mov mp2 mp3 mp4 mpa mpc mpeg mpg mxf oga ogg ogv opus
    rf64 snd sph spx tak tta vob voc w64 wav wave weba webm wma wmv wv""".split()  # noqa: SIM905
)
# These hold sound too, so they are not passed over in silence.
UNREADABLE_EXTENSIONS = frozenset({"aup3", "m4p", "pcm", "raw", "rex", "rx2", "sf2"})
# How the common formats begin, to know them under any name.
_SIGNATURE = re.compile(
    rb"(RIFF|RIFX|RF64|BW64)....WAVE|FORM....AIF|fLaC|OggS|caff\0|ID3[\2-\4]"
    rb"|....ftyp(M4A|mp4|isom|3gp)|\xff[\xfb\xfa\xf3\xf2\xe3\xf1\xf9]"
    # Matroska, Windows Media, Flash, MPEG, and the packets of .ts and .mts, which code can be too.
    rb"|\x1aE\xdf\xa3|0&\xb2u|FLV\1|\0\0\1\xba|G[\0@].{186}G.{187}G|....G[\0@].{190}G.{191}G",
    re.DOTALL,
)
_NOT_IN_FOLDER_NAMES = re.compile(
    "[/\\\\\x00-\x1f\x7f\ud800-\udfff]" + '|[<>:"|?*]' * (os.name == "nt")
)
_RESERVED = re.compile(r"^(con|prn|aux|nul|(com|lpt)[1-9¹²³]|conin\$|conout\$) *(\.|$)|[. ]$", re.I)
MAX_LABEL_BYTES = 200


def find_audio(paths: Iterable[str | os.PathLike[str]]) -> Iterator[Path]:
    """Each path in the order given, with a folder replaced by the audio under it, sorted."""
    return map(Path, find_audio_names(paths))


def find_audio_names(paths: Iterable[str | os.PathLike[str]]) -> Iterator[str]:
    """As `find_audio`, but as text that begins just as it was given.

    What cannot be opened is included, so that reading it reports the cause.
    """
    for path in (os.fspath(path) for path in paths):
        if os.path.isdir(path):  # noqa: PTH112
            # A link to a folder above this one would lead back here, by way of its neighbours.
            above = [*Path(path).resolve().parents, *Path(os.path.abspath(path)).parents]  # noqa: PTH100
            yield from _walk(path, set(map(_identity, above)) - {_identity(path)})
        else:
            yield path


def _identity(folder: str | Path) -> object:
    status = Path(folder).stat()
    # Some network drives give every folder the number 0.
    return (status.st_dev, status.st_ino) if status.st_ino else Path(folder).resolve()


def _walk(folder: str, seen: set[object]) -> Iterator[str]:
    try:
        if _identity(folder) in seen:
            _warn(f"Passing over {folder}: a link leads to the same folder twice.")
            return
        seen.add(_identity(folder))
        names, subfolders = list_folder(folder)
    except OSError:
        yield folder
        return
    prefix = os.path.join(folder, "")  # noqa: PTH118
    for name in names:
        if name in subfolders:
            yield from _walk(prefix + name, seen)
        elif is_audio(prefix + name):
            yield prefix + name


def list_folder(folder: str | Path) -> tuple[list[str], set[str]]:
    """The sorted names in a folder, less systems' litter, and which of them are folders."""
    names, subfolders = [], set()
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith("._") or entry.name == "__MACOSX":
                continue
            if entry.is_symlink() and not Path(entry).exists():
                if _extension(entry.name) not in AUDIO_EXTENSIONS:
                    _warn(f"Passing over {entry.path}: the link leads nowhere.")
                    continue
            elif entry.is_dir():
                if entry.name.startswith("."):
                    _mention_hidden_audio(entry.path)
                    continue
                subfolders.add(entry.name)
            elif not entry.is_file():
                continue
            names.append(entry.name)
    names.sort(key=composed)
    return names, subfolders


def _mention_hidden_audio(folder: str) -> None:
    if Path(folder).name.lower().startswith(".trash"):
        return
    names = (name for _, _, files in os.walk(folder) for name in files)
    if any(_extension(name) in AUDIO_EXTENSIONS and name[:2] != "._" for name in names):
        _warn(f"Passing over the audio in the hidden folder {folder}.")


def is_audio(path: str) -> bool:
    """Whether a file is named like audio, or else begins like it."""
    extension = _extension(path)
    if extension in AUDIO_EXTENSIONS:
        return True
    try:
        with Path(path).open("rb") as file:
            if _SIGNATURE.match(file.read(400)):
                return True
    except OSError as error:
        _warn(f"Passing over {path}: {error.strerror}.")
    if extension in UNREADABLE_EXTENSIONS:
        _warn(f"Passing over {path}: Timbrel cannot read .{extension} files. Export it as WAV.")
    return False


def has_audio_extension(name: str) -> bool:
    return _extension(name) in AUDIO_EXTENSIONS


def _extension(name: str) -> str:
    _, dot, extension = name.rpartition(".")
    return extension.lower() if dot else ""


def _warn(message: str) -> None:
    warnings.warn(message, TimbrelWarning, stacklevel=3)


def composed(text: str) -> str:
    """Text with its accents joined to their letters. macOS keeps them apart in file names."""
    return unicodedata.normalize("NFC", text)


def as_label(name: str) -> str:
    """The label that a folder's name or an annotation stands for."""
    label = composed(name).strip()
    if re.search("[\ud800-\udfff]", label):
        raise DataError("Its name is not UTF-8 text, so it cannot be a label. Rename it.")
    if label.casefold() == UNKNOWN:
        raise DataError(
            f'"{label}" cannot be a label: it is the answer for sounds that were not taught. '
            f'Rename it, to "{BACKGROUND}" if these are sounds to ignore.'
        )
    return BACKGROUND if label.casefold() == BACKGROUND else label


def is_reserved(name: str) -> bool:
    """Windows takes some names for devices, and drops a final dot."""
    return sys.platform == "win32" and bool(_RESERVED.search(name))


def check_label(name: str) -> str:
    """As `as_label`, for a name that is about to become a folder."""
    label = as_label(name)
    if not label or label.startswith(".") or label == "__MACOSX":
        raise DataError(f'"{label}" cannot be a label: it is empty or would be a hidden folder.')
    if unsafe := _NOT_IN_FOLDER_NAMES.search(label):
        raise DataError(f"A label is a folder's name, so it cannot hold {unsafe[0]!r}.")
    if is_reserved(label):
        raise DataError(f'Windows does not allow a folder named "{label}". Choose another label.')
    if len(label.encode()) > MAX_LABEL_BYTES:
        raise DataError(f"A label can be at most {MAX_LABEL_BYTES} bytes long.")
    return label
