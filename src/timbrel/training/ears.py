"""Training the judges that listen, and estimating how soon and how well they will answer."""

from collections import defaultdict
from functools import partial

import numpy as np

from timbrel.analysis.families import Recipe
from timbrel.analysis.glances import GLANCE_FRAMES
from timbrel.audio.files import read_audio
from timbrel.model.listener import Ears
from timbrel.model.summary import Kind
from timbrel.training.clips import Clip
from timbrel.training.fitting import NOTHING, Fitted, Fitter, Lessons, Plan
from timbrel.training.forecasting import forecast
from timbrel.training.rehearsing import Look, Role, Script, rehearse
from timbrel.training.workers import Progress, spread

GLANCES = Plan(
    folds=3, clean_weight=1, shrinkage=(0.1, 0.3), most_points=2400, familiar_share=0.965
)
LONGER_LOOKS = Plan(
    folds=3, clean_weight=3, shrinkage=(0.15, 0.65), most_points=6000, familiar_share=0.965
)
MOST_SOUNDS = {"hit": 60, "bounded": 40, "lasting": 20}
MOST_BACKGROUND_SOUNDS = 200
# Takes for each label, shared among its sounds.
HIT_TAKES = 300
SOUND_TAKES = {"hit": 24, "bounded": 70, "lasting": 40}
STRANGERS = 200
BEDS = 12


def _evenly(items: list, most: int) -> list:
    return [items[i] for i in np.linspace(0, len(items) - 1, min(len(items), most), dtype=int)]


def _roles(
    clips: list[Clip], groups: list[int], codes: list[int], kinds: list[Kind], slow: bool
) -> list[Role]:
    sounds = defaultdict(list)
    for clip, group, code in zip(clips, groups, codes, strict=True):
        for piece in clip.pieces:
            spans = [piece.whole]
            if code == NOTHING:
                starts = np.arange(
                    piece.whole[0], max(piece.whole[1] - 0.5, piece.whole[0] + 0.001), 0.5
                )
                spans = [
                    *piece.sounds,
                    *((start, min(start + 1.5, piece.whole[1])) for start in starts.tolist()),
                ]
            elif (
                kinds[code] != "lasting"
                and len(piece.sounds) > 1
                and (len(piece.sounds) > 2 or piece.whole[1] - piece.whole[0] > 1.5)
            ):
                following = [start for start, _ in piece.sounds[1:]] + [piece.whole[1]]
                spans = [
                    (start, min(end + 0.2, limit))
                    for (start, end), limit in zip(piece.sounds, following, strict=True)
                ]
            for start, end in spans:
                sounds[code].append(((clip.example.path, start, end), group, clip.fingerprint))
    roles = []
    for code, found in sounds.items():
        kind: Kind = "lasting" if code == NOTHING else kinds[code]
        found = _evenly(found, MOST_BACKGROUND_SOUNDS if code == NOTHING else MOST_SOUNDS[kind])
        hit_takes = int(
            np.clip((HIT_TAKES if kind == "hit" else HIT_TAKES // 4) // len(found), 2, 40)
        )
        sound_takes = (
            int(np.clip(SOUND_TAKES[kind] // len(found), 1 if code == NOTHING else 2, 12)) * slow
        )
        for number, (source, group, seed) in enumerate(found):
            roles.append(
                Role(source, code, kind, group, seed + bytes([number]), hit_takes, sound_takes)
            )
    first = max(groups) + 1
    count = STRANGERS if "hit" in kinds else STRANGERS // 2
    return roles + [
        Role(
            number,
            NOTHING,
            "bounded",
            first + number,
            number.to_bytes(2),
            2,
            slow * (number < 100) * 2,
        )
        for number in range(count)
    ]


def train_ears(
    clips: list[Clip],
    groups: list[int],
    codes: list[int],
    kinds: list[Kind],
    recipe: Recipe,
    rate: int,
    progress: Progress,
    *,
    parallel: bool,
) -> tuple[Ears, list[float | None], float | None]:
    slow = set(kinds) != {"hit"}
    roles = _roles(clips, groups, codes, kinds, slow)
    beds = [
        (
            *read_audio(role.source[0], role.source[1], min(role.source[2], role.source[1] + 1)),
            role.kind == "lasting",
        )
        for role in _evenly([role for role in roles if not isinstance(role.source, int)], BEDS)
    ]
    script = Script(recipe, rate, [bed for bed in beds if len(bed[0])], "lasting" in kinds)
    rehearsed = spread(
        partial(rehearse, script=script), roles, "Rehearsing live use", progress, parallel=parallel
    )
    looks: dict[str | int, list[tuple[int, Look]]] = defaultdict(list)
    for number, taken in enumerate(rehearsed):
        for look in taken:
            looks[look.judge].append((number, look))

    fits: dict[str | int, Fitted] = {}
    for name, taken_looks in looks.items():
        progress("Learning to listen", len(fits), len(looks))
        lessons = Lessons(
            np.array([look.point for _, look in taken_looks]),
            np.array([look.code for _, look in taken_looks]),
            np.array([roles[number].group for number, _ in taken_looks]),
            np.array([look.clean for _, look in taken_looks]),
        )
        if (lessons.codes != NOTHING).any():
            plan = GLANCES if isinstance(name, int) else LONGER_LOOKS
            fits[name] = Fitter(lessons, len(kinds), plan).fit(
                "blend" if plan is GLANCES else "centroid"
            )
    judges = {name: fitted.judge for name, fitted in fits.items()}
    glances = tuple(judges[number] for number in range(len(GLANCE_FRAMES)) if number in judges)
    return Ears(glances, judges.get("words"), judges.get("windows")), *forecast(fits, looks, kinds)
