"""Teach a linear copy or a network from labelled rows, while it rehearses what it knew."""

from typing import TypeAlias

import attrs
import numpy as np
from scipy.special import softmax

from copista import CopistaError, Space
from copista.forms import Fitted, Linear, Network
from copista.plugin import Array, Copy, Labels, Points
from copista_plugins.online import annex
from copista_plugins.training.descent import Batch, descended

_STEPS, _MOST_STEPS = 40, 2_000
_ROWS, _REHEARSED = 64, 192  # in each batch
_POOL = 4_096
_MARGIN = 3.0
_HOLD, _YIELD = 3.0, 0.02  # the weight of the rehearsed points, beside that of the rows
_HIDDEN_RATE, _OUTPUT_RATE, _ANNEX_RATE, _ANNEX_OUTPUT_RATE = 1e-4, 0.01, 0.02, 0.4
_SPARSITY = 3e-3
_MEMORY = 50  # rows, beside which what the annex knew counts half

_Part: TypeAlias = tuple[Array, Array, Array]
"""Features, the probabilities wanted for each, and the scores of the classes that are not being trained."""


@attrs.frozen(eq=False)
class _Material:
    features: Array
    targets: Array
    """One column for each class, old or new."""
    pool: Array
    recalled: Array
    """The pool's scores for the copied classes, before the lesson."""

    @property
    def copied(self) -> int:
        return int(self.recalled.shape[1])

    @property
    def old(self) -> Array:
        """Which rows are of a copied class."""
        return np.asarray(self.targets[:, : self.copied].any(axis=1))


def taught(copy: Copy, space: Space, points: Points, codes: Labels, classes: int, rng: np.random.Generator) -> Fitted:
    """The copy after one lesson. `classes` may be more than it had."""
    if not (isinstance(copy, Fitted) and isinstance(copy.form, Linear | Network) and copy.encoder.width):
        raise CopistaError('only a linear copy or a network can learn: copy with the hypothesis "logistic" or "mlp"')
    whole = copy.form if isinstance(copy.form, Network) else Network((copy.form,))
    main, added = annex.split(whole, copy.details.get("added_classes", 0))
    features, pool = copy.encoder.encode(points), copy.encoder.encode(space.draw(_POOL, rng))
    main = main if added else _cooled(main, pool)
    material = _Material(features, np.eye(classes, dtype=np.float32)[codes], pool, main.scores(pool))
    copied = material.copied
    if material.old.any():
        main = _taught_old_classes(main, material, rng)
    if classes > copied:
        added = _taught_new_classes(added, main, material, rng)
    whole = annex.joined(main, added) if added else main
    details = {**copy.details, "added_classes": classes - copied} if added else copy.details
    return attrs.evolve(copy, form=whole if isinstance(copy.form, Network) else whole.layers[0], details=details)


def _taught_old_classes(main: Network, material: _Material, rng: np.random.Generator) -> Network:
    old, recalled = material.old, material.recalled
    rows = (material.features[old], material.targets[old, : material.copied], material.targets[old, :0])
    rehearsed = (material.pool, softmax(recalled, axis=1), recalled[:, :0])
    return _lesson(main, rows, rehearsed, _HOLD, [_HIDDEN_RATE] * (len(main.layers) - 1) + [_OUTPUT_RATE], 0, rng)


def _taught_new_classes(added: Network | None, main: Network, material: _Material, rng: np.random.Generator) -> Network:
    """The annex after its lesson.

    A class in the rows must earn its ground afresh, or each call would let it creep further. Rows of the old classes
    show where it ends. Without them only the rehearsed points can, and so they count for more.
    """
    features, targets, pool, recalled = attrs.astuple(material, recurse=False)
    (count, classes), old = targets.shape, material.old
    known = np.column_stack([recalled, added.scores(pool)]) if added else recalled
    before = np.pad(known.astype(float), ((0, 0), (0, classes - known.shape[1])), constant_values=-np.inf)
    contested = targets.any(axis=0) & (np.arange(classes) >= material.copied)
    pressing = _trust(count) * (_YIELD if old.any() and not old.all() else _HOLD)
    holding = _HOLD * _MEMORY / (_MEMORY + count)
    wanted = pressing * softmax(np.where(contested, -np.inf, before), axis=1) + holding * softmax(before, axis=1)
    rows, rehearsed = (features, targets, main.scores(features)), (pool, wanted / (pressing + holding), recalled)
    grown = annex.grown(added, main, classes - material.copied, rng)
    rates = [_ANNEX_RATE] + [_ANNEX_RATE / 10] * (len(main.layers) - 2) + [_ANNEX_OUTPUT_RATE]
    sparsity = _SPARSITY * (1 if old.any() else 4)  # else it learns to tell real rows from synthetic points
    return _lesson(grown, rows, rehearsed, pressing + holding, rates[-len(main.layers) :], sparsity, rng)


def _cooled(network: Network, pool: Array) -> Network:
    """The same decisions, from scores that sum to zero and lie close enough for a row to move them."""
    margins, output = Fitted.margins_of(network.scores(pool)), network.layers[-1]
    cooling = _MARGIN / max(float(np.median(margins)), _MARGIN)
    centred = (cooling * (array - array.mean(axis=-1, keepdims=True)) for array in (output.weights, output.bias))
    return attrs.evolve(network, layers=(*network.layers[:-1], Linear(*centred)))


def _trust(rows: int) -> float:
    """A few rows count for less than a batch."""
    return min(rows / _ROWS, 1)


def _lesson(
    network: Network,
    rows: _Part,
    rehearsed: _Part,
    hold: float,
    rates: list[float],
    sparsity: float,
    rng: np.random.Generator,
) -> Network:
    size = len(rows[0])
    weights = np.repeat([_trust(size) / _ROWS, hold / _REHEARSED], [_ROWS, _REHEARSED])[:, None]

    def batch() -> Batch:
        some, others = rng.integers(size, size=_ROWS), rng.integers(_POOL, size=_REHEARSED)
        features, wanted, fixed = (np.concatenate([a[some], b[others]]) for a, b in zip(rows, rehearsed, strict=True))

        def gradient(scores: Array) -> Array:
            errors = softmax(np.column_stack([fixed, scores]), axis=1) - wanted
            return np.asarray(weights * errors[:, fixed.shape[1] :])

        return features, gradient

    steps = int(np.clip(size / _ROWS, _STEPS, _MOST_STEPS))
    layers = descended(network.layers, network.activation, batch, steps, rates, sparsity * _trust(size))
    return attrs.evolve(network, layers=layers)
