"""Two small networks that need no torch. The capacity of both is the width of the first layer."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import attrs
import numpy as np

from copista.forms import Encoder, Fitted, Form, Kernel, Linear, Network, Scaled
from copista.plugin import CopyHypothesis, Task, setting
from copista_plugins.hypotheses.capacities import doublings
from copista_plugins.hypotheses.regression import OFFERS
from copista_plugins.hypotheses.score_nets import features_of, fit_rbf, fit_relu
from copista_plugins.training.classification import train_on_labels
from copista_plugins.training.layers import Dense, Layer, ProjectedDense, RadialBasis, dense_layers, random_matrices

_LEAST_STEPS = 60
# Budgets, and the factors on their steps.
_EFFORT = {1_500: 1, 2_500: 2.5, 5_000: 2.5, 10_000: 1, 50_000: 1, 100_000: 2.2, 1_000_000: 1}
_MOST_AFRESH = 10_000  # points, past which a final fit from the start would take long and gain little
_MOST_PROJECTED = 256  # inputs, past which a projection would cost more than the rest of the network


@attrs.define
class _Progress:
    encoder: Encoder
    layers: list[Layer]
    points: int = 0
    copy: Fitted | None = None


@attrs.frozen(kw_only=True)
class _Net(CopyHypothesis):
    offers = OFFERS
    _rate: ClassVar[float]
    width: int
    penalty: float
    effort: float = setting(1.0, help="scales the number of training steps", above=0)

    def capacities(self, task: Task) -> Sequence[float]:
        """Two units, four, eight and so on."""
        return doublings(2, self.width)

    def fit(self, task: Task) -> Fitted:
        """Go on training the network of the last fit, if there was one."""
        if task.learn_from == "scores":
            return self._fit_scores(task, int(task.capacity or self.width))
        progress: _Progress | None = task.state.get(task.capacity)
        if progress is None or progress.copy is not task.previous or _is_better_afresh(task, progress.encoder):
            encoder = Encoder.standardised(task.space, task.data)
            progress = _Progress(encoder, self._untrained(task, encoder, int(task.capacity or self.width)))
        features = features_of(progress.encoder, task.data.points)
        steps = self._steps(task, progress)
        train_on_labels(progress.layers, features, task.data, steps, self._rate, self.penalty, task.rng)
        progress.points, progress.copy = len(task.data), Fitted(progress.encoder, self._form(progress.layers))
        task.state[task.capacity] = progress
        return progress.copy

    def _steps(self, task: Task, progress: _Progress) -> int:
        """The run's steps grow a little faster than the root of its budget. Each fit takes its new points' share.

        Past the first thousand steps, a run gains little from over 40 passes through its points. With a few thousand
        points, the queries are worth more than the time, and a guide that is fitted harder chooses them better. With
        about a hundred thousand, the fit and not the points limits the copy.
        """
        steps = min(12 * task.budget**0.56, max(task.budget / 12, 1_100))
        steps *= np.interp(task.budget, list(_EFFORT), list(_EFFORT.values()))
        share = max(len(task.data) - progress.points, 0) / task.budget + 0.25 * task.final
        return max(int(self.effort * steps * share), _LEAST_STEPS * (1 if progress.points else 3))

    @abstractmethod
    def _fit_scores(self, task: Task, width: int) -> Fitted: ...

    @abstractmethod
    def _untrained(self, task: Task, encoder: Encoder, width: int) -> list[Layer]: ...

    @abstractmethod
    def _form(self, layers: Sequence[Layer]) -> Form: ...


@attrs.frozen(kw_only=True)
class ReluNet(_Net):
    """One or two hidden layers of rectified linear units."""

    forms = ("network",)
    _rate: ClassVar[float] = 0.015
    width: int = setting(256, help="units in the first hidden layer", least=1, most=4096)
    second: int = setting(0, help="units in a second one, if any", least=0, most=4096)
    penalty: float = setting(6.0, help="on the squared weights, beside the loss summed over all points", least=0)

    def _fit_scores(self, task: Task, width: int) -> Fitted:
        return fit_relu(task, width, self.second, self.penalty, self.effort)

    def _untrained(self, task: Task, encoder: Encoder, width: int) -> list[Layer]:
        widths = [encoder.width, width, *([self.second] if self.second else [])]
        first, *later = random_matrices([*widths, _outputs(task)], 1, task.rng)
        return [ProjectedDense(first) if encoder.width <= _MOST_PROJECTED else Dense(first), *dense_layers(later)]

    def _form(self, layers: Sequence[Layer]) -> Form:
        return _network(layers)


@attrs.frozen(kw_only=True)
class RbfNet(_Net):
    """Gaussian bumps whose centres are learned, and then a thin ReLU layer, which can hold a vote among classes."""

    forms = ("kernel",)
    _rate: ClassVar[float] = 0.06
    width: int = setting(128, help="the number of bumps", least=1, most=4096)
    penalty: float = setting(1.0, help="on the squared weights, beside the loss summed over all points", least=0)

    def _fit_scores(self, task: Task, width: int) -> Fitted:
        return fit_rbf(task, width, self.effort)

    def _untrained(self, task: Task, encoder: Encoder, width: int) -> list[Layer]:
        draws = encoder.encode(task.reference.draw(1024 + width, task.rng))
        thin, last = random_matrices([width, max(32, 2 * task.classes), _outputs(task)], 1, task.rng)
        return [RadialBasis.among(draws, width, reach=0.5), Dense(thin), Dense(10 * last, pace=10, activation=None)]

    def _form(self, layers: Sequence[Layer]) -> Form:
        bumps = layers[0]
        assert isinstance(bumps, RadialBasis)
        return Kernel(bumps.matrix.T.copy(), bumps.gamma, _network(layers))


def _is_better_afresh(task: Task, encoder: Encoder) -> bool:
    """A bare range is standardised by the points. The first few had another spread than all of them have at the end."""
    if not task.final or len(task.data) > _MOST_AFRESH:
        return False
    pairs = zip(encoder.blocks, Encoder.standardised(task.space, task.data).blocks, strict=True)
    return any(isinstance(old, Scaled) and old != new for old, new in pairs)


def _outputs(task: Task) -> int:
    return 1 if task.classes == 2 else task.classes


def _network(layers: Sequence[Layer]) -> Network:
    *hidden, last = (layer.plain() for layer in layers if isinstance(layer, Dense))
    if len(last.bias) == 1:
        last = Linear(np.pad(last.weights, ((0, 0), (1, 0))), np.pad(last.bias, (1, 0)))
    return Network((*hidden, last))
