# ruff: noqa: SIM905
"""Talk that means nothing, from espeak-ng and from Piper's public-domain voices."""

import io
import subprocess
from functools import cache

import numpy as np
import soundfile
import soxr
from numpy.random import Generator
from synthesis import RATE, spread

LANGUAGES = ["en-us", "en-gb", "de", "fr", "es", "it", "pl", "sv", "tr", "hi"]
VARIANTS = ["m1", "m2", "m3", "m4", "m5", "m7", "f1", "f2", "f3", "f4", "f5", "klatt", "whisper"]
PIPER_VOICES = [
    "en/en_US/ljspeech/medium/en_US-ljspeech-medium",
    "en/en_US/john/medium/en_US-john-medium",
    "en/en_US/john/medium/en_US-john-medium",
    "en/en_GB/cori/high/en_GB-cori-high",
]
ONSETS = [
    "",
    "",
    *"b bl br ch d dr f fl g gr h j k kr l m n p pl r s sh sk sp st t th tr v w y z".split(),
]
VOWELS = "a a e e i i o o u ee oo ai ou oy ar er".split()
CODAS = ["", "", "", "", *"b ch ck d f g l m n ng nt p s sh st t ts x z".split()]
SMALL_WORDS = (
    "the a and of to in it is that you we so but with for was not what there oh ha".split()
)


def sentence(rng: Generator) -> str:
    """Made-up words among small English ones. One in three is a remark of a word or two."""

    def word() -> str:
        if rng.random() < 0.35:
            return str(rng.choice(SMALL_WORDS))
        parts = (ONSETS, VOWELS, CODAS) * rng.choice([1, 1, 2])
        return "".join(rng.choice(part) for part in parts)

    count = rng.integers(1, 3) if rng.random() < 0.33 else rng.integers(3, 10)
    return " ".join(word() for _ in range(count)) + rng.choice([".", ".", "?", "!"])


def espeak(rng: Generator) -> np.ndarray:
    voice = f"{rng.choice(LANGUAGES)}+{rng.choice(VARIANTS)}"
    manner = ["-s", str(rng.integers(120, 210)), "-p", str(rng.integers(15, 90))]
    command = ["espeak-ng", "-v", voice, *manner, "--stdout", sentence(rng)]
    wav = subprocess.run(command, capture_output=True, check=True).stdout
    return soxr.resample(*soundfile.read(io.BytesIO(wav)), RATE)


@cache
def _piper_voice(name: str):
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice

    onnxruntime.set_seed(0)
    files = (hf_hub_download("rhasspy/piper-voices", name + end) for end in (".onnx", ".onnx.json"))
    return PiperVoice.load(*files)


def piper(rng: Generator) -> np.ndarray:
    """Playing a voice faster or slower makes a smaller or a larger speaker of it."""
    from piper import SynthesisConfig

    voice, speed = _piper_voice(str(rng.choice(PIPER_VOICES))), spread(rng, 0.8, 1.3)
    manner = SynthesisConfig(length_scale=speed * spread(rng, 0.8, 1.35))
    said = np.concatenate([c.audio_float_array for c in voice.synthesize(sentence(rng), manner)])
    return soxr.resample(said, voice.config.sample_rate * speed, RATE)


def talk(rng: Generator, seconds: float) -> np.ndarray:
    speaker, parts = piper if rng.random() < 0.65 else espeak, []
    while sum(map(len, parts)) < seconds * RATE:
        said = np.trim_zeros(speaker(rng))
        said = said / np.abs(said).max() * spread(rng, 0.4, 1)
        parts.append(np.pad(said, (0, round(rng.uniform(0.05, 0.6) * RATE))))
    return np.concatenate(parts)
