"""The form of an ordered list of rules."""

from typing import ClassVar

import attrs
import numpy as np

from copista._base.arrays import Array
from copista._base.errors import InputError
from copista._forms.form import Form
from copista._forms.trees import Trees

_LEAD = 32.0  # a class that leads by this much has a probability of 1, in float32
_ROUNDING = 1.001  # more than a runtime can lose when it adds the weights in float32
_HEAVIEST = 1e37


@attrs.frozen(eq=False)
class Rules(Form):
    """An ordered list of "if ... and ... then class". The first rule whose conditions all hold decides.

    The conditions of all rules lie in the same arrays, and those of rule `k` run from `starts[k]` to `starts[k + 1]`.
    A condition holds where its float32 feature is at most the float32 threshold or, if `above`, is above it.
    For NaN it holds where `missing`. The class that is decided has a probability of 1.
    """

    kind: ClassVar[str] = "rules"
    feature: Array
    threshold: Array
    above: Array
    missing: Array
    starts: Array
    """One entry for each rule, and then the number of conditions."""
    outcomes: Array
    """The class of each rule, and then the class of the rows that meet none."""
    classes: int

    def __attrs_post_init__(self) -> None:
        if not len(self.feature) == len(self.threshold) == len(self.above) == len(self.missing):
            raise ValueError("each condition needs a feature, a threshold, above and missing")
        if self.starts[0] != 0 or self.starts[-1] != len(self.feature) or np.any(np.diff(self.starts) < 1):
            raise ValueError("starts must rise from 0 to the number of conditions")
        if len(self.outcomes) != len(self.starts) or not np.isin(self.outcomes, range(self.classes)).all():
            raise ValueError("outcomes must hold a class for each rule, and one for the other rows")

    def conditions(self, rule: int) -> range:
        """The positions of a rule's conditions in the arrays."""
        return range(self.starts[rule], self.starts[rule + 1])

    def holds(self, features: Array) -> Array:
        """Whether each row meets each condition, as (rows, conditions)."""
        values = features[:, self.feature]
        return np.asarray(np.where(np.isnan(values), self.missing, (values > self.threshold) == self.above))

    def deciding(self, features: Array) -> Array:
        """The position in `outcomes` of the rule that decides each row."""
        met = np.ones((len(features), len(self.outcomes)), dtype=bool)
        if len(self.feature):
            met[:, :-1] = np.logical_and.reduceat(self.holds(features), self.starts[:-1], axis=1)
        return np.asarray(met.argmax(axis=1))

    def scores(self, features: Array) -> Array:
        decided = self.outcomes[self.deciding(features)]
        return np.asarray(decided[:, None] == np.arange(self.classes), dtype=float)

    def log_scores(self, features: Array) -> Array:
        return np.asarray(_LEAD * (self.scores(features) - 1))

    @property
    def size(self) -> int:
        """The rules, with the last "otherwise"."""
        return len(self.outcomes)

    def as_trees(self) -> Trees:
        """Trees over the same features, with the same labels and probabilities.

        Each rule is one tree, which gives its class more than all later rules together can give another class.
        The weights must fit in float32, which they do for any list of up to 150 rules.
        """
        totals = np.zeros(self.classes)
        totals[self.outcomes[-1]] = _LEAD
        bias, trees = totals.copy(), []
        for rule in reversed(range(len(self.outcomes) - 1)):
            outcome = self.outcomes[rule]
            weight = np.ceil(_ROUNDING * np.delete(totals, outcome).max(initial=0)) + _LEAD
            totals[outcome] += weight
            if totals[outcome] > _HEAVIEST:
                raise InputError(f"{self.size - 1} rules are too many to be written as trees; up to 150 can be")
            trees.append(self._chain(self.conditions(rule), outcome, weight))
        trees = trees[::-1] or [self._chain(range(0), 0, 0.0)]
        return attrs.evolve(Trees.joined(trees), bias=bias)

    def _chain(self, conditions: range, outcome: int, weight: float) -> Trees:
        """Condition `k` is node 2k. Rows that fail it end at node 2k + 1, and the others go on to node 2k + 2."""
        count = 2 * len(conditions) + 1
        tests, above = np.arange(0, count - 1, 2), self.above[conditions]

        def at_tests(values: Array, dtype: type, elsewhere: int = 0) -> Array:
            spread: Array = np.full(count, elsewhere, dtype=dtype)
            spread[tests] = values
            return spread

        values = np.zeros((count, self.classes), dtype=np.float32)
        values[-1, outcome] = weight
        return Trees(
            feature=at_tests(self.feature[conditions], np.int32),
            threshold=at_tests(self.threshold[conditions], np.float32),
            left=at_tests(np.where(above, tests + 1, tests + 2), np.int32, -1),
            right=at_tests(np.where(above, tests + 2, tests + 1), np.int32, -1),
            missing_left=at_tests(self.missing[conditions] != above, bool),
            values=values,
            roots=np.zeros(1, dtype=np.int32),
            outputs=np.zeros(1, dtype=np.int32),
            bias=np.zeros(self.classes),
            link="softmax",
        )
