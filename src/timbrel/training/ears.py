"""Training the judges that listen."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from timbrel.features.onset import GLANCE_FRAMES
from timbrel.features.recipe import Recipe
from timbrel.model.listener import Ears
from timbrel.model.summary import Kind
from timbrel.training.casting import Part, cast_strangers, choose_beds
from timbrel.training.fitting import NOTHING, Fitted, Fitter, Lessons, Plan
from timbrel.training.forecasting import Forecast, forecast
from timbrel.training.rehearsing import Look, Script, rehearse
from timbrel.training.workers import Workers

GLANCES = Plan(
    folds=3, clean_weight=1, shrinkage=(0.1, 0.3), most_points=2400, familiar_share=0.965
)
LONGER_LOOKS = replace(GLANCES, clean_weight=3, shrinkage=(0.15, 0.65), most_points=6000)


def train_ears(
    parts: list[Part], kinds: list[Kind], recipe: Recipe, rate: int, workers: Workers
) -> tuple[Ears, Forecast]:
    script = Script(recipe, rate, choose_beds(parts), "lasting" in kinds)
    strangers = cast_strangers(kinds, first_group=max(part.group for part in parts) + 1)
    jobs = [(part.role, script) for part in parts]
    jobs += [(part.role, replace(script, beds=())) for part in strangers]
    looks: dict[str | int, list[tuple[Part, Look]]] = defaultdict(list)
    rehearsed = workers.map("Rehearsing live use", rehearse, jobs)
    for part, taken in zip(parts + strangers, rehearsed, strict=True):
        for look in taken:
            looks[look.judge].append((part, look))

    fits: dict[str | int, Fitted] = {}
    for name, taken_looks in looks.items():
        workers.progress("Learning to listen", len(fits), len(looks))
        lessons = Lessons(
            np.array([look.point for _, look in taken_looks]),
            np.array([part.code if look.own else NOTHING for part, look in taken_looks]),
            np.array([part.group for part, _ in taken_looks]),
            np.array([look.clean for _, look in taken_looks]),
        )
        if (lessons.codes == NOTHING).all():
            continue
        if isinstance(name, int):
            fits[name] = Fitter(lessons, len(kinds), GLANCES).fit("blend")
        else:
            fits[name] = Fitter(lessons, len(kinds), LONGER_LOOKS).fit("centroid")
    judges = {name: fitted.judge for name, fitted in fits.items()}
    glances = tuple(judges[number] for number in range(len(GLANCE_FRAMES)) if number in judges)
    return Ears(glances, judges.get("words"), judges.get("windows")), forecast(fits, looks, kinds)
