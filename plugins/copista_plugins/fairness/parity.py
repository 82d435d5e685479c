"""A copy whose selection rates are close in every group, though it does not read the group.

The guide's boundary is shifted for each point by how likely the point is to be of each group, until the rates on the
real rows are close enough. The hypothesis is fitted to the shifted rule. So the decisions that change are those that
the original made most narrowly.
"""

import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self

import attrs
import numpy as np
from scipy.special import softmax

from copista import CopistaWarning, InputError, Space
from copista.features import checked_settings, suggestion
from copista.plugin import Array, Candidate, Compared, Labelled, Labels, Leveled, Points, Task, setting
from copista_plugins.fairness.findings import ParityCost
from copista_plugins.fairness.membership import membership
from copista_plugins.fairness.voting import Vote, with_every_class

LEAST_IN_GROUP = 30
_MOST_ROWS = 20_000
_DRAWS = 20_000
_FITS = 3
_SLACK = 0.005
_STRIDE, _MOST_STRIDES = 0.002, 2_000


@attrs.frozen(kw_only=True)
class Parity:
    column: str = setting(help="an excluded column, whose levels are the groups")
    gap: float = setting(0.05, help="the most by which two groups' selection rates may differ", least=0, most=1)

    @classmethod
    def of(cls, given: Any) -> Self:
        if not isinstance(given, str | Mapping):
            raise InputError(f'must be a column\'s name, or a dict of "column" and "gap"; got {given!r:.80}')
        return checked_settings(cls, {"column": given} if isinstance(given, str) else given)

    def faults(self, space: Space, exclude: tuple[str, ...], rows: Points) -> Iterator[str]:
        if self.column not in space.names:
            yield f'parity: no column "{self.column}".{suggestion(self.column, space.names)}'
        elif self.column not in exclude:
            yield f'parity: "{self.column}" must be in exclude too, or the copy would treat each group by its name'
        elif not isinstance(space.columns[space.names.index(self.column)], Leveled):
            yield f'parity: "{self.column}" has no levels to make groups of'
        elif Groups.of(space, self.column, rows).count < 2:  # a quarter of the rows are held out, hence the advice
            yield f'parity: needs rows, with at least {2 * LEAST_IN_GROUP} in each of two levels of "{self.column}"'


@attrs.frozen(eq=False)
class Groups:
    """The levels of a column that have rows enough for a rate. Missing is a level too."""

    column: int
    codes: Array

    @classmethod
    def of(cls, space: Space, name: str, rows: Points) -> Self:
        column = space.names.index(name)
        codes, counts = np.unique(np.nan_to_num(rows[:, column], nan=-1), return_counts=True)
        return cls(column, codes[counts >= LEAST_IN_GROUP])

    @property
    def count(self) -> int:
        return len(self.codes)

    def members(self, points: Points) -> Array:
        """One column for each group."""
        return np.asarray(np.nan_to_num(points[:, [self.column]], nan=-1) == self.codes)

    def gap(self, points: Points, labels: Labels) -> float:
        rates = [np.mean(labels[member] == 1) for member in self.members(points).T if member.any()]
        return float(np.ptp(rates)) if rates else float("nan")


def cost_of(parity: Parity, task: Task, compared: Compared, unconstrained: Labels) -> ParityCost:
    """`unconstrained` is what the copy would say of the compared points without the constraint."""
    groups = Groups.of(task.space, parity.column, task.rows)
    return ParityCost(
        column=parity.column,
        original_gap=groups.gap(compared.points, compared.original),
        unconstrained_gap=groups.gap(compared.points, unconstrained),
        gap=groups.gap(compared.points, compared.copy),
        unconstrained_error=float(np.mean(unconstrained != compared.original)),
        error=compared.fidelity().error,
        size=len(compared.points),
        measured_on=compared.measured_on,
    )


def constrained(
    parity: Parity, vote: Vote, task: Task, unconstrained: Candidate, fit: Callable[[Task], Candidate]
) -> Candidate:
    """`task` is of the whole space, and `fit` takes such a task."""
    view, groups = vote.view, Groups.of(task.space, parity.column, task.rows)

    def gap_of(candidate: Candidate) -> float:
        return groups.gap(task.rows, candidate.copy.predict(view.points(task.rows)))

    if gap_of(unconstrained) <= parity.gap:
        return unconstrained
    rows = task.rows[groups.members(task.rows).any(axis=1)][:_MOST_ROWS]
    members = groups.members(rows)
    likelihood = membership(view.space, view.points(rows), members.argmax(axis=1), task.rng)
    # The shifted boundary lies where little was asked, and the guide's labels are free.
    points = np.concatenate([rows, task.validation.points, task.data.points, task.reference.draw(_DRAWS, task.rng)])
    real = np.concatenate([np.ones(len(rows)), task.validation.real, task.data.real, np.zeros(_DRAWS)]) > 0
    validates = np.isin(np.arange(len(points)) - len(rows), np.arange(len(task.validation)))
    # By rank, so that a stride moves about as many rows whatever the scale of the guide's scores.
    leanings = vote.leanings(points)
    ranked = np.sort(np.abs(leanings[: len(rows)]))
    leanings = np.sign(leanings) * np.interp(np.abs(leanings), ranked, np.arange(1, len(rows) + 1) / len(rows))
    shares = softmax(likelihood.scores(view.points(points)).astype(float), axis=1) / members.mean(axis=0)

    aim, tried = parity.gap, [unconstrained]
    for _ in range(_FITS):
        shifts = _shifts(leanings[: len(rows)], shares[: len(rows)], members, aim)
        ruled = Labelled(points, (leanings > shares @ shifts).astype(np.intp), real=real)
        data = with_every_class(ruled[~validates], task.data)
        tried.append(fit(attrs.evolve(task, data=data, validation=ruled[validates])))
        if (excess := gap_of(tried[-1]) - parity.gap) <= _SLACK or not aim:
            break
        aim = max(aim - excess, 0.0)  # the hypothesis follows the rule only so far
    best = min(tried, key=gap_of)
    if (gap := gap_of(best)) > parity.gap + _SLACK:
        warnings.warn(
            f'parity: the gap over "{parity.column}" is {gap:.1%} on the rows that the copy learned from, and '
            f"{parity.gap:.1%} was asked for. A hypothesis of more capacity may get closer.",
            CopistaWarning,
            stacklevel=2,
        )
    return Candidate(best.copy, unconstrained.task)


def _shifts(leanings: Array, shares: Array, members: Array, aim: float) -> Array:
    """One multiplier for each group: raised for those that are selected too often, and lowered for the others."""
    averaging = (members / members.sum(axis=0)).T
    shifts = best = np.zeros(members.shape[1])
    least = np.inf
    for _ in range(_MOST_STRIDES):
        rates = averaging @ (leanings > shares @ shifts)
        if (gap := np.ptp(rates)) < least:
            least, best = gap, shifts
        if gap <= aim:
            break
        centred = rates - (rates.max() + rates.min()) / 2
        excess = centred - np.clip(centred, -aim / 2, aim / 2)
        # As much is raised as is lowered, so that nothing moves which says nothing of its group.
        push = np.where(excess > 0, excess / excess[excess > 0].sum(), -excess / excess[excess < 0].sum())
        shifts = shifts + _STRIDE * push / (np.abs(shares @ push).max() + 1e-9)
    return best
