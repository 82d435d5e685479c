"""Rounds of searching, asking about what the formula gets wrong, and testing, until one passes or none is likely to."""

import itertools

import attrs
import numpy as np

from copista.plugin import Array, Points, Run
from copista_plugins.formulas.draws import allowed, neighbours, spread_rows
from copista_plugins.formulas.edges import at_cuts, located
from copista_plugins.formulas.evidence import cases_of
from copista_plugins.formulas.fitting import Effort, Fit
from copista_plugins.formulas.grids import Grid
from copista_plugins.formulas.linear import Linearised
from copista_plugins.formulas.nodes import Node, Switch, Table
from copista_plugins.formulas.rounded_parts import inexact_share, with_rounded_part
from copista_plugins.formulas.rounding import Finished, finished
from copista_plugins.formulas.sample import Ending, Sample
from copista_plugins.formulas.search import Search
from copista_plugins.formulas.segments import widest_division
from copista_plugins.formulas.survey import Survey
from copista_plugins.formulas.tracing import traced
from copista_plugins.formulas.trees import cloned, unrounded, walk
from copista_plugins.probing import AnswerLog, Outcome, Tester, is_answered, keys

_FIRST_ROWS, _MORE_ROWS, _MOST_ROWS = 1_200, 300, 4_000  # that a formula is fitted to
_MOST_ROUNDS = 25
_ATTEMPT_EFFORT, _ROUND_EFFORT, _MOST_EFFORT = 3.5, 8.0, 110.0
_FIRST_ATTEMPTS, _LATER_ATTEMPTS, _ATTEMPT_ROWS, _FEW_MISSES = 6, 3, 1_000, 0.02
_PLANS = ((0, True), (0, False), (1, False), (1, True), (2, False), (3, False), (2, True), (4, False))
"""For each fresh search, the rank of its start and whether it is plain."""
_CLOSE = 0.02  # a mean error, as a share of a constant's. A formula that is further off is not worth more queries.
_PROMISING = 0.2  # likewise, for its segments to be worth a search each
_LONG, _ROUNDED_PARTS = 60, 4  # constants; and tolerances, by which rounding its parts may move a sum
_MOST_STALLS, _FEW_INPUTS = 6, 10
_POOL = 3_000  # rows among which the test cases are sought


@attrs.frozen(eq=False)
class Finding:
    """The best formula. It has an outcome if it has passed its tests."""

    formula: Finished
    outcome: Outcome | None = None


