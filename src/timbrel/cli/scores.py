"""The scores of `timbrel evaluate`, for a person to read."""

from collections.abc import Sequence

import click

from timbrel.cli.terminal import console, show_table
from timbrel.evaluation.clips import ClipScore
from timbrel.evaluation.streams import TOLERANCE_S, Detection, StreamScore

LISTED = 10  # Rows of a list that one takes in at once. The JSON has them all.
WIDEST_MATRIX = 25  # With more labels the eye loses the row, however wide the terminal.


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.1f} %"


def _number(value: float | None, form: str, unit: str = "") -> str:
    return "-" if value is None else f"{value:{form}}{unit}"


def _section(title: str, columns: list[str], rows: Sequence[Sequence]) -> None:
    click.secho(f"\n{title}", bold=True)
    show_table(columns, rows)


def show_clip_score(score: ClipScore) -> None:
    low, high = map(_percent, score.interval)
    folds = f", cross-validated in {score.folds} folds" if score.folds else ""
    click.secho(f"Accuracy: {_percent(score.accuracy)} of {score.clips} clips{folds}", bold=True)
    click.echo(f"95 % interval: {low} to {high}")
    click.echo(f"Called unknown: {_percent(score.unknown)}")
    if score.untaught:
        click.echo(f"Untaught clips given a label: {score.untaught_labelled} of {score.untaught}")
    if score.silent:
        click.echo(f"Silent clips, counted as wrong: {score.silent}")
    if score.untested:
        click.echo(f"Clips that could not be tested: {score.untested}")
    _section(
        "Labels",
        ["label", "clips", "precision", "recall", "unknown"],
        [
            [label, row.clips, *map(_percent, (row.precision, row.recall, row.unknown))]
            for label, row in score.labels.items()
        ],
    )
    _show_confusion(score)
    if score.classifiers:
        rows = [[name, _percent(accuracy)] for name, accuracy in score.classifiers.items()]
        _section("Classifiers, on the same folds", ["classifier", "accuracy"], rows)
    if score.suspects:
        _section(
            "Most likely mislabelled",
            ["label", "sounds like", "confidence", "clip"],
            [
                [s.label, s.nearest, f"{s.confidence:.2f}", s.path + _at(s.start)]
                for s in score.suspects[:LISTED]
            ],
        )


def _at(start: float | None) -> str:
    return "" if start is None else f" at {start:.2f} s"


def _show_confusion(score: ClipScore) -> None:
    """As a matrix if that fits, its columns named or else numbered; otherwise as a list."""
    labels = list(score.labels)
    cells = [[count or "." for count in row] for row in score.confusion]
    digits = len(str(max(*map(max, score.confusion), len(labels))))
    numbers = [str(number) for number in range(1, len(labels) + 1)]
    numbered = [
        f"{n:>{len(numbers[-1])}} {label}" for n, label in zip(numbers, labels, strict=True)
    ]
    for columns, names in ((labels, labels), (numbers, numbered)):
        width = max(map(len, names)) + sum(max(len(column), digits) + 2 for column in columns)
        if width <= console().width and len(labels) <= WIDEST_MATRIX:
            rows = [[name, *row] for name, row in zip(names, cells, strict=True)]
            _section("Confusion (rows: true label; columns: nearest)", ["", *columns], rows)
            return
    mistakes = [
        (true, nearest, count)
        for true, row in zip(labels, score.confusion, strict=True)
        for nearest, count in zip(labels, row, strict=True)
        if count and true != nearest
    ]
    if mistakes:
        worst = sorted(mistakes, key=lambda mistake: -mistake[2])[:LISTED]
        _section(
            "Most confused (--plot draws the whole matrix)", ["label", "nearest", "clips"], worst
        )


def show_stream_score(score: StreamScore) -> None:
    recordings = f"{score.recordings} recording{'s' if score.recordings > 1 else ''}"
    click.secho(
        f"F1: {_number(score.f1, '.3f')} on {score.sounds} sounds "
        f"in {recordings}, {score.seconds:.0f} s",
        bold=True,
    )
    click.echo(f"Right: {score.right}, missed: {score.missed}, false: {score.false}")
    click.echo(f"False events an hour: {_number(score.false_per_hour, '.0f')}")
    if score.right:
        click.echo(
            f"Delay: median {score.delay_ms:.0f} ms, nine in ten within {score.delay_p90_ms:.0f} ms"
        )
    if score.untaught:
        click.echo(f"Untaught sounds given a label: {score.untaught_labelled} of {score.untaught}")
    _section(
        "Labels",
        ["label", "matched", "sounds", "missed", "false", "F1", "delay", "after end"],
        [[label, _rule(score.kinds[label]), *_cells(row)] for label, row in score.labels.items()],
    )
    _section(
        "By strictness",
        ["strictness", "found", "false an hour", "F1"],
        [
            [
                f"{r.strictness:.1f}",
                _percent(r.found),
                _number(r.false_per_hour, ".0f"),
                _number(r.f1, ".2f"),
            ]
            for r in score.by_strictness
        ],
    )


def _rule(kind: str) -> str:
    return f"within {1000 * TOLERANCE_S[kind]:.0f} ms" if kind in TOLERANCE_S else "by second"


def _cells(row: Detection) -> list:
    delays = (_number(delay, ".0f", " ms") for delay in (row.delay_ms, row.delay_after_end_ms))
    return [row.sounds, row.missed, row.false, _number(row.f1, ".2f"), *delays]
