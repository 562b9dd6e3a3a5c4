"""How soon, and how well, a model will answer live: its held-out rehearsals, decided as live."""

from collections import defaultdict
from statistics import mean, median
from typing import NamedTuple

from timbrel.dsp.segments import FRAME_SECONDS
from timbrel.dsp.stretches import LOOK_EVERY_FRAMES
from timbrel.features.onset import GLANCE_FRAMES
from timbrel.model import lasting, words
from timbrel.model.judge import Verdicts
from timbrel.model.odds import CLEAR_CONTRAST_DB, Candidate, Context, log_odds
from timbrel.model.summary import Kind
from timbrel.training.casting import Part
from timbrel.training.fitting import NOTHING, Fitted
from timbrel.training.rehearsing import Look

KIND_OF_JUDGE: dict[str | int, Kind] = {"words": "bounded", "windows": "lasting"}


class Forecast(NamedTuple):
    delays_ms: list[float | None]
    """Each label's median."""
    accuracy: float | None
    """The share of takes whose first answer was right. None with too few to hold any out."""


def forecast(
    fits: dict[str | int, Fitted],
    looks: dict[str | int, list[tuple[Part, Look]]],
    kinds: list[Kind],
) -> Forecast:
    takes, held_out = defaultdict(list), True
    for name, fitted in fits.items():
        served = {code for code, kind in enumerate(kinds) if kind == KIND_OF_JUDGE.get(name, "hit")}
        held_out &= not served & fitted.unproven
        for row, *verdict in zip(fitted.rows, *fitted.verdicts, strict=True):
            part, look = looks[name][row]
            if look.own and part.code in served:
                takes[part.code, part.role.seed, look.take].append((look, Verdicts(*verdict)))
    delays_ms = defaultdict(list)
    for (code, *_), seen in takes.items():
        label, delay_ms = _first_answer(sorted(seen, key=lambda pair: pair[0].delay_ms))
        delays_ms[code].append(delay_ms if label == code else None)
    right = [list(filter(None, delays_ms[code])) for code in range(len(kinds))]
    shares = [len(own) / max(len(delays_ms[code]), 1) for code, own in enumerate(right)]
    medians = [round(float(median(own)), 1) if own else None for own in right]
    return Forecast(medians, mean(shares) if held_out else None)


def _first_answer(seen: list[tuple[Look, Verdicts]]) -> tuple[int, float]:
    # As in the middle of a performance, with a few hits already heard.
    context, hit = Context(0, len(seen[0][1].probabilities), known=3), Candidate(0)
    for look, (chances, taught, strangeness) in seen:
        label, chance = int(chances.argmax()), chances.max() * taught
        if look.judge == "words":
            answered = bool(taught >= words.NEEDED_AT_END and strangeness <= 0)
        elif look.judge == "windows":
            looks = round(look.delay_ms / (1000 * FRAME_SECONDS * LOOK_EVERY_FRAMES))
            answered = bool(chance >= lasting.needed(looks) and strangeness <= lasting.TOLERANCE)
        else:
            odds = float(log_odds(chance)), float(log_odds(taught))
            hit.see(chances, label, *odds, float(strangeness), CLEAR_CONTRAST_DB)
            answered = context.accepts(hit, last=look.judge == len(GLANCE_FRAMES) - 1)
        if answered:
            return label, look.delay_ms
    return NOTHING, 0
