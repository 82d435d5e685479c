"""A Gaussian process learns from the answers, and boosted trees then learn from the process.

With a few thousand scores, the process generalises better than trees that are grown on them directly. It cannot be
saved or exported, but it can be asked about any number of points at no cost, and so teach trees that can.
"""

import attrs
import numpy as np
from scipy.special import softmax

from copista.forms import Cutoffs, Encoder, Link
from copista.plugin import Array, Copy, CopyHypothesis, Labelled, Points, Regressor, Task, setting
from copista_plugins.hypotheses.boosted import Boosted
from copista_plugins.hypotheses.gaussian_process import GaussianProcess, Posterior
from copista_plugins.hypotheses.ramps import Ramps
from copista_plugins.hypotheses.regression import OFFERS, Regression, points_around, scores_of
from copista_plugins.hypotheses.scale import Scale
from copista_plugins.hypotheses.score_boosting import boost

MOST_POINTS = 5_000  # time grows with their cube
_RAMPS = 400
_SOFTENING = 0.03
_DRAWS = 2_000  # from the reference, which place the ramps
_TUNING_POINTS, _FINAL_TUNING_POINTS = 500, 800
_STEPS, _FINAL_STEPS = 36, 12  # of tuning: those shared among a run's guiding fits, and those added by the last
# Depths and learning rates. Stumps follow each column's own curve far better than deep trees do, so they go first.
_TEACHING_STAGES = ((1, 0.6), (3, 0.35), (8, 0.15))


@attrs.frozen
class GpTrees(CopyHypothesis):
    """Boosted trees, taught by a Gaussian process. A fit that only guides the next round is the process itself."""

    forms = ("trees",)
    offers = OFFERS
    points: int = setting(15, help="points that the process teaches the trees, for each of the original's", least=1)

    def fit(self, task: Task) -> Copy:
        """Tune the process further, and condition it on the points."""
        if len(task.data) > MOST_POINTS:
            task = attrs.evolve(task, data=task.data[np.sort(task.rng.permutation(len(task.data))[:MOST_POINTS])])
        regression = _on_labels(task) if task.learn_from == "labels" else Regression.of(task)
        if "process" not in task.state:
            task.state["process"] = _Tuning.start(regression)
        copy = ProcessCopy(regression.task.cutoffs, task, self.points, *task.state["process"].fit(regression))
        return copy.finished() if task.final else copy


@attrs.frozen(eq=False)
class _Outputs:
    """What the process is fitted to: a scale's targets or, with softening, the logs of probabilities plus a little.

    Softening suits an average of trees, whose smallest probabilities are mostly noise.
    """

    scale: Scale
    softening: float = 0.0

    def of(self, scores: Array) -> Array:
        if not self.softening:
            return self.scale.targets(scores).values
        logs = np.log((np.hstack([1 - scores, scores]) if scores.shape[1] == 1 else scores) + self.softening)
        return np.asarray(logs - logs.mean(axis=1, keepdims=True))

    def to_scores(self, outputs: Array) -> Array:
        """They are not rounded."""
        link = self.scale.link
        if not self.softening:
            return attrs.evolve(link, step=None).apply(outputs)
        shares = np.maximum(softmax(outputs, axis=1) * (1 + outputs.shape[1] * self.softening) - self.softening, 1e-3)
        shares /= shares.sum(axis=1, keepdims=True)
        return np.asarray(shares[:, 1:] if link.function == "logistic" and not link.complement else shares)


