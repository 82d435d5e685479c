"""Race families on scores. Each round's new points judge the copies of the round before, which have not seen them."""

import attrs
import numpy as np

from copista.plugin import Copy, Labelled, Regressor, Task, name_of
from copista_plugins.hypotheses.cart import Tree
from copista_plugins.hypotheses.network_search import found_network
from copista_plugins.hypotheses.race import CandidateFamily, fit_each, has_every_row, with_family
from copista_plugins.hypotheses.regression import score_errors, scores_of
from copista_plugins.hypotheses.scale import Scale

_MEMORY = 0.6  # the weight of earlier evidence, each time that there is more
# A family stays in while its error is within a ratio of the best. The ratio falls as the budget is spent.
_SPENT, _RATIOS = (0.15, 0.3, 0.5, 0.8), (3.0, 1.7, 1.25, 1.05)
_NETWORK_ERROR = 0.92  # a final network is the mean of several, and errs that much less than the one that is judged
_MOST_FOR_HOLDOUT = 20_000
_SPARE_POINTS = 8  # beyond a copy's parameters, after which an exact fit is no accident


@attrs.define
class ScoreRace:
    """The first family is cheap, and is fitted in every round. The others are fitted only while it is not exact."""

    first: CandidateFamily
    others: list[CandidateFamily]
    seeks_network: bool
    points: int = 0
    """How many points the others were last fitted to."""

    def fit(self, task: Task) -> Copy:
        """The copy of the family that is ahead."""
        if self.points:
            _record_errors([self.first, *self.others], task.data[self.points :] + _validation_at_end(task))
        (copy,) = fit_each([self.first], attrs.evolve(task, final=task.final and not self.others))
        if _is_exact(copy, task) or not self.others:
            self.points = 0
            return self._result(self.first, task)
        if task.final and "trees" in (task.forms or ["trees"]) and has_every_row(task):
            fit_each([table := CandidateFamily(Tree())], attrs.evolve(task, data=task.data + task.validation))
            return self._result(table, task)
        if task.final and not self.points:
            self._judge_on_holdout(task)
        leader = min([*self.others, self.first], key=lambda one: one.mistakes)
        ratio = np.interp(len(task.data) / task.budget, _SPENT, _RATIOS)
        best = min(one.mistakes for one in self.others)
        self.others = [one for one in self.others if one.mistakes <= ratio * best]
        if task.final:
            fit_each([leader], task)
            return self._recovered_network(leader, task) or self._result(leader, task)
        fit_each(self.others, task)
        if not self.points:
            _record_errors([self.first, *self.others], task.validation)
            leader = min([*self.others, self.first], key=lambda one: one.mistakes)
        self.points = len(task.data)
        return self._result(leader, task)

    def _recovered_network(self, leader: CandidateFamily, task: Task) -> Copy | None:
        """Where a smooth family has kept up, the original may be a network. The search needs a final copy to beat."""
        is_smooth = any("trees" not in one.family.forms for one in (leader, *self.others))
        if not (self.seeks_network and is_smooth and len(task.validation) and isinstance(leader.copy, Regressor)):
            return None
        network = found_network(task, float(score_errors(leader.copy, task.validation).mean()))
        return network and with_family(network, "network")

    def _result(self, leader: CandidateFamily, task: Task) -> Copy:
        assert leader.copy is not None
        return with_family(leader.copy.finished(), name_of(leader.family)) if task.final else leader.copy

    def _judge_on_holdout(self, task: Task) -> None:
        """With no rounds to race over, the families are tried on some of the points, and judged on the rest."""
        shuffled = task.data[task.rng.permutation(len(task.data))[:_MOST_FOR_HOLDOUT]]
        held, candidates = len(shuffled) // 5, [self.first, *self.others]
        trials = [CandidateFamily(one.family) for one in candidates]
        fit_each(trials, attrs.evolve(task, data=shuffled[held:], final=False, budget=len(shuffled) - held))
        _record_errors(trials, shuffled[:held] + task.validation)
        for one, trial in zip(candidates, trials, strict=True):
            one.mistakes = trial.mistakes


def _validation_at_end(task: Task) -> Labelled:
    return task.validation if task.final else task.validation[:0]


def _record_errors(candidates: list[CandidateFamily], unseen: Labelled) -> None:
    for one in candidates:
        assert isinstance(one.copy, Regressor)
        weight = _NETWORK_ERROR if set(one.family.forms) == {"network"} else 1
        one.mistakes = _MEMORY * one.mistakes + weight * float(score_errors(one.copy, unseen) @ unseen.weights)


def _is_exact(copy: Copy, task: Task) -> bool:
    """Whether the copy has every score right, but for rounding. A final copy must have been put to a real test."""
    assert isinstance(copy, Regressor)
    data = task.data + _validation_at_end(task)
    scores = scores_of(data)
    if task.final and len(data) < copy.size / scores.shape[1] + _SPARE_POINTS:
        return False
    spread = float(scores.std(axis=0).mean())
    allowed = min(0.2 * Scale.of(scores).resolution, 0.01 * spread) + 1e-5 * spread
    return bool(score_errors(copy, data).mean() <= allowed)