class Rounds:
    """The rows of the survey's scans crowd around a few others, so they are fitted only once they show a mistake."""

    def __init__(self, run: Run, answers: AnswerLog, survey: Survey, rows: Points) -> None:
        self._run, self._answers, self._survey, self._effort = run, answers, survey, Effort()
        self._budget, self._plans = run.remaining, itertools.cycle(_PLANS)
        self._rows: dict[bytes, int] = {}
        self._division: Switch | None = None
        self._tester = Tester(run, answers, kept_back=min(300, run.remaining // 20), agree=self._agree)
        self._add(rows)
        self._add(spread_rows(run, min(_FIRST_ROWS - len(rows), run.remaining // 12), survey.grids.values()))

    def find(self) -> Finding | None:
        """None if no formula comes close."""
        fit, stalls = self._first_fit(), 0
        for _ in range(_MOST_ROUNDS):
            if stalls >= _MOST_STALLS or not self._tester.remaining or (fit.misses and self._is_hopeless(fit, stalls)):
                break
            if rounded := self._with_rounded_part(fit) or self._rounded_again(fit):
                fit, stalls = rounded, 0
            root = located(fit, self._survey, self._answers) if fit.misses < len(fit.sample) / 2 else fit.root
            if fit.misses:
                self._look_into(fit)
            elif not self._overlooked(root):
                formula = finished(self._search().simplest(self._search().fitted(root)), self._run.space, self._effort)
                if not self._agree(formula.predict(self._answers.points), self._answers.answers).all():
                    stalls += 1 + self._is_all_but_exact(fit)
                    fit = fit if self._is_all_but_exact(fit) else self._afresh(_LATER_ATTEMPTS)
                    continue
                if (outcome := self._tested(formula)).is_passed:
                    return Finding(formula, outcome)
                if not outcome.mistakes:
                    break
                self._add_with_neighbours(np.array([point for point, _ in outcome.mistakes]))
            search = self._search()
            before = search.fitted(root)
            fit = search.grown(before)
            if fit.misses < len(fit.sample) / 5:
                fit = self._search(_ROUND_EFFORT / 2).simplest(fit)
            stalls = stalls + 1 if fit.misses and fit.noise.surprise > 0.8 * before.noise.surprise else 0
            if stalls and self._is_all_but_exact(fit):
                stalls += 1
            elif stalls and (
                self._division or (stalls > 1 and fit.misses > len(fit.sample) / 2 and fit.error < _PROMISING)
            ):
                fit = self._divided(fit)
            elif stalls:
                fit = min(fit, self._afresh(_LATER_ATTEMPTS), key=lambda one: one.cost)
        if fit.error > _CLOSE:
            return None
        return Finding(
            finished(self._search().simplest(fit), self._run.space, self._effort, fit.misses < len(fit.sample) / 10)
        )

    def _is_hopeless(self, fit: Fit, stalls: int) -> bool:
        is_far = fit.error > _CLOSE and fit.misses > 0.8 * len(fit.sample)
        is_small = len(self._survey.relevant) <= _FEW_INPUTS
        is_late = self._effort.spent > _MOST_EFFORT or self._run.remaining < 0.3 * self._budget
        return is_late or (is_far and stalls >= (2 if is_small else 1 if self._survey.grids else 0))

    def _is_all_but_exact(self, fit: Fit) -> bool:
        """Whether it is long, and only off as if its parts had been rounded. A fresh search would not get so far."""
        is_near = np.quantile(np.abs(fit.residuals), 0.99) < _ROUNDED_PARTS * fit.sample.ending.tolerance
        return bool(is_near and len(fit.tape.constants) > _LONG)

    def _with_rounded_part(self, fit: Fit) -> Fit | None:
        """A formula that is close on most rows and exact on fewer may lack only the rounding of a part."""
        if fit.error > _CLOSE or inexact_share(fit) < _FEW_MISSES or len(fit.tape.constants) > _LONG:
            return None
        rounded = with_rounded_part(self._search(_ATTEMPT_EFFORT / 2).simplest(fit), self._run.space, self._effort)
        return rounded and (self._with_rounded_part(rounded) or rounded)

    def _rounded_again(self, fit: Fit) -> Fit | None:
        """Rows that were missed since a part was settled may show its halves, or one more digit of a constant."""
        if not fit.misses or (smooth := unrounded(fit.root)) is fit.root:
            return None
        again = self._with_rounded_part(self._search().fitted(smooth))
        return again if again and again.misses < fit.misses else None

    def _first_fit(self) -> Fit:
        """Brackets that are too many for a search to place one by one can be traced instead."""
        fit = self._afresh(_FIRST_ATTEMPTS)
        if fit.misses <= _FEW_MISSES * len(fit.sample) or not (
            found := traced(self._answers, self._survey, fit.sample)
        ):
            return fit
        self._add(found[1])
        return min((self._search().fitted(root) for root in (found[0], fit.root)), key=lambda one: one.cost)

    def _divided(self, fit: Fit) -> Fit:
        """Segments whose formulas have little in common are each searched alone, for as long as they miss rows."""
        if self._division is None:
            if not (grid := widest_division(Linearised(self._search().starts()[0], is_loose=True), self._survey)):
                return min(fit, self._afresh(_LATER_ATTEMPTS), key=lambda one: one.cost)
            wanted = min(grid.count * _ATTEMPT_ROWS, _MOST_ROWS) - len(self._rows)
            self._add(self._spread(fit.root, int(np.clip(wanted, 1, max(self._run.remaining // 3, 1)))))
            self._division = Switch(grid=grid, children=[fit.root] * grid.count)
        grid, cases = self._division.grid, list(self._division.children)
        for cell in range(grid.count):
            inside = grid.merged(np.arange(grid.count) == cell)
            own = self._search(region=inside).fitted(cloned(cases[cell]))
            if own.misses > _FEW_MISSES * len(own.sample) and self._effort.spent < _MOST_EFFORT:
                # Segments often have the same terms, with other constants.
                borrowed = (self._search(region=inside).fitted(cloned(case), 10, 10) for case in dict.fromkeys(cases))
                options = [own, self._afresh(_LATER_ATTEMPTS - 1, inside), min(borrowed, key=lambda one: one.cost)]
                grown = (self._search(_ATTEMPT_EFFORT / 2, region=inside).grown(one) for one in options[1:])
                own = self._search(_ATTEMPT_EFFORT / 2, region=inside).simplest(
                    min(own, *grown, key=lambda one: one.cost)
                )
            cases[cell] = own.root
        self._division = self._division.but(children=cases)
        return min((self._search().fitted(root) for root in (self._division, fit.root)), key=lambda one: one.cost)

    def _afresh(self, attempts: int, region: Grid | None = None) -> Fit:
        """The best of some short searches, each from another start and on other rows.

        A search that takes a right path ends within seconds, and one that does not seldom finds its way back.
        """
        fits = []
        for _ in range(attempts):
            rank, is_plain = next(self._plans)
            search = self._search(_ATTEMPT_EFFORT, _ATTEMPT_ROWS, is_plain, region)
            starts = search.starts()
            own = search.grown(starts[rank % len(starts)])
            fits.append(self._search(region=region).fitted(own.root, 6))
            if own.misses <= _FEW_MISSES * len(own.sample) or self._effort.spent > _MOST_EFFORT:
                break
        return min(fits, key=lambda fit: fit.cost)

    def _search(
        self, effort: float = _ROUND_EFFORT, size: int = _MOST_ROWS, is_plain: bool = False, region: Grid | None = None
    ) -> Search:
        """On the latest rows, or on those of them for which a condition holds."""
        rows = list(self._rows.values())[-_MOST_ROWS:]
        rows = np.compress(region.cells_of(self._answers.points[rows]), rows).tolist() or rows if region else rows
        rows = rows if size >= len(rows) else self._run.rng.permutation(rows)[:size].tolist()
        answers = self._answers.answers[:, -1]
        self._ending = Ending.of(answers[list(self._rows.values())], answers)
        sample = Sample(self._answers.points[rows], answers[rows], self._ending)
        return Search(sample, self._survey, self._effort, self._effort.spent + effort, is_plain)

    def _add(self, points: Points) -> None:
        """Ask about some rows, and fit them from now on."""
        points = points[is_answered(self._answers.ask(points))]
        self._rows |= dict(zip(keys(points), self._answers.positions(points), strict=True))

    def _add_with_neighbours(self, mistakes: Points) -> None:
        self._add(mistakes[:_MORE_ROWS])
        self._add(neighbours(self._run, mistakes, min(20 * len(mistakes), _MORE_ROWS // 2)))

    def _look_into(self, fit: Fit) -> None:
        """Scan the columns from a row that the formula misses, and ask about more rows."""
        missed = fit.sample.points[fit.is_missed & ~fit.sample.is_limited]
        if len(missed):
            self._survey.extend(self._answers, self._run.rng.permutation(missed)[:1], self._ending.step)
        self._add(neighbours(self._run, fit.sample.points[fit.is_missed], min(20 * fit.misses, _MORE_ROWS // 3)))
        self._add(self._spread(fit.root, _MORE_ROWS // 2))

    def _overlooked(self, root: Node) -> bool:
        """Whether the formula misses an answer that it was not fitted to, or one of a few new ones. Those are added."""
        self._answers.ask(self._spread(root, _MORE_ROWS))
        everything = Fit(root, Sample(self._answers.points, self._answers.answers[:, -1], self._ending))
        if everything.misses:
            self._add_with_neighbours(self._run.rng.permutation(self._answers.points[everything.is_missed])[:40])
        return bool(everything.misses)

    def _spread(self, root: Node, size: int) -> Points:
        grids = [node.grid for node in walk(unrounded(root)) if isinstance(node, Table | Switch)]
        return spread_rows(self._run, size, grids)

    def _agree(self, predicted: Array, answers: Array) -> Array:
        """A number that lies halfway may be rounded either way, since the order of the arithmetic cannot be seen."""
        return np.asarray(np.abs(predicted[:, -1] - answers[:, -1]) <= 2.001 * self._ending.tolerance)

    def _tested(self, formula: Finished) -> Outcome:
        run, root = self._run, unrounded(formula.fit.root)

        def targeted(size: int) -> Points:
            rows = self._spread(root, size)
            return np.concatenate(
                [rows[size // 3 :], allowed(run, at_cuts(root, rows[: size // 3], run.space, run.rng))]
            )

        if (outcome := self._tester.test(formula.predict, targeted)).is_passed:
            real = set(keys(run.rows))
            pool = self._spread(root, _POOL)
            pool = pool[[key not in real for key in keys(pool)]]
            self._tester.add_cases(formula.predict, cases_of(formula, pool, run.space), outcome)
        return outcome
