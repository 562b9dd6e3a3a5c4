"""Results as the plain records that JSON Lines, tables and the web page show."""

import os
import warnings
from typing import Any

from timbrel.audio.files import AudioFile
from timbrel.events import Event, Match, Result

Record = dict[str, Any]

TIME_DECIMALS = 6  # Finer than one sample at any rate.
SHARE_DECIMALS = 4


def result_record(path: str | os.PathLike[str], result: Result) -> Record:
    """A line of `tag`."""
    return {
        "path": os.fspath(path),
        "label": result.label,
        "nearest": result.nearest,
        "confidence": _rounded(result.confidence, SHARE_DECIMALS),
        **_classic_axes(result),
        "seconds": result.seconds,
    }


def sound_record(path: str | os.PathLike[str], event: Event) -> Record:
    """A line of `tag --events`, from a sound's "end" event."""
    fields = {**_opening(event), **_ending(event), **_decision(event), "peak_db": event.peak_db}
    return {"path": os.fspath(path), **fields}


def event_record(event: Event) -> Record:
    """A line of `listen`."""
    rest = _decision(event) if event.kind == "start" else _ending(event)
    time = {"time": event.time.isoformat(timespec="milliseconds")} if event.time else {}
    return {"event": event.kind, **_opening(event), **rest, **time}


def match_record(match: Match, label: str) -> Record:
    """A line of `find`, with what label tracks need as well."""
    with warnings.catch_warnings(action="ignore"), AudioFile(match.path) as file:
        times = {"start": round(match.start, 3), "end": round(match.end, 3), "rate": file.rate}
    score = _rounded(match.score, SHARE_DECIMALS)
    return {"path": match.path, **times, "score": score, "confidence": score, "label": label}


def error_record(path: str | os.PathLike[str], message: str) -> Record:
    """The line for a file that could not be read."""
    return {"path": os.fspath(path), "error": message}


def _opening(event: Event) -> Record:
    return {"label": event.label, "start": _rounded(event.start, TIME_DECIMALS)}


def _ending(event: Event) -> Record:
    return {"end": _rounded(event.end, TIME_DECIMALS)}


def _decision(event: Event) -> Record:
    return {
        "decided": _rounded(event.decided, TIME_DECIMALS),
        "confidence": _rounded(event.confidence, SHARE_DECIMALS),
        "level_db": _rounded(event.level_db, 2),
    }


def _classic_axes(result: Result) -> Record:
    return {
        "bass": _rounded(result.bass, SHARE_DECIMALS),
        "treble": _rounded(result.treble, SHARE_DECIMALS),
        "attack": _rounded(result.attack, SHARE_DECIMALS),
    }


def _rounded(value: float | None, decimals: int) -> float | None:
    return None if value is None else round(float(value), decimals)
