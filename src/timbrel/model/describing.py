"""A model's summary in words, for the terminal and for a notebook."""

from collections.abc import Iterable
from html import escape
from typing import TYPE_CHECKING

from timbrel.events import BACKGROUND

if TYPE_CHECKING:
    from timbrel.model.model import Model

NAMES = {
    "centroid": "nearest centroid",
    "kdtree": "nearest neighbours (KD-tree)",
    "linear": "linear least squares",
    "blend": "nearest centroid and nearest neighbours together",
}
MOST_CONFUSIONS = 5
COLUMNS = ("label", "clips", "kind", "right", "found live", "delay", "false an hour")


def label_rows(model: Model) -> list[list[object]]:
    summary = model.summary
    rows: list[list[object]] = []
    for code, label in enumerate(model.labels):
        tested = sum(summary.confusion[code]) if summary.accuracy is not None else 0
        figures = (
            (summary.confusion[code][code] / tested if tested else None, "{:.0%}"),
            (summary.found.get(label), "{:.0%}"),
            (summary.delay_ms.get(label), "{:.0f} ms"),
            (summary.false_per_hour.get(label), "{:.0f}"),
        )
        cells = ("-" if value is None else form.format(value) for value, form in figures)
        rows.append([label, summary.clips[label], summary.kinds[label], *cells])
    if BACKGROUND in summary.clips:
        rows.append([BACKGROUND, summary.clips[BACKGROUND], "ignored", *"----"])
    return rows


def as_html(model: Model) -> str:
    def row(cells: Iterable[object], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    rows = row(COLUMNS, "th") + "".join(row(cells, "td") for cells in label_rows(model))
    return f"<table>{rows}</table><p>{'<br>'.join(map(escape, findings(model)))}</p>"


def _classifiers(model: Model) -> list[str]:
    compared = ", ".join(f"{name} {score:.1%}" for name, score in model.summary.compared.items())
    why = f", chosen by cross-validation ({compared})" if compared else ""
    live = model.live_detector().scorers[0].scorer.classifier
    lines = [f"Classifier: {NAMES[model.classifier]}{why}."]
    if live != model.classifier:
        lines.append(f"Live classifier: {NAMES[live]}.")
    if "kdtree" in (live, model.classifier):
        lines.append("For a sound at a time, the tree scans its points instead of descending.")
    return lines


def findings(model: Model) -> list[str]:
    summary = model.summary
    lines = [
        f"Features: {model.features}, {len(model.tagger.scorer.origin)} axes, "
        f"up to {model.recipe.top_hz / 1000:.3g} kHz.",
        *_classifiers(model),
    ]
    if summary.accuracy is not None:
        lines.append(f"Cross-validated accuracy on whole clips: {summary.accuracy:.1%}.")
    elif len(model.labels) == 1:
        lines.append(
            "One label makes a detector, which has no accuracy to give. It may also fire on "
            f"similar sounds: put examples of those in a folder named {BACKGROUND}."
        )
    else:
        lines.append("Too few clips to cross-validate: each label needs two or more recordings.")
    untested = [
        name for name, row in zip(model.labels, summary.confusion, strict=True) if not any(row)
    ]
    if summary.accuracy is not None and untested:
        lines.append(f"Not scored, for lack of a second recording: {', '.join(untested)}.")
    if summary.live_accuracy is not None:
        lines.append(
            f"Found live: {summary.live_accuracy:.1%} of held-out sounds, "
            "in simulated rooms and over other sounds."
        )
    if summary.false_per_hour:
        lines.append(
            f"False events an hour: {sum(summary.false_per_hour.values()):.0f}, "
            "on held-out generated speech, music, typing, knocks and machines."
        )
    confused = sorted(
        (-count, true, heard)
        for true, row in zip(model.labels, summary.confusion, strict=True)
        for heard, count in zip(model.labels, row, strict=True)
        if count and true != heard
    )
    if confused:
        pairs = (
            f"{true} as {heard} ({-count})" for count, true, heard in confused[:MOST_CONFUSIONS]
        )
        lines.append(f"Confused: {', '.join(pairs)}. More examples of these would help.")
    elif summary.accuracy is not None:
        lines.append("No labels were confused.")
    return lines
