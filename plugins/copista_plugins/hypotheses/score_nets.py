"""Fit the two small networks to scores."""

from collections.abc import Sequence

import attrs
import numpy as np
from scipy import linalg

from copista.forms import Encoder, FittedRegressor, Kernel, Linear, Network
from copista.plugin import Array, Task
from copista_plugins.hypotheses import votes
from copista_plugins.hypotheses.network_process import NetworkProcess
from copista_plugins.hypotheses.regression import Regression, points_around, scores_of, weights_of
from copista_plugins.training.backpropagation import scheduled
from copista_plugins.training.layers import Dense, RadialBasis, dense_layers, random_matrices
from copista_plugins.training.regression import solved_output, train_on_targets, train_with_solved_output

_MOST_DEVIATIONS = 1e3
_MEMBER_WIDTH = 128
_RELU_RATE, _RBF_RATE = 0.01, 0.08
_MOST_IN_A_STEP, _MOST_SOLVED = 2_500, 40_000  # points
_MOST_FOR_PROCESS, _LEAST_VALIDATION = 5_000, 20  # points
_CLEARLY_CLOSER, _PROCESS_SHARE = 0.8, 0.9
_TAUGHT_POINTS = 20  # for each of the original's
_TEACHING_STEPS, _TEACHING_RATE = 2, 0.005  # the steps are a multiple of one member's


@attrs.define
class _Progress:
    encoder: Encoder
    outputs: int
    members: list[list[Dense]] = attrs.field(factory=list)
    basis: RadialBasis | None = None
    points: int = 0

    @classmethod
    def of(cls, regression: Regression) -> "_Progress":
        """That of the last fit at this capacity, if this one can go on from it."""
        task, outputs = regression.task, regression.targets.values.shape[1]
        progress: _Progress | None = task.state.get(task.capacity)
        if progress is None or progress.outputs != outputs:
            progress = task.state[task.capacity] = cls(regression.standardised_encoder(), outputs)
        return progress

    def features(self, points: Array) -> Array:
        return features_of(self.encoder, points)

    def share_of_run(self, task: Task) -> float:
        """The share of the budget that has come since the last fit."""
        share = max(len(task.data) - self.points, 0) / task.budget
        self.points = len(task.data)
        return share


def features_of(encoder: Encoder, points: Array) -> Array:
    """Those that a network is trained on. One absurd value must not make its weights overflow."""
    return np.clip(encoder.encode(points), -_MOST_DEVIATIONS, _MOST_DEVIATIONS)


