"""From the sounds that were heard to the events that outputs are sent, as the map has it.

Its only clock is the stream's, in seconds.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import timedelta

from timbrel.events import Event
from timbrel.outputs.rules import Rule

Named = tuple[str, Rule]


@dataclass
class _Sound:
    began: Event
    ended: Event | None = None


@dataclass
class _Active:
    """A name whose start has been sent, and not yet its end."""

    began: Event
    sound: _Sound


def _moved(event: Event, **times: float) -> Event:
    """With another `start` or `end`, and the time of day that goes with it."""
    moment = times.get("end", times.get("start", event.start))
    later = timedelta(seconds=moment - (event.start if event.end is None else event.end))
    return replace(event, time=event.time and event.time + later, **times)  # type: ignore[arg-type]


class Patterns:
    """`lags_s` says how long after a label's sound has ended that is known."""

    def __init__(self, rules: Mapping[str, Rule], lags_s: Mapping[str, float]) -> None:
        self.paused = False
        self._rules, self._lags_s = defaultdict(Rule, rules), lags_s
        self._rivals: dict[str, list[Named]] = defaultdict(list)
        """For each label, the rules that its sounds may meet, the most demanding first."""
        for name, rule in sorted(rules.items(), key=lambda n: (-n[1].times, -n[1].min_length_ms)):
            self._rivals[rule.sound or name].append((name, rule))
        self._tabled = set(rules)
        self._now = 0.0
        self._open: dict[tuple[str, float], _Sound] = {}
        self._waiting: dict[str, list[_Sound]] = defaultdict(list)
        self._active: dict[str, _Active] = {}
        self._fired_at: dict[str, float] = {}

    def push(self, event: Event) -> list[Event]:
        if event.end is not None:
            if sound := self._open.pop((event.label, event.start), None):
                sound.ended = event
            return self.advance(event.end)
        sent = self.advance(event.decided)
        sound = self._open[event.label, event.start] = _Sound(event)
        if event.label not in self._tabled:
            sent += self._fire(event.label, [sound])
        if self._rivals[event.label]:
            self._waiting[event.label].append(sound)
        return sent + self.advance(event.decided)

    def advance(self, now: float) -> list[Event]:
        self._now, sent = max(self._now, now), list[Event]()
        for label, sounds in self._waiting.items():
            while sounds and (met := self._first_met(label, sounds)) is not None:
                taken = sounds[: met[0][1].times if met else 1]
                del sounds[: len(taken)]
                sent += self._fire(met[0][0], taken) if met else []
        for name in list(self._active):
            sent += self._follow(name)
        return sent

    def release(self) -> list[Event]:
        """Ends all that is held, toggled or delayed."""
        return [self._end(name, self._now) for name in list(self._active)]

    def close(self) -> list[Event]:
        """When the stream ends or stops: a single sound need no longer wait for a second."""
        rivals = self._rivals
        self._rivals = {label: [n for n in own if n[1].times == 1] for label, own in rivals.items()}
        sent = self.advance(self._now)
        self._rivals = rivals
        return sent + self.release()

    def apply(self, events: Iterable[Event]) -> Iterator[Event]:
        """For all the events of a file."""
        for event in events:
            yield from self.push(event)
        yield from self.close()

    def _first_met(self, label: str, sounds: list[_Sound]) -> list[Named] | None:
        """The rule that begins with the first sound, if any. None while it is too soon to say."""
        for name, rule in self._rivals[label]:
            if (is_met := self._meets(sounds[: rule.times], rule)) is not False:
                return [(name, rule)] if is_met else None
        return []

    def _meets(self, sounds: list[_Sound], rule: Rule) -> bool | None:
        first, last = sounds[0].began, sounds[-1].began
        counting = [self._counts(sound, rule) for sound in sounds]
        if False in counting or 1000 * (last.start - first.start) > rule.within_ms:
            return False
        if len(sounds) < rule.times:
            return None if 1000 * (self._now - first.decided) <= rule.within_ms else False
        return None if None in counting else True

    def _counts(self, sound: _Sound, rule: Rule) -> bool | None:
        began = sound.began
        if began.confidence < rule.min_confidence or began.level_db < (rule.min_level or -math.inf):
            return False
        if (
            not rule.min_length_ms
            or 1000 * (self._until(sound) - began.start) >= rule.min_length_ms
        ):
            return True
        return False if sound.ended else None

    def _until(self, sound: _Sound) -> float:
        """How long it is known to have lasted."""
        if sound.ended and sound.ended.end is not None:
            return sound.ended.end
        return self._now - self._lags_s.get(sound.began.label, 0)

    def _fire(self, name: str, sounds: list[_Sound]) -> list[Event]:
        rule, first = self._rules[name], sounds[0].began
        since_ms = 1000 * abs(first.start - self._fired_at.get(name, -math.inf))
        if since_ms < rule.cooldown_ms or (self.paused and not rule.pause):
            return []
        self._fired_at[name] = first.start
        if rule.pause:
            self.paused = not self.paused
            return self.release()
        sent = []
        if active := self._active.get(name):
            if rule.off_delay_ms and not rule.toggle:
                active.sound = sounds[-1]
                return []
            sent = [self._end(name, first.start)]
            if rule.toggle:
                return sent
        began = replace(first, label=name, decided=max(first.decided, self._now))
        self._active[name] = _Active(began, sounds[-1])
        return [*sent, began]

    def _follow(self, name: str) -> Iterator[Event]:
        rule, active = self._rules[name], self._active[name]
        until = self._now if rule.toggle else self._until(active.sound)
        while rule.repeat_ms and (again := active.began.decided + rule.repeat_ms / 1000) <= until:
            yield self._end(name, again)
            active.began = _moved(active.began, start=again, decided=again)
            self._active[name] = active
            yield active.began
        if active.sound.ended and not rule.toggle and self._now >= until + rule.off_delay_ms / 1000:
            yield self._end(name, until + rule.off_delay_ms / 1000)

    def _end(self, name: str, at: float) -> Event:
        active = self._active.pop(name)
        began, ended = active.began, active.sound.ended
        if not ended:
            ended = replace(
                began, kind="end", bass=0.0, treble=0.0, attack=0.0, peak_db=began.level_db
            )
        ended = _moved(ended, end=max(at, began.start))
        return replace(ended, label=name, start=began.start, decided=began.decided)
