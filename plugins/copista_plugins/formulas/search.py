"""The search: extend a formula by the most promising move, fit it, prune it, and go on while that pays."""

from collections.abc import Iterator
from functools import partial
from itertools import chain

import numpy as np

from copista_plugins.formulas.bends import joint_effects, new_knots
from copista_plugins.formulas.fitting import Effort, Fit, fitted
from copista_plugins.formulas.linear import Linearised, Move
from copista_plugins.formulas.nodes import Node
from copista_plugins.formulas.pruning import pruned, smaller_formulas, without_joint_tables
from copista_plugins.formulas.repairs import with_moved_cuts, with_revived_cells
from copista_plugins.formulas.sample import Sample
from copista_plugins.formulas.segments import new_segments, with_fixed_answer
from copista_plugins.formulas.splits import Bins, finer_tables, new_conditions
from copista_plugins.formulas.starts import starts, with_other_links
from copista_plugins.formulas.survey import Survey
from copista_plugins.formulas.terms import new_terms, sites_of
from copista_plugins.formulas.tidying import flattened, tidied

_TRIED, _TRIED_OF_A_KIND = 4, 2  # moves that are fitted in one round
_FLEXIBLE = ("gate", "fork", "square", "inverse")
_PLAIN_ADVANTAGE = 0.15  # nats a row
_BASE_CONSTANTS = 4
_MOST_CONSTANTS = 400
_LEAST_GAIN = 5.0  # nats
_PATIENCE, _LEAST_PROGRESS = 5, 0.04  # a search ends if so many moves lower the cost by less than this share


class Search:
    """Looks for a formula that gives the answers of one sample. It asks the original nothing."""

    def __init__(self, sample: Sample, survey: Survey, effort: Effort, limit: float, is_plain: bool = False) -> None:
        """It stops once the effort has reached `limit`. If it `is_plain`, it makes none of the most flexible moves."""
        self._is_plain = is_plain
        self._sample, self._survey, self._effort, self._limit = sample, survey, effort, limit
        self._bins = Bins(sample, survey)

    @property
    def is_spent(self) -> bool:
        return self._effort.spent >= self._limit

    def fitted(self, root: Node, steps: int = 20, loose: int = 0) -> Fit:
        return fitted(flattened(root), self._sample, self._effort, steps=steps, loose=loose)

    def starts(self) -> list[Fit]:
        """The fitted starts, the best first. The first that `starts` gives is the plainest, and has an advantage."""
        plain, *others = (self.fitted(root, 5, 10) for root in starts(self._sample, self._survey))
        return sorted(
            [plain, *others], key=lambda fit: fit.cost - _PLAIN_ADVANTAGE * len(self._sample) * (fit is plain)
        )

    def grown(self, fit: Fit, moves: int = 1_000) -> Fit:
        """The fit, improved until it misses no row or makes little progress."""
        costs = [fit.cost]
        while fit.misses and len(costs) <= moves and not self.is_spent and len(fit.tape.constants) < _MOST_CONSTANTS:
            better = next((one for one in self._attempts(fit) if one.cost < fit.cost - _LEAST_GAIN), None)
            if better is None:
                break
            fit = self._repaired(better)
            fit = pruned(fit, self._effort, merges_cells=False)
            costs.append(fit.cost)
            if len(costs) > _PATIENCE and costs[-1 - _PATIENCE] - fit.cost < _LEAST_PROGRESS * fit.noise.surprise:
                break
        return fit

    def simplest(self, fit: Fit) -> Fit:
        """The fit without anything that it can do without."""
        while (simpler := self._simpler(fit)).cost < fit.cost - (_LEAST_GAIN if self.is_spent else 1e-6):
            fit = simpler
        return fit

    def _simpler(self, fit: Fit) -> Fit:
        if (simpler := pruned(fit, self._effort, merges_cells=True)).cost < fit.cost - 1e-6:
            return simpler
        regrown = (
            pruned(self.grown(self.fitted(root, 10, 6), 6), self._effort, merges_cells=True)
            for root in without_joint_tables(fit)
            if not self.is_spent
        )
        return next(
            (one for one in chain(self._smaller(fit), regrown) if one.cost < fit.cost and one.misses <= fit.misses), fit
        )

    def _smaller(self, fit: Fit) -> Iterator[Fit]:
        for root in smaller_formulas(fit):
            if not self.is_spent:
                yield self.fitted(tidied(root), 3, 3)

    def _repaired(self, fit: Fit) -> Fit:
        moved = with_moved_cuts(fit, self._survey, self._effort)
        return fit if moved is fit else min(fit, self.fitted(moved.root), key=lambda one: one.cost)

    def _attempts(self, fit: Fit) -> Iterator[Fit]:
        """Ever more costly attempts at a better fit."""
        if root := with_fixed_answer(fit, self._bins):
            yield self.fitted(root, 10, 4)
        if fit.misses > len(self._sample) / 20:
            yield from (self.fitted(root, 5, 5) for root in with_other_links(fit.root, self._sample))
        if (revived := with_revived_cells(fit, self._effort)) is not fit:
            revived = self.fitted(revived.root)
            if revived.cost < fit.cost - _LEAST_PROGRESS * fit.noise.surprise:
                yield revived
        rounds = [self._rounds(fit, is_loose) for is_loose in (True, False)]
        best = revived
        for tries in (*rounds, *rounds):
            best = max([best, *next(tries)], key=partial(_worth, fit))
            if best.cost < fit.cost - _LEAST_PROGRESS * fit.noise.surprise:
                break
        else:
            best = min(best, self._repaired(self.fitted(fit.root, loose=8)), key=lambda one: one.cost)
        yield best
        yield from self._smaller(fit)

    def _rounds(self, fit: Fit, is_loose: bool) -> Iterator[list[Fit]]:
        """Fit the most promising moves, a few at a time."""
        waiting = self._moves(Linearised(fit, is_loose))
        while True:
            chosen: list[Move] = []
            for move in waiting:
                if len(chosen) < _TRIED and sum(other.kind == move.kind for other in chosen) < _TRIED_OF_A_KIND:
                    chosen.append(move)
            waiting = [move for move in waiting if move not in chosen]
            fits = []
            for move in chosen:
                fits.append(self.fitted(move.build(), 12, 4 * is_loose))
                if not fits[-1].misses and move.constants <= min(other.constants for other in chosen):
                    break
            yield fits

    def _moves(self, linear: Linearised) -> list[Move]:
        sites, rows = sites_of(linear), len(self._sample)
        if not sites:
            return []
        self._effort.note(linear.fit.tape, self._sample, 20 + len(sites))
        moves = [
            *new_terms(linear, sites, self._survey),
            *new_conditions(linear, sites, self._survey, self._bins),
            *finer_tables(linear, sites, self._survey, self._bins),
            *(() if self._is_plain else new_segments(linear, self._survey, self._bins)),
            *new_knots(linear),
            *joint_effects(linear),
        ]
        distinct: dict[tuple[str, float], Move] = {}
        for move in sorted(moves, key=lambda move: -move.promise(rows)):
            if (
                not (self._is_plain and move.kind in _FLEXIBLE)
                and np.isfinite(move.explained)
                and move.promise(rows) > 0
            ):
                distinct.setdefault((move.kind, round(move.explained, 5)), move)
        return list(distinct.values())


def _worth(before: Fit, after: Fit) -> float:
    """The gain for each new constant. While errors are large, many constants gain more than the right few."""
    added = max(len(after.tape.constants) - len(before.tape.constants), 0)
    return (before.cost - after.cost) / (_BASE_CONSTANTS + added) if after.misses else 1e9 - after.cost
