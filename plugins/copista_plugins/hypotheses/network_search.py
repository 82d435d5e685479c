"""Recover a network from its scores: find its depth, activation and width, fit a wider one, and prune that.

A network of the original's own size seldom finds the exact fit. One that is twice as wide does, and its spare units
then die or duplicate others (Martinelli and others, "Expand-and-Cluster", 2024).
"""

from typing import NamedTuple, Self

import attrs
import numpy as np

from copista.forms import Activation, Encoder, FittedRegressor, Linear, Network
from copista.plugin import Array, Task
from copista_plugins.hypotheses.regression import Regression, score_errors, scores_of
from copista_plugins.hypotheses.score_nets import features_of, point_weights
from copista_plugins.training.layers import random_matrices
from copista_plugins.training.pruning import pruned
from copista_plugins.training.sparse import trained_sparsely

# The constants were set on generated networks of one to three layers, and on two that were trained on public tables.
_ACTIVATIONS: tuple[Activation, ...] = ("relu", "tanh", "selu")
_DEEPEST, _FIRST_WIDTH, _WIDEST = 3, 128, 512
_LEAST_POINTS, _POINTS_A_FEATURE, _LEAST_VALIDATION = 4_000, 100, 100
_POINTS_A_STEP, _TRIAL_STEPS = 40, (400, 2_000)  # a trial's steps grow with the points, between these bounds
_MAIN_STEPS = 3.5  # as a multiple of a trial's
_CLEARLY_CLOSER = 0.8  # the share of a simpler shape's error that another must get below
_WIDER_GAIN = 0.9  # and the same for a network of twice the width
_CLOSE_TRIAL = 5  # times the best trial's error
_HOPELESS = 6  # times the rival's error, after a trial. The later training gains about a factor of ten on a network.
_RATE, _LASSO = 6e-3, 7e-5
_LASSO_POINTS = 85_000  # with fewer points than these, the lasso is stronger
_PRUNINGS = ((2, 3e-3), (2, 3e-3), (2, 2e-3), (1.5, 2e-3), (1.1, 7e-4))
"""For each round of pruning: the factor by which it may raise the error, and the rate of the training that follows."""
_PRUNING_POINTS = 10_000
_NEARLY_EXACT, _NEGLIGIBLE = 0.02, 5e-4  # errors, as shares of the targets' spread
_SHARP = 0.02  # of the targets' spread. A target that rounding blurs by more counts for less.


class _Shape(NamedTuple):
    depth: int
    activation: Activation
    width: int
    """That of the first hidden layer. Later ones have half of it."""

    def neighbours(self) -> list["_Shape"]:
        """Those of another activation, and of one layer more or fewer."""
        depths = [depth for depth in (self.depth - 1, self.depth + 1) if 1 <= depth <= _DEEPEST]
        return [
            *(self._replace(activation=other) for other in _ACTIVATIONS if other != self.activation),
            *(self._replace(depth=depth) for depth in depths),
        ]


def found_network(task: Task, rival_error: float) -> FittedRegressor | None:
    """A network that errs less on the validation points than a rival's mean score error, if one can be found."""
    if len(task.data) < _LEAST_POINTS or len(task.validation) < _LEAST_VALIDATION:
        return None
    regression = Regression.of(task)
    encoder = regression.standardised_encoder()
    if len(task.data) < _POINTS_A_FEATURE * encoder.width:
        return None
    problem = _Problem.of(regression, encoder)
    trials = _best_trials(problem)
    if problem.score_error(trials[0]) > _HOPELESS * rival_error:
        return None
    network = _smallest(problem, _fully_trained(problem, trials))
    return problem.copy(network) if problem.score_error(network) < rival_error else None


