#!/usr/bin/env python3
"""Fits the accept-or-wait rule on the stream tasks, and writes its numbers to policies.json.

Logistic regressions give a candidate's chance of being a taught sound, and of its label being
right. What is needed to answer is then searched for, by running the real detector's decisions.
With --models, a folder of format 1 models, it fits the policy that those are migrated to.
"""

import multiprocessing
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from multiprocessing.pool import Pool
from pathlib import Path
from statistics import mean, median

import msgspec
import numpy as np
import streamkit
from benchkit import argument_parser
from joblib import Parallel, delayed
from sklearn.linear_model import LogisticRegression

from timbrel.audio.annotations import UNSCORED
from timbrel.detection.candidates import ONSET_WINDOWS_MS
from timbrel.detection.decisions import Decider, sounds_in
from timbrel.detection.detector import Detector, Settings
from timbrel.detection.evidence import Evidence, Examiner
from timbrel.detection.policy import POLICY_FILE, Policy, Rule, Terms, fitted_policy
from timbrel.detection.sets import WATCHING

SHARED = "one score shortfall novelty remoteness audibility taught_share performing"
SHARED += " untaught usual_score untaught_performing lone_performing"
FITTED_TERMS = {
    (
        "onset",
        "taught",
    ): f"{SHARED} lone lasting partial contrast faintness few early early_score",
    ("onset", "right"): "one log_probability lead remoteness faintness few early",
    (
        "sliding",
        "taught",
    ): f"{SHARED} lone lasting partial centred onset_score lasting_score",
    ("sliding", "right"): "one lead onset_score lasting_probability",
}
# Where the search for what is needed begins: by sort, and by term or window length.
FIRST_GUESS = {
    **{
        ("onset", ms): odds
        for ms, odds in zip(ONSET_WINDOWS_MS, (2.8, 1.6, 1.8, 1.6, 0.8, 1.2), strict=True)
    },
    **{("onset", term): 0 for term in ("early_performing", "taught_share")},
    ("onset", "lone"): 2,
    ("onset", "few"): -6,
    ("onset", "few_performing"): 8,
    ("onset", "early_few"): 3.5,
    ("onset", "partial"): 1.8,
    ("sliding", "one"): 0.5,
    ("sliding", "lasting"): 0,
    ("sliding", "sustained"): 0,
    ("sliding", "lead"): -0.1,
    ("sliding", "lone"): -0.6,
    ("sliding", "lone_untaught"): 0.7,
    ("sliding", "lone_performing"): 1,
    ("sliding", "partial"): 0.8,
    ("sliding", "taught_share"): 0,
    ("holding", "score"): 0.2,
    **{("sets", ms): odds for ms, odds in {4: 3, 8: 1.5, 14: 0.5, 24: -0.4, 44: -0.2}.items()},
    ("sets", "roll_needed"): 3,
    ("sets", "pair_lead"): 3.5,
    ("sets", "lasting_lead"): 2,
    ("sets", "set_odds"): 4,
}
FORMAT_1_GUESS = {
    **dict(
        zip((("onset", ms) for ms in ONSET_WINDOWS_MS), (3.5, 2.6, 2.2, 3, 2, 1.8), strict=True)
    ),
    ("sliding", "one"): -0.3,
    ("sliding", "sustained"): 1.6,
    ("sliding", "lead"): 0,
}
# Terms with a small range need larger steps.
STEP_SIZES = {
    "score": 0.3,
    "lead": 0.2,
    "few": 2,
    "few_performing": 3,
    "early_few": 3,
    "lone_performing": 4,
}
LEAST_SCORE = -1.5


@dataclass(frozen=True)
class Goal:
    """For a family of tasks. Falling short of a limit costs far more than beating it gains."""

    weight: float
    f1: float
    delay_ms: float
    false_per_hour: float


