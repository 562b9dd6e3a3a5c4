"""What to do next to get a better model, in plain words."""

from itertools import combinations

from timbrel.events import BACKGROUND

# With fewer, cross-validation has a fold that lacks the label, and "unknown" is a guess.
ENOUGH_EXAMPLES = 5
# One slip in a large pair of labels is not worth a line.
CONFUSED_SHARE = 0.05
MOST_PAIRS = 3
MOST_NAMES = 6


def advise(clips: dict[str, int], labels: list[str], confusion: list[list[int]]) -> list[str]:
    """`clips` counts each folder's examples; `confusion` is true x predicted, or empty."""
    advice = [
        f"{first} and {second} are confused ({slips} of {total} examples): "
        "add examples of both, and check that none is under the wrong label."
        for slips, total, first, second in _confused_pairs(labels, confusion)[:MOST_PAIRS]
    ]
    if few := [label for label in labels if clips.get(label, 0) < ENOUGH_EXAMPLES]:
        more = f" and {len(few) - MOST_NAMES} more" if len(few) > MOST_NAMES else ""
        advice.append(
            f"Add examples of {', '.join(few[:MOST_NAMES])}{more}: "
            f"a label needs about {ENOUGH_EXAMPLES}, and 20 is better."
        )
    if not clips.get(BACKGROUND):
        advice.append(
            f"Sounds under {BACKGROUND} are learned as ones to ignore. There are none yet."
        )
    return advice


def _confused_pairs(
    labels: list[str], confusion: list[list[int]]
) -> list[tuple[int, int, str, str]]:
    """(slips, examples, label, label), the worst pair first."""
    pairs = []
    for a, b in combinations(range(len(confusion)), 2):
        slips = confusion[a][b] + confusion[b][a]
        total = sum(confusion[a]) + sum(confusion[b])
        if slips and slips >= CONFUSED_SHARE * total:
            pairs.append((slips, total, labels[a], labels[b]))
    return sorted(pairs, key=lambda pair: -pair[0] / pair[1])
