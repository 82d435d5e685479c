"""The default hypothesis: a race among several families."""

from collections.abc import Collection, Iterator
from copy import deepcopy

import attrs
import numpy as np

from copista import InputError, Space
from copista.plugin import Copy, CopyHypothesis, Scored, Task, name_of, setting
from copista_plugins.hypotheses.boosted import Boosted
from copista_plugins.hypotheses.booster import Booster
from copista_plugins.hypotheses.cart import Tree
from copista_plugins.hypotheses.gp_trees import MOST_POINTS, GpTrees
from copista_plugins.hypotheses.logistic import Logistic
from copista_plugins.hypotheses.nets import RbfNet, ReluNet
from copista_plugins.hypotheses.race import CandidateFamily, Committee, fit_each, has_every_row, survivors
from copista_plugins.hypotheses.regression import OFFERS
from copista_plugins.hypotheses.score_race import ScoreRace

_FAMILIES = (Logistic(), Boosted(), ReluNet(), RbfNet())
_CHECKED_POINTS, _CHECKED_DRAWS = 5_000, 10_000  # on which a shorter boosted copy must give the same labels
_DECIDED_AT = 0.45  # of the budget
_LEAST_EVIDENCE = 3_000  # points, before which a close race is left open
_MOST_FOR_HOLDOUT = 20_000
_ROUNDING = 2e-3  # of the usual margin
_SURE = 4  # points for each parameter, past which a perfect fit is no accident


@attrs.define
class _Race:
    running: list[CandidateFamily]
    waiting: list[CandidateFamily]
    """Those that have not been needed yet."""
    points: int = 0


@attrs.frozen
class Auto(CopyHypothesis):
    """The first family runs alone for as long as it makes no mistake. Then the others join, and the losers drop out.

    On a few thousand scores, `gp-trees` joins the default families.
    """

    families: tuple[CopyHypothesis, ...] = setting(_FAMILIES, help="the hypotheses to race, the cheapest first")

    def __attrs_post_init__(self) -> None:
        if not self.families:
            raise InputError("families: must name at least one hypothesis")

    @property
    def forms(self) -> Collection[str]:
        """Those of all its families, if each has some."""
        each = [family.forms for family in self.families]
        return {form for forms in each for form in forms} if all(each) else ()

    @property
    def offers(self) -> Collection[str]:
        """What all of its families offer."""
        return tuple(offer for offer in OFFERS if all(offer in family.offers for family in self.families))

    def faults(self, space: Space) -> Iterator[str]:
        """The faults of its families."""
        return (f"families[{at}].{fault}" for at, one in enumerate(self.families) for fault in one.faults(space))

    def fit(self, task: Task) -> Copy:
        """Judge the families on the points that have come since the last fit, and fit those that keep up."""
        if "race" not in task.state:
            first, *others = self._candidates(task)
            task.state["race"] = (
                ScoreRace(first, others, self.families == _FAMILIES and "network" in (task.forms or ["network"]))
                if task.learn_from == "scores"
                else _Race([first], others)
            )
        race: _Race | ScoreRace = task.state["race"]
        if isinstance(race, ScoreRace):
            return race.fit(task)
        if race.waiting and not _fits_every_point(race.running[0], task):
            _admit_waiting(race, task)
        elif not race.waiting:
            _drop_losers_and_refit(race, task)
        race.points = len(task.data)
        copy, *rivals = (candidate.copy for candidate in race.running if candidate.copy)
        if task.final and isinstance(copy, Booster) and race.running[0].family == Boosted():
            copy = _without_needless_rounds(copy, task)
        if isinstance(copy, Scored) and (rivals or task.final):
            return Committee(copy, name_of(race.running[0].family), tuple(rivals))
        return copy

    def _candidates(self, task: Task) -> list[CandidateFamily]:
        families = self.families
        if families == _FAMILIES and task.learn_from == "scores" and task.budget <= 2 * MOST_POINTS:
            families = (*families, GpTrees())
        return [CandidateFamily(one) for one in families if task.forms is None or set(one.forms) & set(task.forms)]


def _without_needless_rounds(copy: Booster, task: Task) -> Booster:
    """Rounds are dropped only if no label changes, on the latest points, which lie at the boundary, or on new draws."""
    # The generator is copied, so that a hypothesis which holds this one draws the same points afterwards.
    draws = task.reference.draw(_CHECKED_DRAWS, deepcopy(task.rng))
    return copy.shortened(np.concatenate([task.data.points[-_CHECKED_POINTS:], draws]))


def _fits_every_point(candidate: CandidateFamily, task: Task) -> bool:
    """Whether it fits every point, but for those so near its boundary that rounding decides."""
    (copy,) = fit_each([candidate], task)
    if task.final and len(task.data) <= _SURE * copy.size and not has_every_row(task):
        return False
    missed = task.data.points[copy.predict(task.data.points) != task.data.labels]
    if len(missed) and isinstance(copy, Scored):
        return bool(copy.margins(missed).max() < _ROUNDING * np.median(copy.margins(task.reference.draw(99, task.rng))))
    return not len(missed)


def _admit_waiting(race: _Race, task: Task) -> None:
    """Let the waiting families in."""
    first, others, race.waiting = race.running[0], race.waiting, []
    if task.final and has_every_row(task) and "trees" in (task.forms or ["trees"]):
        race.running = [CandidateFamily(Tree())]
    elif task.final:
        race.running = [CandidateFamily(_best_on_holdout([first, *others], task))]
    else:
        fit_each(others, task)
        # The first has just failed, and a rival that starts slowly may yet pass it: it must not win on this evidence.
        ahead = survivors([first, *others], task.validation, ratio=2)
        race.running = [*survivors(others, task.validation, ratio=2), *([first] if first in ahead else [])]
        for candidate in race.running:
            candidate.mistakes = 0
        return
    fit_each(race.running, task)


def _drop_losers_and_refit(race: _Race, task: Task) -> None:
    spent, before = len(task.data) / task.budget, race.running
    race.running = survivors(before, task.data[race.points :], ratio=max(2.2 - 3 * spent, 1))
    if task.final or (spent > _DECIDED_AT and len(task.data) >= _LEAST_EVIDENCE):
        race.running = race.running[:1]
    fit_each(race.running, task)


def _best_on_holdout(running: list[CandidateFamily], task: Task) -> CopyHypothesis:
    """With no rounds to race over, the families are tried on some of the points, and judged on others."""
    shuffled = task.data[task.rng.permutation(len(task.data))[:_MOST_FOR_HOLDOUT]]
    held = np.arange(len(shuffled)) < len(shuffled) // 5
    held[np.unique(shuffled.labels, return_index=True)[1]] = False
    lacking = np.flatnonzero(~np.isin(task.data.labels, shuffled.labels))
    data = shuffled[~held] + task.data[lacking]
    fresh = [CandidateFamily(candidate.family) for candidate in running]
    fit_each(fresh, attrs.evolve(task, data=data, final=False, budget=len(data)))
    return survivors(fresh, shuffled[held] + task.validation, ratio=1)[0].family
