#!/usr/bin/env python3
"""Renders the everyday tasks from the labelled data: make_tasks.py DATA OUT

About 600 MB and four minutes. Needs an updated apt-get for two Debian packages of speech and
music, which it unpacks but does not install. docs/benchmarks.md describes the tasks.
"""

import csv
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import rendering

from timbrel.audio.annotations import read_labels

DATA = Path(sys.argv[1]) if len(sys.argv) == 3 else sys.exit(__doc__)
HISS = DATA / "noise/room/bg_noise9.flac"
RATE = 44100
LEVEL = 0.03  # RMS of a sound's loudest 100 ms: -30 dBFS
UNDER_DB = 12
MINUTES = {"speech": 60, "music": 30, "typing": 15, "household": 45}


@dataclass
class Sources:
    speech: list[Path]
    music: list[Path]
    keyboards: list[Path]
    household: list[Path]
    rooms: list[Path]


def debian(package: str, pattern: str) -> list[Path]:
    folder = Path(tempfile.gettempdir()) / "timbrel-debian" / package
    if not (folder / "usr").exists():
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(["apt-get", "download", "-qq", package], cwd=folder, check=True)
        subprocess.run(["dpkg-deb", "-x", next(folder.glob("*.deb")), folder], check=True)
    return sorted(folder.glob(pattern))


def rows(folder: Path) -> list[dict]:
    with (folder / "index.csv").open() as file:
        return [dict(row, path=folder / row["path"]) for row in csv.DictReader(file)]


def levelled(path: Path, rng, spread_db: float = 6) -> np.ndarray:
    clip = rendering.read(path, RATE)[0][: 60 * RATE]
    gain = LEVEL * 10 ** (rng.uniform(-spread_db, spread_db) / 20)
    return clip * gain / rendering.loudness(clip, RATE) if clip.any() else clip


def in_a_room(samples: np.ndarray, sources: Sources, number: int) -> np.ndarray:
    return rendering.through_room(
        samples, RATE, sources.rooms[number % len(sources.rooms)], HISS, 35, LEVEL
    )


def passages(kind: str, sources: Sources, rng):
    """Endless pieces of one kind of everyday sound, each with the pause after it."""
    while kind == "quiet":
        yield np.zeros(RATE, "f4")
    while kind == "typing":
        for keyboard in sources.keyboards:
            keys = [levelled(path, rng, 4) for path in sorted(keyboard.iterdir())]
            for _ in range(12):
                word, now = np.zeros(4 * RATE, "f4"), 0
                for _ in range(rng.integers(2, 10)):
                    key = keys[rng.integers(len(keys))]
                    word[now : now + len(key)] += key
                    now += int(rng.uniform(0.09, 0.28) * RATE)
                yield word[: now + int(rng.uniform(0.3, 1.2) * RATE)]
    paths = getattr(sources, kind)
    while True:
        for index in rng.permutation(len(paths)):
            yield np.pad(levelled(paths[index], rng), (0, int(rng.uniform(0.2, 1.5) * RATE)))


def stretch(pieces, length: int) -> np.ndarray:
    parts, total = [], 0
    while total < length:
        parts.append(next(pieces))
        total += len(parts[-1])
    return np.concatenate(parts)[:length]


