"""Makes more stream tasks from the labelled clips, rooms and noises of a data folder.

    python scripts/make_streams.py DATA OUT --set tuning|further

A task is a folder with train/, take.flac and take.txt. No clip is both taught and played. The two
sets share no kit, speaker or room.
"""

import argparse
import csv
import shutil
from pathlib import Path

import librosa
import numpy as np
import soundfile
from scipy.signal import fftconvolve

RATE = 44_100
SETS = {
    "tuning": {
        "seed": 1,
        "kits": ["GMRockKit", "ForzeeStereo"],
        "speakers": ["george", "nicolas"],
        "body": ["belly_slap", "finger_clap", "heel", "cheek_tap"],
        "scenes": ["rain", "sea_waves", "chainsaw", "baby_cry", "helicopter"],
        "lone": [("body", "hand_clap"), ("body", "snap"), ("body", "belly_slap"), ("fsdd", "7")],
        "fold": "3",
        "room": "h110*",
    },
    "further": {
        "seed": 2,
        "kits": ["BJA_Pacific", "ColomboAcousticDrumkit"],
        "speakers": ["lucas", "theo"],
        "body": ["shoulder_slap", "head_tap", "chest_thump", "snap"],
        "scenes": ["rain", "fire_crackling", "chainsaw", "baby_cry", "helicopter"],
        "lone": [("body", "chest_slap"), ("body", "finger_clap"), ("fsdd", "3")],
        "fold": "2",
        "room": "h229*",
    },
}


def read(path):
    return librosa.load(path, sr=RATE)[0]


class Maker:
    def __init__(self, data, out, choices):
        self.data, self.out, self.choices = data, out, choices
        self.rng = np.random.default_rng(choices["seed"])

    def clips(self, name, wanted=lambda row: True):
        """(path, label) of each wanted row of a set's index."""
        with (self.data / name / "index.csv").open() as file:
            rows = [row for row in csv.DictReader(file) if wanted(row)]
        return [(self.data / name / row["path"], row["label"]) for row in rows]

    def some(self, clips, count, label=None):
        order = np.resize(self.rng.permutation(len(clips)), count)
        return [(clips[i][0], label or clips[i][1]) for i in order]

    def untaught(self, count):
        labels = ("dog_bark", "person_sneeze", "rooster", "clock_tick")
        return self.some(self.clips("esc10", lambda row: row["label"] in labels), count, "other")

    def write(self, name, taught, played, gap, *, level_db=-12, overlap=False, under=()):
        """Plays clips in a random order. With `overlap`, gaps run from start to start."""
        task = self.out / name
        for path, label in taught:
            (task / "train" / label).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, task / "train" / label / path.name)
        take, spans, at = np.zeros(600 * RATE), [], 2 * RATE
        for index in self.rng.permutation(len(played)):
            path, label = played[index]
            clip = read(path)[: int(2.5 * RATE) if label == "other" else None]
            if not clip.any():
                continue
            loud = np.flatnonzero(abs(clip) > 0.03 * abs(clip).max())
            take[at : at + len(clip)] += clip / abs(clip).max() * 2 ** self.rng.uniform(-1, 1)
            spans.append(((at + loud[0]) / RATE, (at + loud[-1]) / RATE, label))
            at += int(self.rng.uniform(*gap) * RATE) + (0 if overlap else loud[-1])
        take = take[: at + 2 * RATE]
        if under:
            bed = np.resize(np.concatenate([c / c.std() for c in map(read, under)]), len(take))
            take[RATE:-RATE] += 0.02 * bed[RATE:-RATE]
        room = read(next((self.data / "rooms").glob(self.choices["room"])))
        take = fftconvolve(take, room[abs(room).argmax() - 20 :])[: len(take)]
        noise = np.resize(read(self.data / "noise" / "room" / "bg_noise9.flac"), len(take))
        take += noise / noise.std() * take.std() * 10 ** (-28 / 20)
        soundfile.write(task / "take.flac", take / abs(take).max() * 10 ** (level_db / 20), RATE)
        rows = (f"{start:.4f}\t{end:.4f}\t{label}\n" for start, end, label in spans)
        (task / "take.txt").write_text("".join(rows))

    def drums(self, kit):
        labels = ("kick", "snare", "hat_closed", "tom", "crash", "ride")
        clips = self.clips("drums", lambda row: row["group"] == kit and row["label"] in labels)
        clips.sort(key=lambda clip: clip[1])
        taught = clips[::2]
        played = [clip for clip in clips[1::2] if clip[1] in {label for _, label in taught}]
        self.write(f"fast-drums-{kit}", taught, self.some(played, 100), (0.12, 0.3), overlap=True)

    def body(self):
        labels = self.choices["body"]
        clips = self.clips("body", lambda row: row["label"] in labels)
        others = self.untaught(10) + self.some(self.clips("fsdd"), 10, "other")
        self.write("quiet-body", clips[::2], clips[1::2] + others, (0.3, 1), level_db=-35)

    def words(self, speaker):
        def takes(wanted):
            return self.clips("fsdd", lambda r: r["group"] == speaker and int(r["take"]) in wanted)

        others = self.untaught(10) + self.some(self.clips("drums"), 10, "other")
        self.write(f"words-{speaker}", takes(range(10, 20)), takes(range(5)) + others, (0.5, 1.2))

    def lone(self):
        """One label, among sounds that were not taught."""
        speaker = self.choices["speakers"][0]
        for name, label in self.choices["lone"]:
            clips = self.clips(name, lambda row: "take" not in row or row["group"] == speaker)
            clips = [clip for clip in clips if clip[1] == label]
            others = self.untaught(10) + self.some(self.clips("kitchen"), 10, "other")
            task = f"words-lone-{label}" if name == "fsdd" else f"lone-{label}"
            self.write(
                task, clips[::2][:8], self.some(clips[1::2], 20) + others, (1.5, 4), level_db=-20
            )

    def scenes(self):
        labels, fold = self.choices["scenes"], self.choices["fold"]
        taught = self.clips("esc10", lambda row: row["label"] in labels and row["fold"] != fold)
        played = self.clips("esc10", lambda row: row["label"] in labels and row["fold"] == fold)
        self.write("scenes-other", taught[::3], played, (1, 3))

    def hits_in_rain(self):
        """The rain is taught too, but left out of take.txt: only the hits are scored."""
        rain = self.clips("esc10", lambda row: row["label"] == "rain")
        hits = self.clips("body", lambda row: row["label"] in ("hand_clap", "snap", "chest_slap"))
        under = [path for path, _ in self.some(rain[-16:], 6)]
        self.write("hits-in-rain", hits[::2] + rain[:12], hits[1::2] * 2, (0.4, 1), under=under)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--set", choices=SETS, default="further")
    arguments = parser.parse_args()
    maker = Maker(arguments.data, arguments.out, SETS[arguments.set])
    for kit in maker.choices["kits"]:
        maker.drums(kit)
    for speaker in maker.choices["speakers"]:
        maker.words(speaker)
    maker.body()
    maker.scenes()
    maker.hits_in_rain()
    maker.lone()
