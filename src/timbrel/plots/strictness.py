"""Sounds found against false events an hour, as strictness changes."""

from itertools import groupby
from pathlib import Path

import numpy as np
from matplotlib.ticker import PercentFormatter, ScalarFormatter

from timbrel.errors import DataError
from timbrel.evaluation.streams import StreamScore
from timbrel.plots.saving import picture


def draw_strictness(score: StreamScore, path: Path) -> None:
    if not score.sounds or not score.seconds:
        raise DataError(f"{path} was not drawn: the recordings have no marked sound to find.")
    places = [(row.false_per_hour or 0, row.found or 0) for row in score.by_strictness]
    one_event = 3600 / score.seconds
    with picture(path, (6.4, 4.4)) as figure:
        axes = figure.add_subplot()
        axes.plot(*zip(*places, strict=True), marker="o", clip_on=False)
        # Strictnesses with the same result share a name.
        for place, rows in groupby(
            zip(places, score.by_strictness, strict=True), lambda pair: pair[0]
        ):
            values = [f"{row.strictness:g}" for _, row in rows]
            name = values[0] if len(values) == 1 else f"{values[0]} to {values[-1]}"
            axes.annotate(name, place, (6, 4), textcoords="offset points", size=9)
        axes.set_xscale("symlog", linthresh=one_event, linscale=0.4)
        decades = 10.0 ** np.arange(np.ceil(np.log10(one_event)), 7)
        axes.set_xticks([0, *decades])
        axes.set_xlim(0, 2 * max(one_event, *(false for false, _ in places)))
        axes.set_ylim(0, 1.06)
        axes.xaxis.set_major_formatter(ScalarFormatter())
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid()
        axes.set_xlabel(f"False events an hour (one event is {one_event:.3g})")
        axes.set_ylabel("Sounds found")
        axes.set_title(
            f"Each strictness, on {score.sounds} sounds in {score.seconds:.0f} s", size=11
        )