def everyday(out: Path, sources: Sources) -> None:
    """Sounds that nobody taught, as loud as the taught ones, in files of five minutes."""
    for kind, minutes in MINUTES.items():
        pieces = passages(kind, sources, np.random.default_rng(1))
        for number in range(minutes // 5):
            samples = in_a_room(stretch(pieces, 300 * RATE), sources, number)
            rendering.write(out / "everyday" / kind / f"{number:02}.flac", samples, RATE)


def teach(task: Path, examples) -> None:
    for number, (path, label) in enumerate(examples):
        rendering.write(task / "train" / label / f"{number:03}.flac", *rendering.read(path))


def played_over(task: Path, played, kinds, sources: Sources, floor_db: float) -> None:
    """The sounds come a few seconds apart, while everyday sound goes on UNDER_DB below them."""
    rng = np.random.default_rng(2)
    parts, spans, now = [np.zeros(5 * RATE, "f4")], [], 5 * RATE
    for index in rng.permutation(len(played)):
        path, label = played[index]
        clip = levelled(path, rng, 3)
        start, end = rendering.extent(clip, RATE, floor_db)
        spans.append(((now + start) / RATE, (now + end) / RATE, label))
        parts.append(np.pad(clip, (0, int(rng.uniform(1.5, 5) * RATE))))
        now += len(parts[-1])
    share = now // len(kinds) + 1
    under = np.concatenate([stretch(passages(kind, sources, rng), share) for kind in kinds])[:now]
    samples = np.concatenate(parts) + under * 10 ** (-UNDER_DB / 20)
    rendering.write_take(task, in_a_room(samples, sources, len(task.name)), RATE, spans)


def commands(out: Path, name: str, clips, sources: Sources) -> None:
    """Up to ten clean examples a label; the other clips are played over each kind of sound."""
    by_label = defaultdict(list)
    for path, label in clips:
        by_label[label].append((path, label))
    train = [clip for own in by_label.values() for clip in own[::2][:10]]
    rest = [[clip for clip in own if clip not in train] for own in by_label.values()]
    played = [own[n % len(own)] for own in rest for n in range(-(-100 // len(rest)))]
    for kind in ("quiet", *MINUTES):
        task = out / f"{name}-over-{kind}"
        teach(task, train)
        played_over(task, played, [kind], sources, 20)


def watch(out: Path, label: str, paths: list[Path], sources: Sources) -> None:
    """One label, five examples. The rest are played over all four kinds in turn."""
    task, examples = out / f"watch-{label}", paths[:: len(paths) // 5][:5]
    teach(task, [(path, label) for path in examples])
    played_over(
        task, [(path, label) for path in paths if path not in examples], list(MINUTES), sources, 30
    )


def grooves(out: Path, kits: list[str], seed: int) -> None:
    """Taught on single hits of each drum; played together, in rolls, and at several strengths."""
    table, rng = rows(DATA / "drums"), np.random.default_rng(seed)
    for kit in kits:
        task, layers = out / f"groove-{kit.lower()}", {}
        for label in ("kick", "snare", "hat_closed", "tom"):
            drums = defaultdict(list)
            for row in table:
                if (row["group"], row["label"]) == (kit, label):
                    drums[row["instrument"]].append(row["path"])
            if len(own := max(drums.values(), key=len, default=[])) >= 3:
                layers[label] = own
        teach(task, [(path, label) for label, own in layers.items() for path in own[::2]])
        unheard = {
            label: [levelled(path, rng, 0) for path in own[1::2]] for label, own in layers.items()
        }
        samples, spans, now = np.zeros(110 * RATE, "f4"), [], 1.0
        while now < 100:
            step, roll = 15 / rng.uniform(90, 135), rng.random() < 0.2
            for beat in range(16):
                chances = {
                    "hat_closed": 0.9 * (beat % 2 == 0),
                    "kick": 0.9 if beat % 8 == 0 else 0.15,
                }
                chances |= {"snare": 0.9 if beat % 8 == 4 else 0.06, "tom": 0.05}
                if roll and beat >= 12:
                    strokes = [("snare", 0), ("snare", step / 2)]
                else:
                    strokes = [(label, 0) for label in layers if rng.random() < chances[label]]
                for label, late in strokes:
                    clip = unheard[label][rng.integers(len(unheard[label]))]
                    gain_db = rng.uniform(-6, 6) - 8 * (label == "hat_closed")
                    at = int((now + late + rng.normal(0, 0.004)) * RATE)
                    samples[at : at + len(clip)] += clip * 10 ** (gain_db / 20)
                    start = (at + rendering.extent(clip, RATE, 15)[0]) / RATE
                    spans.append((start, start, label))
                now += step
        room = DATA / "rooms/h001_Bedroom_65txts_48000.flac"
        rendering.write_take(
            task,
            rendering.through_room(samples, RATE, room, HISS, 40, LEVEL, low_hz=40),
            RATE,
            sorted(spans),
        )


def field(out: Path, call: str) -> None:
    """Five recordings give one example each. The rest, at one level, are the take."""
    recordings = sorted((DATA / "birds").glob("*.opus"))
    marks = {path: read_labels(path.with_suffix(".txt")) for path in recordings}
    calls = {path: [mark for mark in marks[path] if mark.label == call] for path in recordings}
    having = [path for path in recordings if calls[path]]
    taught = having[:: len(having) // 5][:5]
    task, parts, spans = out / f"field-{call.lower()}", [], []
    for path in recordings:
        samples = rendering.read(path, RATE)[0]
        if path in taught:
            mark = calls[path][len(calls[path]) // 2]
            first, last = max(int((mark.start - 0.05) * RATE), 0), int((mark.end + 0.05) * RATE)
            rendering.write(task / "train" / call / f"{path.stem}.flac", samples[first:last], RATE)
            continue
        at = sum(map(len, parts)) / RATE
        for mark in marks[path]:
            name = {call: call, "Unknown": "?"}.get(mark.label, "other")
            spans.append((at + mark.start, at + mark.end, name))
        from_an_end = np.minimum(np.arange(len(samples)), np.arange(len(samples))[::-1])
        parts.append(samples * 0.01 / samples.std() * np.minimum(from_an_end / (RATE // 20), 1))
    rendering.write_take(task, np.concatenate(parts), RATE, spans)


def main(out: Path) -> None:
    def of(name, *labels, **equal):
        chosen = [
            row
            for row in rows(DATA / name)
            if row["label"] in labels and equal.items() <= row.items()
        ]
        return [(row["path"], row["label"]) for row in chosen]

    sources = Sources(
        speech=debian("fillets-ng-data-nl", "**/nl/*.ogg"),
        music=debian("drascula-music", "**/audio/*.ogg"),
        keyboards=sorted(path for path in (DATA / "keyboards").iterdir() if path.is_dir()),
        household=[row["path"] for row in rows(DATA / "kitchen")],
        rooms=sorted((DATA / "rooms").glob("h*.flac")),
    )
    everyday(out, sources)
    commands(out, "hits", of("body", "hand_clap", "snap", "stomp", "chest_slap"), sources)
    commands(out, "words", of("fsdd", *"0123456789", group="jackson"), sources)
    for label in ("dog_bark", "baby_cry", "rooster", "person_sneeze", "clock_tick"):
        watch(out, label, [path for path, _ in of("esc10", label)], sources)
    grooves(out, ["BJA_Pacific", "ForzeeStereo", "GMRockKit", "Millo_MultiLayered2"], seed=3)
    for call in (DATA / "birds/targets.lst").read_text().split():
        field(out, call)


if __name__ == "__main__":
    main(Path(sys.argv[2]))
