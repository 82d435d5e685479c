"""Move points onto the boundary of a sum, where an answer says the most about its weights."""

from functools import cached_property

import attrs
import numpy as np

from copista.plugin import Array, Labels, Points
from copista_plugins.structure.draws import Draws
from copista_plugins.structure.sums import Slope, Sums

_ROUNDING = 1e-14  # of the weights' sum: a lead this near its target can come no nearer


@attrs.define(eq=False)
class CloseCalls:
    """Points, each with the two classes whose scores are to be brought level."""

    form: Sums
    points: Points
    winners: Labels
    losers: Labels
    leads: Array
    """The winner's score less the loser's."""

    @classmethod
    def drawn(cls, form: Sums, draws: Draws, size: int) -> "CloseCalls":
        """Draw points, then redraw one column at a time, keeping each change that narrows the lead."""
        points, rng = np.asfortranarray(draws.wide(size)), draws.rng
        scores = form.scores(form.table(points))
        losers, winners = np.argsort(scores, axis=1)[:, -2:].T
        calls = cls(form, points, winners, losers, np.diff(np.sort(scores, axis=1)[:, -2:])[:, 0])
        # Some cells keep their values, or a level with an extreme weight would never be asked about.
        is_free = rng.random(points.shape) < 0.8
        for _ in range(1 if calls.slopes else 2):
            redrawn = np.where(is_free, draws.wide(size), points)
            for column in rng.permutation(list(form.by_column)):
                calls._try(int(column), redrawn[:, column], np.zeros(size))
        return calls

    @property
    def rows(self) -> Array:
        """The rows whose products with the parameters are the leads."""
        return self.form.rows(self.form.table(self.points), self.winners, self.losers)

    @property
    def slopes(self) -> list[tuple[int, Slope]]:
        """The features that are slopes, with their positions."""
        return [(at, feature) for at, feature in enumerate(self.form.features) if isinstance(feature, Slope)]

    def coarsest_first(self) -> Array:
        """The order of the slopes by how much one step of their column changes a score."""
        steps = [np.abs(self.form.weights[at]).max() * one.column.line.step / one.scale for at, one in self.slopes]
        return np.argsort(steps, kind="stable")[::-1]

    def slide(self, targets: Array, order: Array) -> None:
        """Bring the leads as near to the targets as they can come, along each of the slopes in this order."""
        form, slopes = self.form, self.slopes
        reached = _ROUNDING * np.abs(form.parameters).sum()
        for index in order:
            if np.abs(self.leads - targets).max(initial=0) <= reached:
                break
            position, slope = slopes[index]
            (column,), line = slope.quantity.columns, slope.column.line
            rates = self._totals @ form.weights[position] / slope.scale
            values = self.points[:, column] + (targets - self.leads) / np.where(rates, rates, np.inf)
            values = np.rint(values / line.step) * line.step if line.step else values
            self._try(column, np.clip(values, line.low, line.high) + 0.0, targets)

    @cached_property
    def _totals(self) -> Array:
        return np.asarray(self.form.loadings[self.winners] - self.form.loadings[self.losers])

    def _try(self, column: int, values: Array, targets: Array) -> None:
        form, chosen = self.form, self.form.by_column[column]
        before, old = form.table(self.points, chosen), self.points[:, column].copy()
        self.points[:, column] = values
        change = (form.table(self.points, chosen) - before) @ form.weights[chosen]
        leads = self.leads + np.sum(change * self._totals, axis=1)
        is_nearer = np.abs(leads - targets) <= np.abs(self.leads - targets)
        self.points[:, column] = np.where(is_nearer, values, old)
        self.leads = np.where(is_nearer, leads, self.leads)
