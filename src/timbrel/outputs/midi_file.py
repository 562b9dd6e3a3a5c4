"""A take's sounds as a standard MIDI file. Whatever the tempo, a note lies where its sound is."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from timbrel.outputs.beats import find_beats
from timbrel.outputs.notes import Instrument, Note
from timbrel.outputs.records import Record

TICKS_A_BEAT = 960
BEATS_A_BAR = 4
USUAL_TEMPO = 120
# The time before the first beat is made up of these parts of a beat: thirty-second notes.
LEAD_IN_PARTS = 8


@dataclass(frozen=True)
class TempoMap:
    ticks: np.ndarray
    beat_us: np.ndarray
    """The length of a beat, from each of the ticks on."""
    lead_in_parts: int = 0
    """The length of a short first bar, if there is one."""

    @classmethod
    def steady(cls, tempo: float) -> TempoMap:
        return cls(np.zeros(1, int), np.array([round(60e6 / tempo)]))

    @classmethod
    def through(cls, beats: np.ndarray) -> TempoMap:
        """The first beat and every fourth after it are on bar lines."""
        numbers = np.unique([*range(0, len(beats), BEATS_A_BAR), len(beats) - 1])
        parts = max(round(LEAD_IN_PARTS * beats[0] / (beats[1] - beats[0])), 0)
        ticks, seconds = (
            numbers * TICKS_A_BEAT + parts * TICKS_A_BEAT // LEAD_IN_PARTS,
            beats[numbers],
        )
        first = 0 if parts else 1
        ticks, seconds = np.append(0, ticks[first:]), np.append(0, seconds[first:])
        beat_us = (1e6 * TICKS_A_BEAT * np.diff(seconds) / np.diff(ticks)).round().astype(int)
        changes = np.append(True, abs(np.diff(beat_us)) > 1)
        return cls(ticks[:-1][changes], beat_us[changes], parts % (LEAD_IN_PARTS * BEATS_A_BAR))

    def tick_at(self, seconds: float) -> int:
        tick_s = self.beat_us / 1e6 / TICKS_A_BEAT
        times = np.append(0, np.cumsum(np.diff(self.ticks) * tick_s[:-1]))
        last = times.searchsorted(seconds, "right") - 1
        return round(self.ticks[last] + (seconds - times[last]) / tick_s[last])


def midi_bytes(sounds: Iterable[Record], instrument: Instrument, tempo: float | None) -> bytes:
    """`tempo` is in beats a minute. With none, the take's own beats are followed."""
    import mido

    played = [
        (sound["start"], sound["end"], note, instrument.velocity(sound["label"], sound["peak_db"]))
        for sound in sounds
        for note in instrument.notes.get(sound["label"], ())
    ]
    played.sort()
    tempo_map = TempoMap.steady(tempo or USUAL_TEMPO)
    if played and not tempo:
        starts, _, _, velocities = zip(*played, strict=True)
        if len(beats := find_beats(np.array(starts), np.array(velocities, float))):
            tempo_map = TempoMap.through(beats)

    messages: list[tuple[int, Any]] = [
        (int(tick), mido.MetaMessage("set_tempo", tempo=int(beat_us)))
        for tick, beat_us in zip(tempo_map.ticks, tempo_map.beat_us, strict=True)
    ]
    if parts := tempo_map.lead_in_parts:
        short = mido.MetaMessage("time_signature", numerator=parts, denominator=4 * LEAD_IN_PARTS)
        messages.append((0, short))
    messages.append((parts * TICKS_A_BEAT // LEAD_IN_PARTS, mido.MetaMessage("time_signature")))
    for tick, note, velocity in _switches(played, tempo_map):
        kind, fields = (
            "note_on" if velocity else "note_off",
            {"note": note.number, "velocity": velocity},
        )
        messages.append((tick, mido.Message(kind, channel=note.channel - 1, **fields)))

    file, last = mido.MidiFile(type=0, ticks_per_beat=TICKS_A_BEAT), 0
    track = file.add_track("Timbrel")
    for tick, message in sorted(messages, key=lambda pair: pair[0]):
        message.time, last = tick - last, tick
        track.append(message)
    file.save(file=(content := io.BytesIO()))
    return content.getvalue()


def _switches(
    played: Sequence[tuple[float, float, Note, int]], tempo_map: TempoMap
) -> list[tuple[int, Note, int]]:
    """Each note's on and off. One that is struck again is ended first."""
    switches, next_on = [], dict[Note, int]()
    for start, end, note, velocity in reversed(played):
        on = tempo_map.tick_at(start)
        off = max(tempo_map.tick_at(end), on + 1)
        switches += [(min(off, next_on.get(note, off)), note, 0), (on, note, velocity)]
        next_on[note] = on
    return switches[::-1]
