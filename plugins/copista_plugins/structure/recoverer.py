"""The recoverer of rule lists, trees, points cards and linear models."""

from typing import Any, ClassVar

import attrs
import numpy as np

from copista.plugin import Labelled, Leveled, Recoverer, Recovery, Run, setting
from copista_plugins.loops.recovering import Recovering
from copista_plugins.probing import NO_ANSWER, AnswerLog, differ
from copista_plugins.structure.conditions import Quantity, Vocabulary
from copista_plugins.structure.draws import Draws
from copista_plugins.structure.edges import EdgeFinder
from copista_plugins.structure.search import Search

_QUERIES_PER_COLUMN = 250
_LEAST_BUDGET, _AMPLE_BUDGET = 1_700, 4_250  # what is left of 2,000 and of 5,000 after the part kept for judging
_LEAST_QUERIES = 600
_MOST_LEVELS = 2_000  # in all the columns together
_MOST_KNOWN = 3_000  # earlier answers that the search fits; a finished form is checked against the rest
_FIRST_SHARE = 0.1  # of the budget, which the alternating loop spends on plain draws in any case
_DRAWS = 600
_ENOUGH_OF_A_CLASS = 20


@attrs.frozen
class Structure(Recoverer):
    """Tests whether the original is a rule list, a tree, a points card or a linear model, and recovers it if so."""

    order: ClassVar[float] = 10
    only_sums: bool = setting(False, help="look only for a card or a linear model, from the thresholds known so far")

    def suits(self, run: Run) -> bool:
        needed = np.clip(_QUERIES_PER_COLUMN * len(run.space.columns), _LEAST_BUDGET, _AMPLE_BUDGET)
        is_paid_for = bool(run.remaining + len(run.seen) >= needed)
        return run.learn_from == "labels" and is_paid_for and not obstacle_in(run)

    def recover(self, run: Run) -> Recovery:
        if run.learn_from != "labels":
            return Recovery(reason="it works on labels")
        if obstacle := obstacle_in(run):
            return Recovery(reason=obstacle)
        log = AnswerLog.of(run)
        known = valid_answers(run)
        some = known[np.sort(run.rng.permutation(len(known))[:_MOST_KNOWN])]
        log.add(some.points, some.labels)
        draws = _first_draws(run, log)
        if len(np.unique(draws.labels)) < 2:
            return Recovery(reason="all of its draws got one label")

        finder = edge_finder(run)
        if self.only_sums:
            finder.vocabulary.cuts += Vocabulary.of_facts(run.space, run.facts).cuts
        search = Search(run, log, finder, draws, self.only_sums)
        finding = search.find()
        finder.vocabulary.share(run.facts)
        if finding is None:
            return Recovery(reason=search.obstacle)
        learner, outcome = finding.learner, finding.outcome
        details = outcome.details(learner.name, run.space, run.labels)
        copy: Any = learner.copy(len(run.labels))
        copy = attrs.evolve(copy, details={**copy.details, **details})
        return Recovery(copy=copy, reason=outcome.reason(learner.name))


@attrs.frozen
class StructureLoop(Recovering):
    """The default loop, with this recoverer alone."""

    recoverers: tuple[Recoverer, ...] = attrs.field(default=(Structure(),), init=False)


def obstacle_in(run: Run) -> str | None:
    """Why no search for thresholds can be made in this run, if that is so."""
    if run.remaining < _LEAST_QUERIES:
        return f"it needs at least {_LEAST_QUERIES} queries"
    if sum(len(column.values) for column in run.space.columns if isinstance(column, Leveled)) > _MOST_LEVELS:
        return f"the columns have over {_MOST_LEVELS:,} levels"
    return None


def valid_answers(run: Run) -> Labelled:
    """The run's answers, without those for real rows that lie outside the space's ranges."""
    known = run.seen + run.validation
    return known[np.flatnonzero(~differ(run.space.snap(known.points), known.points).any(axis=1))]


def edge_finder(run: Run) -> EdgeFinder:
    """One that looks for ratios too, unless the run's target cannot compute them."""
    may_derive = run.target is None or not {"derived columns", "programs"}.isdisjoint(run.target.supports)
    declared = [Quantity(name, expression) for name, expression in run.derived.items()]
    return EdgeFinder(Draws(Vocabulary(run.space), run.rng), declared if may_derive else None, run.facts)


def _first_draws(run: Run, log: AnswerLog) -> Labelled:
    """A few hundred draws from the reference, and more if nearly all of them get one label."""
    most = int(_FIRST_SHARE * run.remaining)
    points = run.reference.draw(min(_DRAWS, most), run.rng)
    labels = log.ask(points)
    while len(points) < most:
        counts = np.bincount(labels[labels != NO_ANSWER], minlength=1)
        if counts.sum() - counts.max() >= _ENOUGH_OF_A_CLASS:
            break
        points = np.concatenate([points, run.reference.draw(min(len(points), most - len(points)), run.rng)])
        labels = log.ask(points)
    return Labelled(points[labels != NO_ANSWER], labels[labels != NO_ANSWER])
