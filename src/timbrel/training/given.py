"""The examples that `train` is given, in whichever form."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import soundfile

from timbrel.audio.examples import Example, find_examples
from timbrel.audio.folders import as_label, find_audio
from timbrel.audio.samples import check_rate, checked_mono
from timbrel.errors import AudioError, DataError
from timbrel.model.measuring import each_of


@contextmanager
def examples_in(given: Any, rate: int | None, channel: int | None) -> Iterator[list[Example]]:
    """Workers read examples from files, so arrays are kept in a private folder meanwhile."""
    if isinstance(given, str | os.PathLike):
        yield find_examples(given, channel)
    elif isinstance(given, Mapping):
        with tempfile.TemporaryDirectory(prefix="timbrel-") as scratch:
            examples = [
                example
                for name, sounds in given.items()
                for example in _labelled(
                    name, sounds, rate, channel, Path(tempfile.mkdtemp(dir=scratch))
                )
            ]
            yield sorted(examples, key=lambda example: example.label)
    elif isinstance(given, list | tuple) and all(isinstance(one, Example) for one in given):
        yield list(given)
    else:
        raise DataError(
            "Examples need their labels. Give a folder with a subfolder for each label, or a dict "
            'such as {"clap": ["a.wav", "b.wav"]}.'
        )


def _labelled(
    name: Any, sounds: Any, rate: int | None, channel: int | None, scratch: Path
) -> Iterator[Example]:
    if not isinstance(name, str) or not (label := as_label(name)):
        raise DataError(f"A label is some text, not {name!r}.")
    sounds = [sounds] if isinstance(sounds, str | os.PathLike) else each_of(sounds)
    if not sounds:
        raise DataError(f"There is no example of {label}.")
    for number, sound in enumerate(sounds):
        if isinstance(sound, str | os.PathLike):
            yield from (Example(path, label, channel=channel) for path in find_audio([sound]))
            continue
        try:
            samples = checked_mono(sound, rate, channel)
        except AudioError as error:
            raise AudioError(f"Example {number} of {label}: {error}") from error
        soundfile.write(
            path := scratch / f"example {number}.wav", samples, check_rate(rate), "FLOAT"
        )
        yield Example(path, label)