@attrs.frozen(eq=False)
class _Predictor:
    encoder: Encoder
    ramps: Ramps
    posterior: Posterior
    outputs: _Outputs

    def scores(self, points: Points) -> Array:
        blocks = np.array_split(points, len(points) // 4096 + 1)
        outputs = [self.posterior.predict(self.ramps.expand(self.encoder.encode(block))) for block in blocks]
        return self.outputs.to_scores(np.concatenate(outputs))


@attrs.define(eq=False)
class _Tuning:
    """What is kept from round to round."""

    encoder: Encoder
    ramps: Ramps
    process: GaussianProcess
    points: int = 0
    choice: int = -1
    """Which of the outputs did best in the last fit. The kernel is tuned for those."""

    @classmethod
    def start(cls, regression: Regression) -> "_Tuning":
        task, encoder = regression.task, regression.standardised_encoder()
        draws = encoder.encode(task.reference.draw(_DRAWS, task.rng))
        is_amount = task.learn_from == "scores" and not task.cutoffs.decides  # it must reach the ends of the ranges
        even = encoder.encode(task.space.draw(_DRAWS // 4, task.rng, "uniform")) if is_amount else draws[:0]
        ramps = Ramps.at_quantiles(np.concatenate([draws, even]), _RAMPS)
        return cls(encoder, ramps, GaussianProcess(ramps.expand(draws), ramps.sources))

    def fit(self, regression: Regression) -> tuple[_Predictor, Array]:
        """The process, and the size of each point's leave-one-out residual, in expected deviations."""
        task, scores = regression.task, scores_of(regression.task.data)
        features = self.ramps.expand(self.encoder.encode(task.data.points))
        choices = [_Outputs(regression.scale)]
        if regression.scale.link.function != "identity":
            choices.append(_Outputs(regression.scale, _SOFTENING))
        values = [outputs.of(scores) for outputs in choices]
        self._tune(task, features, values[min(self.choice, len(values) - 1)])

        posterior, left_out, variances = self.process.posterior(features, np.hstack(values))
        columns = np.split(np.arange(left_out.shape[1]), [values[0].shape[1]])
        errors = [
            np.abs(outputs.to_scores(own - left_out[:, at]) - scores).mean()
            for outputs, own, at in zip(choices, values, columns, strict=False)
        ]
        self.choice, self.points = int(np.argmin(errors)), len(task.data)
        at = columns[self.choice]
        posterior = attrs.evolve(posterior, coefficients=posterior.coefficients[:, at], mean=posterior.mean[at])
        left_out_errors = np.linalg.norm(left_out[:, at], axis=1) / np.sqrt(variances)
        return _Predictor(self.encoder, self.ramps, posterior, choices[self.choice]), left_out_errors

    def _tune(self, task: Task, features: Array, values: Array) -> None:
        """Each step is on a sample of the points. A fit takes its new points' share of the steps."""
        budget = min(task.budget, MOST_POINTS)
        steps = max(round(_STEPS * (len(values) - self.points) / budget), 2 if self.points else 8)
        sizes = [_TUNING_POINTS] * steps + [_FINAL_TUNING_POINTS] * _FINAL_STEPS * task.final
        for size in sizes:
            some = task.rng.permutation(len(values))[:size]
            self.process.tune(features[some], values[some], rate=1 if size == _TUNING_POINTS else 0.6)


@attrs.frozen(eq=False)
class ProcessCopy(Regressor):
    """The process as a copy. Finishing it teaches the trees."""

    cutoffs: Cutoffs
    _task: Task
    _points_for_each: int
    _predictor: _Predictor
    left_out_errors: Array
    """For each of `points`, its residual when it is left out, over the deviation that the process expects."""

    @property
    def points(self) -> Points:
        """Those that the process was fitted to."""
        return self._task.data.points

    @property
    def size(self) -> int:
        """The coefficients of the process."""
        return self._predictor.posterior.coefficients.size

    def original_scores(self, points: Points) -> Array:
        """The posterior mean, on the original's scale."""
        return self._predictor.scores(points)

    def finished(self) -> Copy:
        """Boosted trees, fitted to the original's answers and to the process's answers around them."""
        task = self._task
        points = points_around(task, self._points_for_each * max(len(task.data), 100))
        scores = self.original_scores(points)
        data = task.data + Labelled(points, self.cutoffs.decide(scores), original_scores=scores)
        teaching_task = attrs.evolve(task, data=data, budget=len(data), previous=None, capacity=None, final=True)
        if task.learn_from == "labels":
            return Boosted().fit(teaching_task).finished()
        regression = Regression.of(teaching_task, self._predictor.outputs.scale)
        encoder, outputs = regression.tree_encoder(), regression.targets.values.shape[1]
        settings = {"min_child_weight": len(data) / 1000, "colsample_bynode": 0.4 + 0.6 / encoder.width}
        rounds = int(1.5 * (len(data) / outputs) ** 0.5)
        stages = [
            (rounds, {**settings, "max_depth": depth, "eta": min(rate * outputs**0.25, 1)})
            for depth, rate in _TEACHING_STAGES
        ]
        return boost(regression, encoder, stages).finished()


def _on_labels(task: Task) -> Regression:
    """Labels are fitted as scores of 1 for the class that was given, and -1 for the others."""
    scores = np.where(task.data.labels[:, None] == np.arange(task.classes), 1.0, -1.0)
    scored = attrs.evolve(task, data=attrs.evolve(task.data, original_scores=scores), cutoffs=Cutoffs())
    return Regression.of(scored, Scale(Link(), resolution=0))
