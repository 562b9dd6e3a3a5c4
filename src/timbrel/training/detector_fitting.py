"""From measured clips to a detector, and to its trials on sounds that it has not heard."""

from collections import defaultdict
from dataclasses import replace
from itertools import cycle
from statistics import mean, median

import numpy as np

from timbrel.audio.examples import Example
from timbrel.classifiers.scorer import ClassifierName
from timbrel.detection.candidates import ONSET_WINDOWS, Candidates, Observations, Window
from timbrel.detection.detector import Detector, Profile
from timbrel.detection.policy import fitted_policy
from timbrel.detection.sets import KIT_SHARE, WATCHING, SetScorer
from timbrel.evaluation.folds import deal_recordings
from timbrel.events import BACKGROUND
from timbrel.features.recipe import Recipe
from timbrel.training import background
from timbrel.training.characters import Characters
from timbrel.training.dataset import Clip, evenly
from timbrel.training.excerpts import Source, choose_sources, choose_tails
from timbrel.training.mixtures import Mixed, overlay, perform
from timbrel.training.set_fitting import fit_sets
from timbrel.training.simulation import IGNORED, OTHER, OWN, Setup, Stream, observe, simulate
from timbrel.training.trials import Trials
from timbrel.training.window_fitting import FOLDS, FittedWindow, Rows, fit_window
from timbrel.training.workers import Workers, threads

# Streams are simulated at this rate at most, and the detector hears what such audio holds.
HIGHEST_RATE, HIGHEST_HZ = 32_000, 15_200.0
# A label gets the shortest of these sliding windows that holds most of its sound.
SLIDING_MS = (256, 512, 1024)
HELD_SHARE = 0.85
# A sound that is no hit, and is longer than this, can hold onsets of its own.
SUSTAINED_SECONDS = 0.3
# The background resembles a label whose clearest sounds score less than this in their sliding
# window. Each sort of window then lowers its threshold by the shortfall, up to a limit.
CLEAR_SCORE = {"onset": 2.0, "sliding": 1.6}
MOST_GIVING_WAY = {"onset": 0.7, "sliding": 0.6}
LONGEST_BODY_MS = 110
LONGEST_PAUSE_MS = 800
# Of the user's `_background`, up to this many pieces of eight seconds are listened to.
MOST_BACKGROUND_PIECES = 60


def fit_detector(
    clips: list[Clip],
    characters: Characters,
    top_hz: float,
    rate: int,
    classifier: ClassifierName,
    workers: Workers,
    seed: int,
) -> tuple[Detector, Trials]:
    rate, recipe = min(rate, HIGHEST_RATE), Recipe.named("full", min(top_hz, HIGHEST_HZ))
    by_label = defaultdict(list)
    for clip in clips:
        by_label[clip.example.label].append(clip)
    labels, profiles, sources = list(characters.kinds), [], []
    for label, kind in characters.kinds.items():
        profiles.append(_profile(by_label[label], characters, label))
        sources += choose_sources(by_label[label], labels, kind, sustained=profiles[-1].sustained)
    profiles = _sharing_windows(profiles)
    lengths_ms = sorted({profile.window_ms for profile in profiles})
    windows = (*ONSET_WINDOWS, *(Window("sliding", ms, with_patch=True) for ms in lengths_ms))

    heard_as = recipe, rate, windows
    shipped = workers.remembered(heard_as, lambda: background.candidates(*heard_as, workers))
    setup = Setup(recipe, rate, windows, choose_tails(sources), seed)
    jobs: list[tuple] = [
        (
            source.excerpt,
            source.whole_takes,
            profiles[source.code].window_ms,
            replace(setup, tails=()),
        )
        for source in sources
    ]
    jobs += [(source.excerpt, source.short_takes, None, setup) for source in sources]
    streams = workers.map("Simulating live use", simulate, jobs)
    ignored = _users_background(by_label[BACKGROUND], replace(setup, tails=()), workers)

    recordings, parts = [s.recording for s in sources], [s.excerpt.seed for s in sources]
    folds, unproven = deal_recordings(recordings, parts, [s.code for s in sources], FOLDS)
    workers.progress("Learning to listen", 0, 1)

    def fit(window: Window) -> FittedWindow:
        rows = _rows(window, sources, folds, streams, ignored)
        return fit_window(window, rows, shipped[window], len(profiles), classifier)

    def fit_set(window: Window, own: Mixed) -> SetScorer | None:
        others = _unstruck(window, own, sources, streams, struck)
        return fit_sets(window, own, others, marked, classifier)

    kinds = list(characters.kinds.values())
    struck = {
        s.code for s in sources if kinds[s.code] == "hit" or (s.together and s.excerpt.marked)
    }
    marked = {frozenset((source.code, *source.together)) for source in sources}
    with threads() as pool:
        # What takes longest is begun first.
        mixing = pool.submit(_mixtures, sources, struck, profiles, setup, workers)
        fitting = pool.map(fit, windows[::-1])
        mixed = mixing.result()
        sets = tuple(filter(None, pool.map(fit_set, mixed, mixed.values())))
        fitted = list(fitting)[::-1]
    whole = list(zip(sources, folds, streams, strict=False))
    profiles = [_measured(profile, code, whole) for code, profile in enumerate(profiles)]
    # Giving way at onsets would hand a lone label every knock, and undo the user's `_background`.
    # Its limits were found for centroids.
    lenient = len(profiles) > 1 and not ignored and classifier == "centroid"
    kit = mean(bool(source.together) for source in sources) > KIT_SHARE
    final, *trials = (
        replace(_assembled(fitted, fold, recipe, profiles, lenient=lenient), sets=sets, kit=kit)
        for fold in (None, *range(FOLDS))
    )
    return final, Trials(labels, trials, whole, shipped, unproven)


