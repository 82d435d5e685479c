"""Train a linear copy or a network on labelled rows.

So that it does not forget, every batch also replays synthetic points with the copy's earlier answers.
"""

import attrs
import numpy as np
from scipy.special import softmax

from copista import CopistaError, Space
from copista.forms import Fitted, Linear, Network
from copista.plugin import Array, Copy, Labels, Points
from copista_plugins.online import side_network
from copista_plugins.training.descent import Batch, train_with_adam

_LEAST_STEPS, _MOST_STEPS = 40, 2_000
_BATCH_ROWS, _BATCH_REPLAYED = 64, 192
_REPLAY_POINTS = 4_096
_MOST_MARGIN = 3.0  # the median margin, to which a surer copy's scores are scaled down
_STRONG_REPLAY, _WEAK_REPLAY = 3.0, 0.02  # the weight of the replayed points, beside that of the rows
_HIDDEN_RATE, _OUTPUT_RATE = 1e-4, 0.01
_SIDE_RATE, _SIDE_OUTPUT_RATE = 0.02, 0.4
_SPARSITY = 3e-3
_MEMORY = 50  # rows, beside which what the side network knew counts half


@attrs.frozen(eq=False)
class _TrainingData:
    features: Array
    targets: Array
    """One column for each class, old or new."""
    replay_features: Array
    replay_scores: Array
    """The main network's scores for the replayed points, before this training."""

    @property
    def old_classes(self) -> int:
        return int(self.replay_scores.shape[1])

    @property
    def is_old(self) -> Array:
        """Which rows are of a class that the original had."""
        return np.asarray(self.targets[:, : self.old_classes].any(axis=1))


@attrs.frozen(eq=False)
class _Examples:
    features: Array
    probabilities: Array
    """Those that are wanted."""
    fixed_scores: Array
    """Of the classes that are not being trained."""
    weight: float


def updated(copy: Copy, space: Space, points: Points, codes: Labels, classes: int, rng: np.random.Generator) -> Fitted:
    """The copy after a short training on these rows. `classes` may be more than it had."""
    if not (isinstance(copy, Fitted) and isinstance(copy.form, Linear | Network) and copy.encoder.width):
        raise CopistaError('only a linear copy or a network can learn: copy with the hypothesis "logistic" or "mlp"')
    whole = copy.form if isinstance(copy.form, Network) else Network((copy.form,))
    main, side = side_network.split(whole, copy.details.get("added_classes", 0))
    replayed = copy.encoder.encode(space.draw(_REPLAY_POINTS, rng))
    if not side:
        main = _temperature_scaled(main, replayed)
    targets = np.eye(classes, dtype=np.float32)[codes]
    data = _TrainingData(copy.encoder.encode(points), targets, replayed, main.scores(replayed))
    if data.is_old.any():
        main = _train_main(main, data, rng)
    if classes > data.old_classes:
        side = _train_side(side, main, data, rng)
    whole = side_network.joined(main, side) if side else main
    details = {**copy.details, "added_classes": classes - data.old_classes} if side else copy.details
    return attrs.evolve(copy, form=whole if isinstance(copy.form, Network) else whole.layers[0], details=details)


def _train_main(main: Network, data: _TrainingData, rng: np.random.Generator) -> Network:
    """On the rows of the old classes."""
    targets, scores = data.targets[data.is_old], data.replay_scores
    rows = _Examples(data.features[data.is_old], targets[:, : data.old_classes], targets[:, :0], _weight(len(targets)))
    replayed = _Examples(data.replay_features, softmax(scores, axis=1), scores[:, :0], _STRONG_REPLAY)
    rates = [_HIDDEN_RATE] * (len(main.layers) - 1) + [_OUTPUT_RATE]
    return _train(main, rows, replayed, rates, 0, rng)


def _train_side(side: Network | None, main: Network, data: _TrainingData, rng: np.random.Generator) -> Network:
    """On all the rows, with the main network held still."""
    count, classes = data.targets.shape
    rows = _Examples(data.features, data.targets, main.scores(data.features), _weight(count))
    replayed = _replayed_for_side(side, data)
    side = side_network.extended(side, main, classes - data.old_classes, rng)
    rates = [_SIDE_RATE] + [_SIDE_RATE / 10] * (len(main.layers) - 2) + [_SIDE_OUTPUT_RATE]
    sparsity = _SPARSITY * (1 if data.is_old.any() else 4)  # else it learns to tell real rows from synthetic points
    return _train(side, rows, replayed, rates[-len(main.layers) :], sparsity, rng)


def _replayed_for_side(side: Network | None, data: _TrainingData) -> _Examples:
    """A blend of the copy's earlier probabilities, and the same without the new classes that are in the rows.

    The second part keeps a new class from spreading further with each call. Rows of the old classes show where it
    ends. Without such rows only the replayed points can, so that part then counts for more.
    """
    count, classes = data.targets.shape
    known = np.column_stack([data.replay_scores, side.scores(data.replay_features)]) if side else data.replay_scores
    before = np.pad(known.astype(float), ((0, 0), (0, classes - known.shape[1])), constant_values=-np.inf)
    new_in_rows = data.targets.any(axis=0) & (np.arange(classes) >= data.old_classes)
    without = np.where(new_in_rows, -np.inf, before)
    has_both = data.is_old.any() and not data.is_old.all()
    against = _weight(count) * (_WEAK_REPLAY if has_both else _STRONG_REPLAY)
    keeping = _STRONG_REPLAY * _MEMORY / (_MEMORY + count)
    blend = against * softmax(without, axis=1) + keeping * softmax(before, axis=1)
    return _Examples(data.replay_features, blend / (against + keeping), data.replay_scores, against + keeping)


def _temperature_scaled(network: Network, features: Array) -> Network:
    """The same decisions, from scores that sum to zero and lie close enough for a row to move them."""
    margins, output = Fitted.margins_of(network.scores(features)), network.layers[-1]
    factor = _MOST_MARGIN / max(float(np.median(margins)), _MOST_MARGIN)
    centred = (factor * (array - array.mean(axis=-1, keepdims=True)) for array in (output.weights, output.bias))
    return attrs.evolve(network, layers=(*network.layers[:-1], Linear(*centred)))


def _weight(rows: int) -> float:
    """A few rows count for less than a batch."""
    return min(rows / _BATCH_ROWS, 1)


def _train(
    network: Network,
    rows: _Examples,
    replayed: _Examples,
    rates: list[float],
    sparsity: float,
    rng: np.random.Generator,
) -> Network:
    sizes = [_BATCH_ROWS, _BATCH_REPLAYED]
    weights = np.repeat([rows.weight / _BATCH_ROWS, replayed.weight / _BATCH_REPLAYED], sizes)[:, None]

    def batch() -> Batch:
        some = rng.integers(len(rows.features), size=_BATCH_ROWS)
        others = rng.integers(len(replayed.features), size=_BATCH_REPLAYED)
        wanted = np.concatenate([rows.probabilities[some], replayed.probabilities[others]])
        fixed = np.concatenate([rows.fixed_scores[some], replayed.fixed_scores[others]])

        def gradient(scores: Array) -> Array:
            errors = softmax(np.column_stack([fixed, scores]), axis=1) - wanted
            return np.asarray(weights * errors[:, fixed.shape[1] :])

        return np.concatenate([rows.features[some], replayed.features[others]]), gradient

    steps = int(np.clip(len(rows.features) / _BATCH_ROWS, _LEAST_STEPS, _MOST_STEPS))
    layers = train_with_adam(network.layers, network.activation, batch, steps, rates, sparsity * rows.weight)
    return attrs.evolve(network, layers=layers)
