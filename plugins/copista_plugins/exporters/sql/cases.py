"""Trees and rule lists as CASE expressions."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache

import numpy as np

from copista.forms import Rules, Trees
from copista.plugin import Array, Export
from copista_plugins.exporters.conditions import Comparison, Conditions, Membership
from copista_plugins.exporters.features import Number
from copista_plugins.exporters.sql.dialects import grouped
from copista_plugins.exporters.sql.reading import Reading
from copista_plugins.exporters.trees import Chains

_MOST_NESTED = 6  # SQLite's parser has a stack of 100, of which each CASE takes 6
_MOST_IN_A_LINE = 40  # conditions of a rule, before they are put in groups
_YEAR_9999 = 2.5e11  # in seconds since 1970


class Cases:
    """Writes the tests of one copy. A condition is true for the rows that meet it, and false or NULL for the rest."""

    def __init__(self, export: Export, reading: Reading) -> None:
        self._reading, self._conditions = reading, Conditions(export)
        self._written = cache(self._written_test)

    def of_rules(self, rules: Rules, labels: Sequence[str]) -> str:
        """One WHEN for each rule."""
        lines = []
        for rule, outcome in enumerate(rules.outcomes[:-1]):
            conditions = [self._side(at, not rules.above[at]) for at in rules.conditions(rule)]
            joined = " AND ".join(conditions) if len(conditions) <= _MOST_IN_A_LINE else grouped(conditions, " AND ")
            lines.append(f"\n    WHEN {joined} THEN {labels[outcome]}")
        otherwise = labels[rules.outcomes[-1]]
        return f"CASE{''.join(lines)}\n    ELSE {otherwise}\n  END" if lines else otherwise

    def of_trees(self, trees: Trees, results: Array, written: Callable[[float], str]) -> list[str]:
        """For each tree, an expression for the one of `results` at the leaf that a row reaches."""
        chains = Chains(trees, results)

        def expression(node: int, depth: int) -> str:
            *whens, (_, otherwise) = branches(node, depth, ())
            indent = "\n" + "  " * (depth + 3)
            body = "".join(f"{indent}WHEN {' AND '.join(conditions)} THEN {then}" for conditions, then in whens)
            return f"CASE{body}{indent}ELSE {otherwise} END" if whens else otherwise

        def branches(node: int, depth: int, given: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
            leaving, last = chains.chain(node)
            for split, is_left, child in leaving:
                conditions = (*given, self._side(split, is_left))
                if depth < _MOST_NESTED:
                    yield conditions, expression(child, depth + 1)
                else:  # joined by AND, in place of a further CASE
                    yield from branches(child, depth, conditions)
            yield given, written(last)

        return [expression(root, 1) for root in trees.roots.tolist()]

    def _side(self, test: int, is_left: bool) -> str:
        return self._written(self._conditions.tests[test], is_left)

    def _written_test(self, test: tuple[int, float, bool], is_left: bool) -> str:
        condition = self._conditions.of(test, is_left)
        if isinstance(condition, Comparison):
            value = self._reading.feature(condition.feature)
            present = self._compared(value, condition)
        else:
            value = self._reading.column(condition.source)
            present = self._among(value, condition)
        if not condition.or_missing:
            return present
        return f"{value} IS NULL" if present == "FALSE" else f"({present} OR {value} IS NULL)"

    def _compared(self, value: str, comparison: Comparison) -> str:
        number = comparison.number
        if math.isinf(number):
            return f"{value} IS NOT NULL" if (number > 0) == comparison.operator.startswith("<") else "FALSE"
        written = f"{value} {comparison.operator} {self._reading.dialect.threshold(number)}"
        step, _ = self._reading.features[comparison.feature]
        if isinstance(step, Number) and step.source.kind == "date" and number.is_integer() and abs(number) < _YEAR_9999:
            written += f" /* {np.datetime_as_string(np.datetime64(int(number), 's'), unit='auto')} */"
        return written

    def _among(self, value: str, membership: Membership) -> str:
        dialect = self._reading.dialect
        keys = [dialect.literal(key) if isinstance(key, str) else dialect.threshold(key) for key in membership.keys]
        if not keys:
            return f"{value} IS NOT NULL" if membership.negated else "FALSE"
        if len(keys) == 1:
            return f"{value} {'<>' if membership.negated else '='} {keys[0]}"
        # A list takes one type for all its numbers, and a decimal type may be too narrow for some of them.
        if not all(isinstance(key, str) or key.is_integer() for key in membership.keys):
            keys = [dialect.literal(key) for key in membership.keys]
        return f"{value} {'NOT IN' if membership.negated else 'IN'} ({', '.join(keys)})"
