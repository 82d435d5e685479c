"""Checks of what makes the copy: hypotheses and capacity controllers."""

import tempfile
from numbers import Integral
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from copista import Model, load
from copista.forms import Fitted
from copista.plugin import Candidate, CapacityController, Copy, CopyHypothesis, Regressor, Run, Scored, Search, Task
from copista_plugins.checks.cases import CASES, ONE_CLASS, PLAIN, SCORE_CASES, Case, Centroids
from copista_plugins.checks.trial import Script, built, require, try_cases


def check_hypothesis(hypothesis: Any) -> None:
    """Check that a hypothesis learns, that its copies give what it says they offer, and that they can be saved.

    One that offers "original scores" is also tried on probabilities and on a plain number.
    """

    def outcome(hypothesis: CopyHypothesis, case: Case) -> Any:
        def inspect(run: Run, candidate: Candidate) -> None:
            _check_copy(hypothesis, candidate.copy, candidate.task)

        script, controller = Script((0.5, 1), inspect), _AlsoSimplest(hypothesis, case is PLAIN)
        result, trace = case.run(hypothesis=hypothesis, loop=script, capacity=controller)
        require(
            case is not PLAIN or result.fidelity.error < 0.25,
            f"missed a straight boundary on {result.fidelity.error:.0%} of points. A copy gives class codes, "
            "as task.data.labels holds them.",
        )
        if scores := result.score_fidelity:
            require(
                scores.error < scores.constant_error / 2,
                f"missed simple scores by {scores.error:.3g}, where a constant misses by {scores.constant_error:.3g}. "
                "original_scores gives them on the original's own scale.",
            )
        if hypothesis.forms and case is not ONE_CLASS:
            _check_saving(hypothesis, result.model, case)
        return trace

    fits_scores = "original scores" in built("hypothesis", hypothesis).offers
    try_cases("hypothesis", hypothesis, outcome, "task", (*CASES, *SCORE_CASES) if fits_scores else CASES)


def check_capacity_controller(controller: Any) -> None:
    """Check that a controller chooses one of its search's candidates, also with no ladder and no validation point."""

    def outcome(controller: CapacityController, case: Case) -> Any:
        chosen = []

        def inspect(run: Run, candidate: Candidate) -> None:
            chosen.append(candidate.capacity)

        for has_ladder, validation in ((True, 0.1), (True, 0), (False, 0.1)):
            script = Script((0.2, 0.2, 0.3, 0.5, 1), inspect, validation=validation)
            case.run(capacity=_WatchedController(controller), hypothesis=Centroids(has_ladder), loop=script)
        return chosen

    try_cases("capacity", controller, outcome, "search")


@attrs.frozen
class _WatchedController(CapacityController):
    controller: CapacityController

    def select(self, search: Search) -> Candidate:
        candidate = self.controller.select(search)
        require(
            isinstance(candidate, Candidate) and candidate is search.fit(candidate.capacity),
            f"returned {candidate!r:.40}. Return one of the candidates that search.fit gave in this call.",
        )
        return candidate


@attrs.frozen
class _AlsoSimplest(CapacityController):
    """Keeps the unconstrained copy, and tries the foot of the ladder on the way."""

    hypothesis: CopyHypothesis
    climbs: bool

    def select(self, search: Search) -> Candidate:
        for capacity in search.capacities[: self.climbs and search.final]:
            simplest = search.fit(capacity)
            _check_copy(self.hypothesis, simplest.copy, simplest.task)
        return search.fit()


def _check_copy(hypothesis: CopyHypothesis, copy: Copy, task: Task) -> None:
    points = task.space.draw(50, np.random.default_rng(2))
    if isinstance(copy, Regressor) and task.data.original_scores is not None:
        shape, wanted = np.shape(copy.original_scores(points)), (len(points), task.data.original_scores.shape[1])
        require(shape == wanted, f"gave original_scores of shape {shape}, and the original's would have {wanted}.")
        require(copy.cutoffs == task.cutoffs, "made a copy whose cutoffs are not task.cutoffs.")
    if "scores" in hypothesis.offers:
        require(isinstance(copy, Scored), 'offers "scores", but its copy is not a copista.plugin.Scored.')
        assert isinstance(copy, Scored)
        scores = np.asarray(copy.scores(points))
        require(
            scores.shape == (len(points), task.classes),
            f"gave scores of shape {scores.shape} for {len(points)} points and {task.classes} classes. "
            "There is a column for each class, even when there are two.",
        )
        require(not np.isnan(scores).any(), "gave NaN as a score. An Encoder fills in missing values.")
    labels = copy.predict(points)
    require(
        isinstance(labels, np.ndarray) and labels.shape == (len(points),),
        f"gave a {type(labels).__name__} of shape {np.shape(labels)} for {len(points)} points. "
        "predict gives an array of shape (n,).",
    )
    require(
        labels.dtype.kind in "iu" and np.isin(labels, range(task.classes)).all(),
        f"predicted {np.unique(labels)[:4].tolist()}. A copy gives class codes: integers from 0 to {task.classes - 1}.",
    )
    alone = np.concatenate([copy.predict(points[[at]]) for at in range(len(points))])
    require(
        np.sum(alone != labels) <= 1,  # one may be a tie that rounding breaks
        "labels a point otherwise when it is alone than in a batch. Fix any scaling or randomness during the fit.",
    )
    require(isinstance(copy.size, Integral), f"gave {copy.size!r:.40} as its copy's size, which is a whole number.")


def _check_saving(hypothesis: CopyHypothesis, model: Model, case: Case) -> None:
    copy = model.copy
    require(
        isinstance(copy, Fitted) and copy.form.kind in hypothesis.forms,
        f"declares the forms {sorted(hypothesis.forms)}, but its finished copy is not a Fitted with one of them.",
    )
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "checked.copista"))
        rows = case.rows(200)
        require(np.array_equal(load(path).predict(rows), model.predict(rows)), "made a copy that changes when saved.")