def fit_relu(task: Task, width: int, second: int, penalty: float, effort: float) -> FittedRegressor:
    """The mean of a few narrower networks, which errs less than one wide one. A guiding fit trains only the first."""
    regression = Regression.of(task)
    progress = _Progress.of(regression)
    features = progress.features(task.data.points)
    weights = point_weights(features, regression.weights)
    residuals = regression.residuals(weights)
    count, steps = -(-width // _MEMBER_WIDTH), effort * 16 * task.budget**0.56
    share = progress.share_of_run(task)
    for at in range(count if task.final else 1):
        if at == len(progress.members):
            widths = [width // count, *([-(-second // count)] if second else [])]
            matrices = random_matrices([features.shape[1], *widths, progress.outputs], 0.3, task.rng)
            progress.members.append(dense_layers(matrices))
        own_steps = max(int(steps * (1 if task.final else 2 * share)), 100)
        train_on_targets(progress.members[at], features, residuals, weights, own_steps, _RELU_RATE, penalty, task.rng)
    network = regression.unstandardised(_mean_network(progress.members[: count if task.final else 1]))
    if task.final and len(task.validation) >= _LEAST_VALIDATION and len(task.data) <= _MOST_FOR_PROCESS:
        network = _taught_by_process(regression, progress, network, int(_TEACHING_STEPS * steps))
    return regression.copy(progress.encoder, network)


def _taught_by_process(regression: Regression, progress: _Progress, network: Network, steps: int) -> Network:
    """The network, trained further to follow a Gaussian process. It stays as it is if it is clearly the closer."""
    task, features = regression.task, progress.features(regression.task.data.points)
    outputs = network.scores(features)
    values = outputs - regression.targets.residuals(outputs, regression.weights)  # these keep the targets' bounds
    process = NetworkProcess.fitted(network.layers[0], features, values)
    link, held_out = regression.scale.link, progress.features(task.validation.points)

    def error(outputs: Array) -> float:
        return float(np.abs(link.apply(outputs) - scores_of(task.validation)).mean())

    most_error = error(network.scores(held_out)) / _CLEARLY_CLOSER
    if error(process.predict(held_out)) >= most_error:
        return network
    features = np.concatenate([features, progress.features(points_around(task, _TAUGHT_POINTS * len(features)))])
    values = _PROCESS_SHARE * process.predict(features) + (1 - _PROCESS_SHARE) * network.scores(features)
    weights = point_weights(features, weights_of(regression.scale.targets(link.apply(values))))
    spread = float(values.std(axis=0).mean()) or 1.0
    values = (values / spread).astype(np.float32)
    *matrices, last = (np.vstack([layer.weights, layer.bias]) for layer in network.layers)
    layers = dense_layers([*matrices, last / spread])
    train_on_targets(layers, features, lambda at, own: own - values[at], weights, steps, _TEACHING_RATE, 1, task.rng)
    *hidden, output = (layer.plain() for layer in layers)
    taught = Network((*hidden, Linear(output.weights * np.float32(spread), output.bias * spread)))
    return taught if error(taught.scores(held_out)) < most_error else network


def point_weights(features: Array, weights: Array) -> Array:
    """A point far from the others is fitted worse, and would otherwise pull the hardest."""
    lengths = (features**2).sum(axis=1, keepdims=True)
    weights = weights / (1 + lengths / (np.median(lengths) or 1))
    return np.asarray(weights / weights.mean())


def fit_rbf(task: Task, width: int, effort: float) -> FittedRegressor:
    """Gaussian units with learned centres, under a linear output that is solved for at every step."""
    regression, scores = Regression.of(task), scores_of(task.data)
    progress, are_votes = _Progress.of(regression), votes.are_votes(scores)
    features = progress.features(task.data.points)
    values = votes.summed_margins(scores) if are_votes else regression.targets.values
    if progress.basis is None:
        draws = progress.features(task.reference.draw(1024 + 2 * width, task.rng))
        progress.basis = RadialBasis.among(draws, width, reach=0.4)
    basis, share = progress.basis, progress.share_of_run(task)
    steps = max(int(effort * 4 * task.budget**0.45 * (share + 1.5 * task.final)), 15)
    for step in range(steps):
        some = task.rng.permutation(len(features))[:_MOST_IN_A_STEP]
        train_with_solved_output(basis, features[some], values[some], scheduled(_RBF_RATE, step, steps))
    some = task.rng.permutation(len(features))[:_MOST_SOLVED]
    hidden = basis.forward(features[some])
    output = solved_output(hidden, values[some])
    head = votes.voting_network(hidden, output, scores[some], 400 if task.final else 30) if are_votes else output
    return regression.copy(progress.encoder, Kernel(basis.matrix.T.copy(), basis.gamma, head))


def _mean_network(members: Sequence[Sequence[Dense]]) -> Network:
    """One network whose outputs are the mean of the members'."""
    first, *middle, last = zip(*([layer.plain() for layer in member] for member in members), strict=True)
    layers = [Linear(np.hstack([one.weights for one in first]), np.hstack([one.bias for one in first]))]
    for side_by_side in middle:
        weights = linalg.block_diag(*(one.weights for one in side_by_side))
        layers.append(Linear(weights, np.hstack([one.bias for one in side_by_side])))
    weights, bias = np.vstack([one.weights for one in last]), np.sum([one.bias for one in last], axis=0)
    return Network((*layers, Linear(weights / len(members), bias / len(members))))
