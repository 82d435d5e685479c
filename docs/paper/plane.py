"""Figures 3 to 5 of the paper, on problems in a plane: python docs/paper/plane.py FOLDER"""

import sys
import tempfile
from pathlib import Path

import attrs
import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from sklearn.datasets import make_moons
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.gaussian_process.kernels import RBF
from sklearn.neural_network import MLPClassifier

import copista
from copista.plugin import CapacityController, resolve

COLOURS = ListedColormap(["#2563a8", "#d9772b"])
REACH = 3.5
SPACE = copista.Space.from_dict(
    {name: {"type": "real", "min": -REACH, "max": REACH, "mean": 0, "std": 1} for name in "xy"}
)
TICKS = np.linspace(-REACH, REACH, 200)
GRID = pd.DataFrame(np.reshape(np.meshgrid(TICKS, TICKS), (2, -1)).T, columns=["x", "y"])
PAPER = {"seed": 0, "threads": 1, "loop": "single-pass", "reference": {"name": "independent", "shape": "uniform"}}


def standardised(points):
    return pd.DataFrame((points - points.mean(axis=0)) / points.std(axis=0), columns=["x", "y"])


def network():
    points, labels = make_moons(400, noise=0.15, random_state=0)
    rows = standardised(points)
    return (
        MLPClassifier((32, 32), "tanh", solver="lbfgs", alpha=0.1, max_iter=2000, random_state=0).fit(rows, labels),
        rows,
        labels,
    )


def copied(original, **settings):
    """The result, and the synthetic points that it was fitted to."""
    with tempfile.TemporaryDirectory() as folder:
        result = copista.copy(original, SPACE, folder=folder, **(PAPER | settings))
        return result, copista.read_answers(folder).query("purpose == 'training'")


def panel(axes, title, model=None, rows=None, labels=None, outline=None):
    if model:
        axes.contourf(TICKS, TICKS, on_grid(model), [-0.5, 0.5, 1.5], cmap=COLOURS, alpha=0.25)
    if outline:
        axes.contour(TICKS, TICKS, on_grid(outline), [0.5], colors="black", linewidths=0.8)
    if rows is not None:
        axes.scatter(rows.x, rows.y, 3, np.asarray(labels, dtype=int), cmap=COLOURS, vmin=0, vmax=1, linewidths=0)
    axes.set(xlim=(-REACH, REACH), ylim=(-REACH, REACH), xticks=[], yticks=[], aspect=1)
    axes.set_title(title, size=10)


def on_grid(model):
    return model.predict(GRID).reshape(len(TICKS), -1)


def single_pass():
    original, rows, labels = network()
    result, points = copied(original, budget=5000, sampler="uniform", hypothesis="tree")
    figure = Figure((9, 3.2), layout="constrained")
    first, second, third = figure.subplots(1, 3)
    panel(first, "A network and its training rows", original, rows, labels)
    panel(second, f"{len(points):,} uniform points", None, points, points.label)
    error = np.mean(on_grid(result.model) != on_grid(original))
    panel(third, f"A tree copy: {error:.1%} wrong", result.model, outline=original)
    return figure, {"error": error}


def volume_imbalance():
    rng, labels = np.random.default_rng(0), np.repeat([0, 1], 150)
    rows = standardised(np.vstack([rng.normal(0, 1, (150, 2)), rng.normal(1.2, 0.12, (150, 2))]))
    original = GaussianProcessClassifier(9 * RBF(0.5), optimizer=None).fit(rows, labels)
    figure, shares = Figure((9, 6.2), layout="constrained"), {}
    places = figure.subplots(2, 3)
    panel(places[0, 0], "Training rows, half of each class", None, rows, labels)
    panel(places[1, 0], "A Gaussian process", original)
    for column, base in enumerate(("uniform", "normal"), 1):
        for row, (kind, sampler) in enumerate({"raw": base, "balanced": {"name": "balanced", "base": base}}.items()):
            _, points = copied(original, budget=2000, sampler=sampler, hypothesis="tree")
            share = shares[f"{kind} {base}"] = float(points.label.astype(int).mean())
            panel(places[row, column], f"{kind.capitalize()} {base}: {share:.0%} orange", None, points, points.label)
    return figure, shares


@attrs.frozen
class WholeLadder(CapacityController):
    """Chooses as equation 9 does, but first fits every capacity, for the curve."""

    def select(self, search):
        for capacity in search.capacities:
            search.fit(capacity)
        return resolve("capacity", {"name": "tolerance", "epsilon": 1e-4}).select(search)


def capacity():
    original, largest = network()[0], 128
    settings = {"budget": 2000, "sampler": "uniform", "loop": {"name": "single-pass", "validation": 0.5}}
    settings["hypothesis"] = {"name": "rbf-svm", "gamma": largest, "c": 1e4}
    sharp, best = copied(original, **settings)[0], copied(original, **settings, capacity=WholeLadder())[0]
    ladder = pd.DataFrame(map(attrs.asdict, best.ladder)).fillna({"capacity": largest}).sort_values("capacity")
    figure, errors = Figure((9, 3.2), layout="constrained"), {}
    first, second, third = figure.subplots(1, 3)
    for axes, name, result in ((first, "largest", sharp), (second, "chosen", best)):
        errors[name] = np.mean(on_grid(result.model) != on_grid(original))
        title = f"{name.capitalize()} gamma: {errors[name]:.1%} wrong"
        panel(axes, title, result.model, outline=original)
    third.plot(ladder.capacity, ladder.training_error, "o-", label="on its own points")
    third.plot(ladder.capacity, ladder.validation_error, "o-", label="on fresh points")
    third.axvline(best.details["gamma"], color="black", linestyle=":")
    third.set(xscale="log", xlabel="gamma", ylabel="error")
    third.invert_xaxis()
    third.legend(frameon=False)
    return figure, errors


def main(folder):
    measured = {}
    for number, draw in enumerate((single_pass, volume_imbalance, capacity), 3):
        figure, measured[number] = draw()
        figure.savefig(Path(folder, f"figure-{number}.png"), dpi=100)
    return measured


if __name__ == "__main__":
    print(main(*sys.argv[1:]))