GOALS = {
    "words-over": Goal(1, 0.9, 100, 4),
    "hits-over": Goal(2, 0.74, 40, 9),
    "watch": Goal(1.5, 0.63, 3000, 3.4),
    "amateur": Goal(2, 0.89, 25, 45),
    "laptop": Goal(2, 0.75, 80, 45),
    "beatbox": Goal(1, 0.955, 9.3, 20),
    "body": Goal(0.5, 0.88, 9, 12),
    "words-digits": Goal(0.5, 0.97, 100, 10),
    "scenes": Goal(1, 0.88, 950, 130),
    "groove": Goal(1, 0.87, 15, 60),
    "drumming": Goal(1, 0.87, 15, 60),
    "lone": Goal(1, 0, 400, 12),
    "fast-drums": Goal(1, 0, 50, 150),
}
# A migrated model has to hear as it did in release 0.1.0, and be no more easily set off.
FORMAT_1_GOALS = {
    "words-over": Goal(0.5, 0.58, 150, 20),
    "hits-over": Goal(0.3, 0.56, 300, 80),
    "watch": Goal(0.5, 0.26, 3000, 25),
    "amateur": Goal(0.7, 0.70, 60, 60),
    "laptop": Goal(0.3, 0.31, 300, 60),
    "beatbox": Goal(4, 0.96, 14, 30),
    "body": Goal(8, 0.85, 300, 80),
    "words-digits": Goal(1, 0.96, 150, 20),
    "scenes": Goal(1, 0.87, 1000, 100),
}
OTHER_GOAL = Goal(0.25, 0, 1500, 60)
# Among a task's thousand weighted sounds, a false candidate weighs this much for each hour that
# it comes in, over the false events an hour that the task's family may have.
FALSE_WEIGHT = 30


@dataclass
class Heard:
    """A recording, as one model examined it."""

    evidence: list[Evidence]
    levels_db: np.ndarray


@dataclass
class Trial:
    detector: Detector
    labels: tuple[str, ...]
    takes: dict[Path, Heard]
    everyday: list[Heard]
    goal: Goal

    @property
    def family(self) -> str:
        return streamkit.family(next(iter(self.takes)))

    @property
    def hours(self) -> float:
        return sum(map(streamkit.hours, self.everyday))


SHARED_TRIALS: list[Trial] = []
"""Too large to send for each run, so the processes that replay them are forked with them."""


def run_trial(tasks: list[Path], seed: int, everyday: list[Path], saved: Path | None) -> Trial:
    model = streamkit.model_for(tasks[0], seed, saved)

    def hear(path: Path) -> Heard:
        found, levels_db = streamkit.observed(path, model.detector)
        evidence = Examiner(model.detector, LEAST_SCORE).examine(found)
        for one in evidence:
            one.candidates.points = one.candidates.centred
        return Heard(
            [one._replace(terms=one.terms.astype("f4")) for one in evidence], levels_db.astype("f2")
        )

    # Where many false events are allowed, less audio counts them well enough.
    goal = (FORMAT_1_GOALS if saved else GOALS).get(streamkit.family(tasks[0]), OTHER_GOAL)
    some = everyday if goal.false_per_hour < 10 else everyday[seed % 4 :: 4]
    takes = {task: hear(task / "take.flac") for task in tasks}
    return Trial(model.detector, model.labels, takes, list(map(hear, some)), goal)


def truth(task: Path, labels: tuple[str, ...], evidence: Evidence) -> tuple[np.ndarray, ...]:
    """For each candidate: whether it is of a taught sound, is right, and counts at all."""
    found, kind, sliding = (
        evidence.candidates,
        streamkit.kind_of(task),
        evidence.window.sort == "sliding",
    )
    start, end, named = (
        found.start_ms / 1000,
        found.end_ms / 1000,
        np.array(labels)[evidence.labels],
    )
    taught, right, excused = (np.zeros(len(found), bool) for _ in range(3))
    for span in streamkit.marks(task):
        if kind in ("lasting", "watch"):
            here = ((start + end) / 2 > span.start - 0.1) & ((start + end) / 2 < span.end + 0.1)
        else:
            here = abs(start - span.start) <= (0.2 if sliding and kind == "bounded" else 0.05)
        if span.label in labels:
            taught |= here
            right |= here & (named == span.label)
            # More of a sound that has its name is passed over, and so does no harm.
            inside = (end > span.start) & (start < max(span.end, span.start + 0.15))
            excused |= sliding & inside & (named == span.label)
        excused |= here & (span.label == UNSCORED)
    unmarked = ~np.isin(named, [span.label for span in streamkit.marks(task)])
    excused |= unmarked & (task.name == "hits-in-rain")
    return taught, right, taught | ~excused


