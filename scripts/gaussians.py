"""The classic experiment: three classifiers on two overlapping Gaussians, and then on ten."""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from timbrel.classifiers import LeastSquares, NearestCentroid, NearestNeighbors
from timbrel.plots.saving import picture

CLASSIFIERS = {
    "Linear": LeastSquares,
    "Nearest neighbour": NearestNeighbors,
    "Nearest centroid": NearestCentroid,
}
BAYES = "Bayes-optimal"
# Blues for class 0 and oranges for class 1, which colour-blind readers can tell apart.
MARKS = {
    ("training", 0): {"marker": "o", "color": "#B5DAF2", "markersize": 3},
    ("training", 1): {"marker": "s", "color": "#F7DCA3", "markersize": 3},
    ("test, correct", 0): {"marker": "^", "color": "#3D97D0", "markersize": 2},
    ("test, correct", 1): {"marker": "D", "color": "#E69F00", "markersize": 1.6},
    ("test, incorrect", 0): {"marker": "x", "color": "#001F4D", "markersize": 3.5},
    ("test, incorrect", 1): {"marker": "+", "color": "#A82A00", "markersize": 4.5},
}
GRID_STEPS = 300


@dataclass(frozen=True)
class Mixture:
    """Equally likely 2-D Gaussians. The even ones are class 0 and the odd ones class 1."""

    means: np.ndarray
    covariances: np.ndarray
    points_each: int

    def sample(self, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        clouds = [
            random.multivariate_normal(mean, covariance, self.points_each, method="cholesky")
            for mean, covariance in zip(self.means, self.covariances, strict=True)
        ]
        return np.vstack(clouds), (np.arange(len(clouds)) % 2).repeat(self.points_each)

    def predict(self, points: np.ndarray) -> np.ndarray:
        """The class whose true density is higher. On average, no classifier can do better."""
        gaps = points[:, None] - self.means
        squares = np.einsum("pgi,gij,pgj->pg", gaps, np.linalg.inv(self.covariances), gaps)
        densities = np.exp(-squares / 2) / np.sqrt(np.linalg.det(self.covariances))
        return (densities[:, 1::2].sum(axis=1) > densities[:, ::2].sum(axis=1)).astype(int)


def covariances(*rows: tuple[float, float, float]) -> np.ndarray:
    """Matrices from rows of (variance of x, variance of y, covariance)."""
    return np.array([[[xx, xy], [xy, yy]] for xx, yy, xy in rows])


TWO = Mixture(
    means=np.array([[-0.8, 0.0], [0.8, 0.0]]),
    covariances=covariances((2.0, 1.5, 1.4), (1.7, 1.8, 1.4)),
    points_each=5000,
)
TEN = Mixture(
    means=np.array(
        [
            *([-4.0, 2.0], [-1.5, 3.2], [1.2, 3.0], [3.8, 2.0], [-0.8, 0.2]),
            *([-3.6, -1.0], [-2.0, -3.2], [1.8, -0.2], [4.2, -1.4], [1.0, -3.2]),
        ]
    ),
    covariances=covariances(
        *((0.6, 0.5, 0.2), (0.5, 0.7, -0.2), (0.7, 0.4, 0.1), (0.5, 0.6, -0.3), (0.5, 0.7, 0.2)),
        *((0.7, 0.5, -0.2), (0.6, 0.4, 0.2), (0.4, 0.7, -0.1), (0.5, 0.6, 0.3), (0.8, 0.4, 0.2)),
    ),
    points_each=1000,
)


def run(mixture: Mixture, seed: int, path: Path) -> dict[str, float]:
    """Trains on a random half of the points, draws each result, and returns the accuracies."""
    random = np.random.default_rng(seed)
    points, classes = mixture.sample(random)
    training = random.permutation(len(points)) < len(points) // 2
    models = {
        name: classifier().fit(points[training], classes[training])
        for name, classifier in CLASSIFIERS.items()
    } | {BAYES: mixture}

    accuracies = {}
    with picture(path, (10, 9)) as figure:
        figure.set_layout_engine("constrained")
        panels = figure.subplots(2, 2, sharex=True, sharey=True).flat
        for axes, (name, model) in zip(panels, models.items(), strict=True):
            correct = model.predict(points) == classes
            accuracies[name] = correct[~training].mean()
            tested = np.where(correct, "test, correct", "test, incorrect")
            draw_points(axes, points, classes, np.where(training, "training", tested))
            draw_boundary(axes, model, points)
            axes.set_title(f"{name}: {accuracies[name]:.1%}")
        figure.legend(
            [Line2D([], [], linestyle="none", **m | {"markersize": 8}) for m in MARKS.values()],
            [f"class {number}: {role}" for role, number in MARKS],
            loc="outside lower center",
            ncols=3,
            frameon=False,
        )
    return accuracies


def draw_points(axes: Axes, points: np.ndarray, classes: np.ndarray, roles: np.ndarray) -> None:
    for (role, number), mark in MARKS.items():
        chosen = points[(roles == role) & (classes == number)]
        axes.plot(*chosen.T, linestyle="none", markeredgewidth=0.7, **mark)


def draw_boundary(axes: Axes, model, points: np.ndarray) -> None:
    x, y = np.meshgrid(*np.linspace(points.min(axis=0), points.max(axis=0), GRID_STEPS).T)
    predicted = model.predict(np.column_stack([x.ravel(), y.ravel()])).reshape(x.shape)
    axes.contour(x, y, predicted, levels=[0.5], colors="black", linewidths=0.6, zorder=3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=Path(), help="folder for the pictures")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)

    two = run(TWO, arguments.seed, arguments.output / "gaussians-two.png")
    ten = run(TEN, arguments.seed, arguments.output / "gaussians-ten.png")
    print("| Test accuracy | (a) Two Gaussians | (b) Ten Gaussians |\n|---|--:|--:|")
    for name in two:
        print(f"| {name} | {two[name]:.1%} | {ten[name]:.1%} |")


if __name__ == "__main__":
    main()
