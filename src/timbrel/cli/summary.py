"""What `train` and `info` say about a model."""

from typing import TYPE_CHECKING

from timbrel.cli.terminal import console, show_table
from timbrel.events import BACKGROUND
from timbrel.outputs.text import printable

if TYPE_CHECKING:
    from timbrel.model.model import Model

NAMES = {
    "centroid": "nearest centroid",
    "kdtree": "nearest neighbours (KD-tree)",
    "linear": "linear least squares",
}
MOST_CONFUSIONS = 5


def show_summary(model: "Model") -> None:
    summary = model.summary
    rows: list[list[object]] = []
    for code, label in enumerate(model.labels):
        tested, delay_ms = sum(summary.confusion[code]), summary.delay_ms.get(label)
        right = (
            f"{summary.confusion[code][code] / tested:.0%}"
            if tested and summary.accuracy is not None
            else "-"
        )
        delay = "-" if delay_ms is None else f"{delay_ms:.0f} ms"
        rows.append([label, summary.clips[label], summary.kinds[label], right, delay])
    if BACKGROUND in summary.clips:
        rows.append([BACKGROUND, summary.clips[BACKGROUND], "ignored", "-", "-"])
    show_table(["label", "clips", "kind", "right", "expected delay"], rows)
    for line in ["", *_findings(model)]:
        console().print(printable(line))


def _findings(model: "Model") -> list[str]:
    summary = model.summary
    classifier = f"Classifier: {NAMES[model.classifier]}"
    if summary.compared:
        scores = ", ".join(f"{name} {score:.1%}" for name, score in summary.compared.items())
        classifier += f", chosen by cross-validation ({scores})"
    lines = [
        f"Features: {model.features}, {len(model.judge.origin)} axes, "
        f"up to {model.recipe.top_hz / 1000:.3g} kHz.",
        f"{classifier}.",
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
    if summary.live_accuracy is not None:
        lines.append(
            f"Live accuracy at the expected delay: {summary.live_accuracy:.1%} "
            "(held-out sounds, in simulated rooms and noise)."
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