def examples(trials: list[Trial], sort: str) -> tuple[np.ndarray, ...]:
    """The terms of every candidate's likeliest label, the two truths, and a weight."""
    takes = Counter(trial.family for trial in trials for _ in trial.takes)
    models = Counter(trial.family for trial in trials)
    rng, parts = np.random.default_rng(0), []
    for trial in trials:
        goal = trial.goal
        for task, heard in (*trial.takes.items(), *((None, heard) for heard in trial.everyday)):
            for one in (one for one in heard.evidence if one.window.sort == sort):
                if task:
                    taught, right, counts = truth(task, trial.labels, one)
                    sounds = sum(span.label in trial.labels for span in streamkit.marks(task))
                    weights = np.full(
                        len(taught), 1000 * goal.weight / takes[trial.family] / sounds
                    )
                    if streamkit.kind_of(task) in ("lasting", "watch"):
                        weights[taught] *= 0.15 if sort == "sliding" else 0.03
                else:
                    # Low scores are many and alike, so a sample of them stands for the rest.
                    kept = np.exp(2 * Terms(*one.terms).score - 1).clip(0.02, 1)
                    taught = right = np.zeros(len(kept), bool)
                    counts = rng.random(len(kept)) < kept
                    weights = FALSE_WEIGHT * goal.weight / goal.false_per_hour / kept
                    weights /= models[trial.family] * trial.hours
                counts &= one.labels == one.probabilities.argmax(axis=1)
                parts.append((one.terms.T[counts], taught[counts], right[counts], weights[counts]))
    return tuple(map(np.concatenate, zip(*parts, strict=True)))


def fit_chances(trials: list[Trial], sort: str) -> Rule:
    terms, taught, right, weights = examples(trials, sort)
    with_rivals, fitted = taught & (Terms(*terms.T).lone == 0), {}
    for part, rows, truths in ("taught", slice(None), taught), ("right", with_rivals, right):
        names = FITTED_TERMS[sort, part].split()
        columns = terms[rows][:, [Terms._fields.index(name) for name in names]].astype(float)
        regression = LogisticRegression(C=0.1, fit_intercept=False, solver="newton-cholesky")
        regression.fit(columns, truths[rows], weights[rows])
        fitted[part] = dict(zip(names, regression.coef_[0].round(2).tolist(), strict=True))
    return Rule(**fitted, needed={}, needed_by_ms={})


def drop_hopeless(trials: list[Trial], onset: Rule) -> None:
    """No rule accepts these, and without them each run is quick."""
    for heard in (h for trial in trials for h in (*trial.takes.values(), *trial.everyday)):
        for place, (window, found, labels, probabilities, terms, sets) in enumerate(heard.evidence):
            if window.sort == "onset" and window != WATCHING:
                rows = onset.weigh(terms, 0, 0.5, last=False)[0] > 0.05
                heard.evidence[place] = Evidence(
                    window,
                    found[rows],
                    labels[rows],
                    probabilities[rows],
                    terms[:, rows],
                    None if sets is None else sets[rows],
                )
        heard.evidence[:] = [one for one in heard.evidence if len(one.candidates)]


def policy_of(rules: dict[str, Rule], numbers: dict) -> Policy:
    def rule(sort: str) -> Rule:
        own = {key: round(value, 2) for (of, key), value in numbers.items() if of == sort}
        by_ms = {key: own.pop(key) for key in list(own) if isinstance(key, int)}
        return replace(rules[sort], needed=own, needed_by_ms=by_ms)

    sets = {key: round(value, 2) for (of, key), value in numbers.items() if of == "sets"}
    by_ms = {key: sets.pop(key) for key in list(sets) if isinstance(key, int)}
    holding_score = round(numbers["holding", "score"], 2)
    return Policy(
        rule("onset"), rule("sliding"), holding_score, LEAST_SCORE, sets_needed_by_ms=by_ms, **sets
    )