def _best_trials(problem: "_Problem") -> list[Network]:
    """Train each shape briefly. Go from the simplest to a neighbour, and then wider, while that clearly helps.

    Returns the best first. Among nearly exact fits a brief trial favours depth, and confuses the activations. So those
    that came close with no more layers follow it.
    """
    networks: dict[_Shape, Network] = {}

    def error(shape: _Shape) -> float:
        if shape not in networks:
            networks[shape] = problem.trained(problem.untrained(shape), 1, _RATE)
        handicap = shape.depth + (shape.activation != "relu") / 2
        return float(problem.error(networks[shape]) / _CLEARLY_CLOSER**handicap)

    shape = _Shape(1, "relu", _FIRST_WIDTH)
    while error(best := min(shape.neighbours(), key=error)) < error(shape):
        shape = best
    while shape.width < _WIDEST and error(wider := shape._replace(width=2 * shape.width)) < _WIDER_GAIN * error(shape):
        shape = wider
    limit = min(_NEARLY_EXACT, _CLOSE_TRIAL * problem.error(networks[shape]))
    others = [one for one in networks if one.depth <= shape.depth and one[:2] != shape[:2]]
    return [networks[shape], *(networks[one] for one in sorted(others) if problem.error(networks[one]) < limit)]


def _fully_trained(problem: "_Problem", trials: list[Network]) -> Network:
    """The best of the trials after full training, where a layer more must gain more than a trace of fidelity."""
    best = problem.trained(trials[0], _MAIN_STEPS, _RATE)
    for trial in trials[1:]:
        if len(trial.layers) < len(best.layers) or problem.error(best) > _NEGLIGIBLE:
            other = problem.trained(trial, _MAIN_STEPS, _RATE)
            best = min(best, other, key=lambda one: problem.error(one) + _NEGLIGIBLE * len(one.layers))
    return best


def _smallest(problem: "_Problem", network: Network) -> Network:
    """Prune and train again, in turns. A turn is undone if it costs more than a trace of fidelity."""
    least = problem.error(network)
    for tolerance, rate in _PRUNINGS:
        smaller = problem.trained(problem.pruned(network, tolerance), 1, rate)
        if (error := problem.error(smaller)) <= 1.02 * least + _NEGLIGIBLE:
            network, least = smaller, min(error, least)
    return network


@attrs.frozen(eq=False)
class _Problem:
    """The points as features. Its networks give the targets standardised."""

    regression: Regression
    encoder: Encoder
    features: Array
    weights: Array
    constant_error: float

    @classmethod
    def of(cls, regression: Regression, encoder: Encoder) -> Self:
        features, targets = features_of(encoder, regression.task.data.points), regression.targets
        sharpness = 1 / (1 + (targets.blur / (_SHARP * targets.spread)) ** 2)
        weights = point_weights(features, sharpness * regression.task.data.weights[:, None])
        scores = scores_of(regression.task.validation)
        return cls(regression, encoder, features, weights, float(np.abs(scores - scores.mean(axis=0)).mean()) or 1.0)

    def untrained(self, shape: _Shape) -> Network:
        rng, later = self.regression.task.rng, [shape.width // 2] * (shape.depth - 1)
        matrices = random_matrices([self.encoder.width, shape.width, *later, self.weights.shape[1]], 0.5, rng)
        return Network(tuple(Linear(matrix[:-1], matrix[-1]) for matrix in matrices), shape.activation)

    def trained(self, network: Network, trials: float, rate: float) -> Network:
        """After as many more steps as so many trials take."""
        points, rng = len(self.features), self.regression.task.rng
        steps = int(trials * np.clip(points / _POINTS_A_STEP, *_TRIAL_STEPS))
        lasso = _LASSO * max(_LASSO_POINTS / points, 1) ** 0.5
        residuals = self.regression.residuals(self.weights)
        return trained_sparsely(network, self.features, residuals, self.weights, steps, rate, lasso, rng)

    def pruned(self, network: Network, tolerance: float) -> Network:
        allowed = tolerance * self.error(network)
        return pruned(network, self.features[-_PRUNING_POINTS:], lambda smaller: self.error(smaller) <= allowed)

    def error(self, network: Network) -> float:
        """The score error as a share of a constant's."""
        return self.score_error(network) / self.constant_error

    def score_error(self, network: Network) -> float:
        return float(score_errors(self.copy(network), self.regression.task.validation).mean())

    def copy(self, network: Network) -> FittedRegressor:
        return self.regression.copy(self.encoder, self.regression.unstandardised(network))
