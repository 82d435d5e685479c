"""A rule list, as numbered lines and as the rule that decides a row."""

from functools import cached_property

import attrs
import numpy as np

from copista.features import quoted
from copista.forms import Encoder, Rules
from copista.plugin import Array, Points
from copista_plugins.readable.text.explanation import Explanation
from copista_plugins.readable.text.splits import Splits
from copista_plugins.readable.text.subject import Subject


@attrs.frozen(eq=False)
class RuleList:
    """The words for a copy that is a rule list."""

    subject: Subject
    encoder: Encoder
    rules: Rules

    def describe(self) -> str:
        """One line for each rule."""
        *outcomes, otherwise = (quoted(self.subject.labels[code]) for code in self.rules.outcomes)
        if not outcomes:
            return f"Every row gets {otherwise}."
        count, width = len(outcomes), len(str(len(outcomes)))
        lead = f"A list of {count:,} rule{'s' * (count > 1)}. The first rule that holds for the row decides."
        lines = [f"{at + 1:>{width}}. if {self._conditions(at)} then {label}" for at, label in enumerate(outcomes)]
        return "\n".join([lead, *self.subject.definitions(), "", *lines, f"{'':{width}}  otherwise {otherwise}"])

    def explain(self, point: Points) -> Explanation:
        """The conditions of the rule that decided."""
        (rule,), extended = self.rules.deciding(self.encoder.encode(point)), self.subject.extended(point)
        if rule == len(self._masks):
            return Explanation(self.subject.label(point), (), "because no rule holds." if rule else "")
        reasons = [
            self.subject.reason(extended, at, self._splits.cells[at].condition(mask, extended[0, at]))
            for at, mask in self._masks[rule].items()
        ]
        return Explanation(self.subject.label(point), tuple(reasons), f"Rule {rule + 1} is the first that holds.")

    def contributions(self, points: Points) -> Array:
        """Numbers that rank the columns of the deciding rule in the order in which it names them."""
        ranks = np.zeros((self.rules.size, len(self.subject.space.columns)))
        for rule, masks in enumerate(self._masks):
            ranks[rule, list(masks)] = np.arange(len(masks), 0, -1)
        return np.asarray(ranks[self.rules.deciding(self.encoder.encode(points))])

    @cached_property
    def _splits(self) -> Splits:
        return Splits.of(self.rules, self.encoder, self.subject.space)

    @cached_property
    def _masks(self) -> list[dict[int, Array]]:
        """For each rule, the cells of each of its columns that meet it."""
        masks: list[dict[int, Array]] = [{} for _ in range(self.rules.size - 1)]
        for rule, by_column in enumerate(masks):
            for condition in self.rules.conditions(rule):
                at = self._splits.column(condition)
                by_column[at] = self._splits.passing(condition) & by_column.get(at, True)
        return masks

    def _conditions(self, rule: int) -> str:
        parts = [self._splits.cells[at].alternatives(mask) for at, mask in self._masks[rule].items()]
        bracketed = "({})" if len(parts) > 1 else "{}"
        return " and ".join(bracketed.format(" or ".join(part)) if len(part) > 1 else part[0] for part in parts)