def replay(trial: Trial, policy: Policy) -> tuple[list[streamkit.Figures], float]:
    """The figures of each take, and the false events an hour."""
    detector, scores = replace(trial.detector, policy=policy), []

    def tracks(heard: Heard) -> list:
        decider = Decider(detector, Settings())
        return sounds_in(decider.decide(heard.evidence, heard.levels_db) + decider.close())

    for task, heard in trial.takes.items():
        times = ((t.vote.label, t.start_ms, t.end_ms, t.vote.now_ms) for t in tracks(heard))
        sounds = [streamkit.Sound(trial.labels[n], *(ms / 1000 for ms in own)) for n, *own in times]
        scores.append(streamkit.score(task, trial.labels, sounds))
    return scores, sum(len(tracks(heard)) for heard in trial.everyday) / trial.hours


def replay_shared(number: int, policy: Policy) -> tuple[list[streamkit.Figures], float]:
    return replay(SHARED_TRIALS[number], policy)


def figures(pool: Pool, policy: Policy) -> dict[str, tuple[float, float, float]]:
    """For each family: its F1, its delay, and its false events an hour."""
    scores, false = defaultdict(list), defaultdict(list)
    replayed = pool.starmap(replay_shared, [(n, policy) for n in range(len(SHARED_TRIALS))], 2)
    for trial, (takes, per_hour) in zip(SHARED_TRIALS, replayed, strict=True):
        scores[trial.family] += takes
        false[trial.family].append(per_hour)
    return {
        name: (mean(f1 for f1, _ in own), median(ms or 0 for _, ms in own), mean(false[name]))
        for name, own in scores.items()
    }


def worth(results: dict[str, tuple[float, float, float]], goals: dict[str, Goal]) -> float:
    total = 0.0
    for family, (f1, delay_ms, per_hour) in results.items():
        goal = goals[family]
        late, false = max(delay_ms, 0) / goal.delay_ms, per_hour / goal.false_per_hour
        total += goal.weight * (f1 / 2 - 0.01 * false - 0.005 * min(late, 2))
        total -= 4 * max(goal.f1 - f1, 0) + 0.1 * np.log(max(late, 1)) * goal.weight
        total -= 0.5 * max(false - 1, 0) * goal.weight
    return total


def search(pool: Pool, rules: dict[str, Rule], guess: dict) -> Policy:
    """Moves one number at a time, in ever smaller steps, for as long as that helps."""
    numbers, goals = dict(guess), {trial.family: trial.goal for trial in SHARED_TRIALS}
    best = worth(figures(pool, policy_of(rules, numbers)), goals)
    for step in (0.5, 0.25):
        for key in FIRST_GUESS:
            start = numbers[key]
            for move in (step, -step):
                while numbers[key] == start or (numbers[key] - start) * move > 0:
                    tried = numbers | {key: numbers[key] + move * STEP_SIZES.get(key[1], 1)}
                    if (
                        value := worth(figures(pool, policy_of(rules, tried)), goals)
                    ) <= best + 0.002:
                        break
                    numbers, best = tried, value
    return policy_of(rules, numbers)


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    streamkit.add_task_arguments(parser)
    parser.add_argument("-o", "--output", type=Path, default=POLICY_FILE)
    options = parser.parse_args()
    everyday = streamkit.everyday_files(options)
    jobs = [(tasks, seed) for tasks in streamkit.find_tasks(options) for seed in options.seeds]
    work = (delayed(run_trial)(*job, everyday, options.models) for job in jobs)
    trials = Parallel(-1, batch_size=1)(work)
    rules = {sort: fit_chances(trials, sort) for sort in ("onset", "sliding")}
    drop_hopeless(trials, rules["onset"])
    SHARED_TRIALS += trials
    with multiprocessing.get_context("fork").Pool() as pool:
        policy = search(
            pool, rules, FIRST_GUESS | FORMAT_1_GUESS if options.models else FIRST_GUESS
        )
        for family, (f1, delay_ms, per_hour) in figures(pool, policy).items():
            print(f"{family}: F1 {f1:.3f} at {delay_ms:.0f} ms, {per_hour:.1f} false an hour")
    policies = msgspec.json.decode(POLICY_FILE.read_bytes())
    name = "format 1" if options.models else "current"
    policies[name] = replace(policy, remoteness_doubt=fitted_policy(name).remoteness_doubt)
    options.output.write_bytes(msgspec.json.format(msgspec.json.encode(policies)) + b"\n")
