"""What every family needs in order to fit the original's scores: a scale, targets on it, and an encoder."""

from typing import Self

import attrs
import numpy as np

from copista.forms import Encoder, FittedRegressor, Form, Linear, Lookup, Network
from copista.plugin import Array, Labelled, Points, Regressor, Task
from copista_plugins.hypotheses.ramps import Ramps
from copista_plugins.hypotheses.scale import Scale, Targets
from copista_plugins.hypotheses.scale_choice import MOST_POINTS, best_scale
from copista_plugins.training.regression import Residuals

OFFERS = ("scores", "original scores")
_RAMPS = 100  # in the additive model by which a scale is chosen
_LEAST_WEIGHT = 0.25  # of a probability near 0 or 1, beside 1.25 for one of a half


@attrs.frozen(eq=False)
class Regression:
    """A task's scores, on the scale that a form is fitted on."""

    task: Task
    scale: Scale
    targets: Targets

    @classmethod
    def of(cls, task: Task, scale: Scale | None = None) -> Self:
        """By default on the scale that makes the scores most nearly a sum of one curve for each column."""
        scores = scores_of(task.data)
        if scale is None:
            some = task.data[:MOST_POINTS]
            features = Encoder.standardised(task.space, some, most_levels=32).encode(some.points)
            scale = best_scale(scores, Ramps.at_quantiles(features, _RAMPS).expand(features))
        return cls(task, scale, scale.targets(scores))

    @property
    def weights(self) -> Array:
        """A weight for each target, with a mean of 1."""
        weights = weights_of(self.targets) * self.task.data.weights[:, None]
        return np.asarray(weights / weights.mean())

    def standardised_encoder(self, most_levels: int = 256) -> Encoder:
        """As `Encoder.standardised`, but a column of very many levels becomes each level's mean target."""
        return self._with_mean_targets(Encoder.standardised(self.task.space, self.task.data, most_levels))

    def tree_encoder(self) -> Encoder:
        """As `Encoder.for_trees`, with the same change."""
        return self._with_mean_targets(Encoder.for_trees(self.task.space, self.task.data))

    def copy(self, encoder: Encoder, form: Form) -> FittedRegressor:
        """The copy whose form gives the targets."""
        return FittedRegressor(encoder, form, link=self.scale.link, cutoffs=self.task.cutoffs)

    def residuals(self, weights: Array) -> Residuals:
        """Those of a network that gives the targets standardised. `weights` are those of the loss."""
        return lambda batch, outputs: self.targets.standard_residuals(outputs, weights, batch)

    def unstandardised(self, network: Network) -> Network:
        """The network that gives the targets, from one that gives them standardised."""
        *hidden, last = network.layers
        middle, spread = self.targets.middle, self.targets.spread
        last = Linear(last.weights * np.float32(spread), last.bias * spread + middle)
        return attrs.evolve(network, layers=(*hidden, last))

    def _with_mean_targets(self, encoder: Encoder) -> Encoder:
        blocks = (self._mean_targets(block) if isinstance(block, Lookup) else block for block in encoder.blocks)
        return attrs.evolve(encoder, blocks=tuple(blocks))

    def _mean_targets(self, block: Lookup) -> Lookup:
        """The means are in standard deviations, and are shrunk where a level has few points."""
        rows, values = len(block.table), self.targets.values[:, :8]
        codes = np.nan_to_num(self.task.data.points[:, block.column], nan=rows - 1).astype(np.intp)
        excess = (values - values.mean(axis=0)) / (values.std() or 1)
        sums = np.column_stack([np.bincount(codes, column, rows) for column in excess.T])
        table = sums / (np.bincount(codes, minlength=rows)[:, None] + 1)
        return Lookup(block.column, table.astype(np.float32))


def weights_of(targets: Targets) -> Array:
    """Extreme probabilities count for less, since their errors move the score less."""
    return np.asarray(np.sqrt(targets.slopes) + _LEAST_WEIGHT)


def scores_of(data: Labelled) -> Array:
    """The original's scores, which the data of a run that learns from scores always has."""
    assert data.original_scores is not None
    return data.original_scores


def score_errors(copy: Regressor, data: Labelled) -> Array:
    """For each point, the mean distance between the copy's scores and the original's."""
    if not len(data):
        return np.empty(0)
    return np.asarray(np.abs(copy.original_scores(data.points) - scores_of(data)).mean(axis=1))


def points_around(task: Task, size: int) -> Points:
    """Draws from the reference, and variations on the known points, which lie where the sampler found it mattered."""
    rng, known = task.rng, task.data.points
    draws = task.reference.draw(size, rng)
    starts, ends = known[rng.integers(len(known), size=(2, size))]
    moved = task.space.between(starts, ends, rng.uniform(0, 0.5, size), rng)
    shares = np.where(rng.random((size, 1)) < 0.15, 1, rng.uniform(0, 0.15, (size, 1)))
    return np.where(rng.random(draws.shape) < shares, draws, moved)
