"""A rule list, as numbered lines and as the rule that decides a row."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property

import attrs
import numpy as np

from copista.features import quoted
from copista.plugin import Array, Points
from copista.programs import Evaluator, Expression, If, call
from copista_plugins.readable.text.explanation import Explanation
from copista_plugins.readable.text.subject import Subject
from copista_plugins.tabulating import quantities_of


@attrs.frozen(eq=False)
class RuleList:
    """The words for a copy that is a rule list, or for the rules with which a program starts."""

    subject: Subject
    rules: If

    def describe(self) -> str:
        """One line for each rule."""
        count = len(self.rules.conditions)
        lead = f"A list of {count:,} rule{'s' * (count > 1)}. The first rule that holds for the row decides."
        lines = self.lines(lambda code: quoted(self.subject.labels[int(getattr(code, "value", 0))]))
        return "\n".join([lead, *self.subject.definitions(), "", *lines])

    def lines(self, result: Callable[[Expression], str]) -> list[str]:
        """`result` gives the words for what a rule gives."""
        width, words = len(str(len(self.rules.conditions))), self.subject.wording.condition
        pairs = enumerate(zip(self.rules.conditions, self.rules.values, strict=True), 1)
        lines = [f"{number:>{width}}. if {words(test)} then {result(value)}" for number, (test, value) in pairs]
        return [*lines, f"{'':{width}}  otherwise {result(self.rules.otherwise)}"]

    def deciding(self, points: Points) -> Array:
        """The position of the first rule that holds for each point, or the number of rules."""
        return np.asarray(
            np.column_stack([Evaluator(self.rules.conditions)(points), np.ones(len(points))]).argmax(axis=1)
        )

    def explain(self, point: Points) -> Explanation:
        """The conditions of the rule that decided or, if none did, those that kept the rules from holding."""
        (rule,), extended, subject = self.deciding(point), self.subject.extended(point), self.subject
        reasons = [
            subject.reason(extended, at, subject.wording.condition(condition, extended[0, at]))
            for at, condition in self._grounds(rule, self._held(point)[0])
        ]
        conclusion = f"Rule {rule + 1} is the first that holds." if rule < len(self._parts) else "No rule holds."
        return Explanation(subject.label(point), tuple(reasons), conclusion)

    def contributions(self, points: Points) -> Array:
        """Numbers that rank the columns in the order in which `explain` names them."""
        cases, positions = np.unique(
            np.column_stack([self.deciding(points), self._held(points)]), axis=0, return_inverse=True
        )
        ranks = np.zeros((len(cases), len(self.subject.quantities)))
        for own, (rule, *held) in zip(ranks, cases, strict=True):
            columns = list(dict.fromkeys(at for at, _ in self._grounds(int(rule), held)))
            own[columns] = np.arange(len(columns), 0, -1)
        return np.asarray(ranks[positions.ravel()])

    @cached_property
    def _parts(self) -> list[list[tuple[int, Expression]]]:
        """For each rule, its conditions with their columns."""
        parts = [self.subject.wording.parts(condition) for condition in self.rules.conditions]
        return [
            [(self.subject.quantities.index(at), part) for part in some for at in quantities_of(part)[:1]]
            for some in parts
        ]

    def _held(self, points: Points) -> Array:
        return Evaluator([part for parts in self._parts for _, part in parts])(points)

    def _grounds(self, rule: int, held: Sequence[float] | Array) -> list[tuple[int, Expression]]:
        if rule < len(self._parts):
            return self._parts[rule]
        flags = iter(held)
        failed = [[part for part in parts if not next(flags)] for parts in self._parts]
        rivals = [some for some, value in zip(failed, self.rules.values, strict=True) if value != self.rules.otherwise]
        # The rule that came nearest to holding gives all its failed conditions, and each other rule one more.
        rivals.sort(key=len)
        counts = Counter(at for some in rivals for at, _ in some)
        grounds = rivals[0] if rivals else []
        for some in rivals[1:]:
            if not set(some) & set(grounds) and some:
                grounds = [*grounds, max(some, key=lambda part: counts[part[0]])]
        return [(at, call("not", condition)) for at, condition in grounds]