def _mixtures(
    sources: list[Source], struck: set[int], profiles: list[Profile], setup: Setup, workers: Workers
) -> dict[Window, Mixed]:
    hits = tuple(source for source in sources if source.code in struck)
    mixed = perform(hits, len(profiles), setup, workers) if hits else {}
    lasting = tuple(s for s in sources if profiles[s.code].lasting and profiles[s.code].sustained)
    if len({source.code for source in lasting}) > 1:
        mixed[setup.windows[-1]] = overlay(lasting, len(profiles), setup.windows[-1], setup)
    return mixed


def _unstruck(
    window: Window, mixed: Mixed, sources: list[Source], streams: list[Stream], struck: set[int]
) -> np.ndarray:
    """The room and the tails in the examples' own streams, and the labels that are no hits."""
    alike, parts = Window("onset", window.length_ms), [mixed.points[:0]]
    for source, stream in zip(cycle(sources), streams):
        if found := stream.observations.candidates.get(alike):
            # A roll's window hears only what follows a stroke, and the performance has that.
            unstruck = (stream.roles[alike] == OTHER) & (window.sort != "roll")
            parts.append(found.points[unstruck | (source.code not in struck)])
    return np.concatenate(parts)


def _profile(clips: list[Clip], characters: Characters, label: str) -> Profile:
    seconds, kind = characters.seconds[label], characters.kinds[label]
    fitting = [ms for ms in SLIDING_MS if ms >= HELD_SHARE * 1000 * seconds]
    pause_ms = 1000 * median(piece.pause_seconds for clip in clips for piece in clip.pieces)
    return Profile(
        length_ms=1000 * seconds,
        body_ms=0.0,
        pause_ms=float(round(min(pause_ms, LONGEST_PAUSE_MS))) if kind != "hit" else 0.0,
        sustained=kind != "hit" and seconds > SUSTAINED_SECONDS,
        window_ms=min(fitting, default=SLIDING_MS[-1]),
        level_db=characters.level_db[label],
        examples=1,
    )


def _sharing_windows(profiles: list[Profile]) -> list[Profile]:
    """Each window costs time. Short sounds, mostly named at their onset, can share a longer one."""
    shared_ms = max(p.window_ms * (p.window_ms < SLIDING_MS[-1]) for p in profiles)
    return [replace(p, window_ms=max(p.window_ms, shared_ms)) for p in profiles]


def _measured(profile: Profile, code: int, whole: list[tuple[Source, int, Stream]]) -> Profile:
    bodies_ms = [stream.body_ms for source, _, stream in whole if source.code == code]
    body_ms = float(min(median(bodies_ms), LONGEST_BODY_MS))
    attacks_ms = [stream.attack_ms for source, _, stream in whole if source.code == code]
    attack_ms = min(max(attacks_ms), WATCHING.length_ms) * (not profile.sustained)
    return replace(profile, body_ms=body_ms, attack_ms=float(attack_ms), examples=len(bodies_ms))


def _users_background(clips: list[Clip], setup: Setup, workers: Workers) -> list[Observations]:
    jobs = [(c.example, p.whole, c.fingerprint, setup) for c in clips for p in c.pieces]
    return workers.map("Hearing _background", _observe, evenly(jobs, MOST_BACKGROUND_PIECES))


def _observe(example: Example, span: tuple[float, float], _: bytes, setup: Setup) -> Observations:
    """The fingerprint only keeps a changed file from being remembered."""
    return observe(example.path, *span, example.channel, setup)


def _rows(
    window: Window,
    sources: list[Source],
    folds: list[int],
    streams: list[Stream],
    ignored: list[Observations],
) -> Rows:
    parts = []
    for number, stream in enumerate(streams):
        if found := stream.observations.candidates.get(window):
            source, roles = number % len(sources), stream.roles[window]
            codes = np.where(roles == OWN, sources[source].code, -1)[roles != IGNORED]
            parts.append((found[roles != IGNORED], codes, source, folds[source]))
    for number, (heard, _) in enumerate(ignored):
        if found := heard.get(window):
            parts.append((found, np.full(len(found), -1), 0, number % FOLDS))
    candidates, codes, groups, dealt = zip(*parts, strict=True)
    sizes = list(map(len, codes))
    joined = Candidates.join(list(candidates))
    return Rows(joined, np.concatenate(codes), np.repeat(groups, sizes), np.repeat(dealt, sizes))


def _assembled(
    fitted: list[FittedWindow],
    fold: int | None,
    recipe: Recipe,
    profiles: list[Profile],
    *,
    lenient: bool,
) -> Detector:
    """Only if it is `lenient` do the onset windows give way to a label."""
    full_db, scorers = fitted[len(ONSET_WINDOWS) - 1].levels_db, []
    sliding = {one.final.window.length_ms: one for one in fitted[len(ONSET_WINDOWS) :]}
    clear = np.array([sliding[p.window_ms].clear_scores[n] for n, p in enumerate(profiles)])
    for one in fitted:
        window, scorer = one.final.window, one.final if fold is None else one.trials[fold]
        if window.sort == "onset":
            suits = [lenient and not profile.sustained for profile in profiles]
        else:
            suits = [p.window_ms == window.length_ms for p in profiles]
        giving_way = (CLEAR_SCORE[window.sort] - clear).clip(0, MOST_GIVING_WAY[window.sort])
        threshold = (scorer.threshold - scorer.unit * giving_way * suits).astype(np.float32)
        rise_db = ((full_db - one.levels_db) * (window.sort == "onset")).astype(np.float32)
        scorers.append(replace(scorer, threshold=threshold, rise_db=rise_db))
    return Detector(recipe, tuple(scorers), tuple(profiles), fitted_policy("current"))
