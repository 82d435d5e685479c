"""An output that follows from others, as a decision does from its reasons. A copy then keeps them in agreement."""

from collections.abc import Mapping, Sequence

import numpy as np

from copista.plugin import Array, Labels
from copista.programs import Expression, If, Number, call, joined

_MOST_RULES = 40
_LEAST_ANSWERS = 20  # for each rule


def rules_on(facts: Mapping[Expression, Array], codes: Labels, values: Sequence[float | None]) -> Expression | None:
    """A short rule list on some conditions, given with where they hold, that gives every code its value; or None."""
    tests = [*facts.items(), *((call("not", test), ~holds) for test, holds in facts.items())]
    left, rules = np.ones(len(codes), dtype=bool), list[tuple[list[Expression], int]]()
    while len(np.unique(codes[left])) > 1:
        rule = _purest(tests, codes, left, len(facts))
        if rule is None or len(rules) >= min(_MOST_RULES, len(codes) // _LEAST_ANSWERS):
            return None
        rules.append(
            (
                [tests[at][0] for at in rule],
                int(codes[(covered := left & np.all([tests[at][1] for at in rule], axis=0))][0]),
            )
        )
        left &= ~covered
    otherwise = Number(values[int(codes[left][0])])
    conditions = [joined("and", some) for some, _ in rules]
    return If(conditions, [values[code] for _, code in rules], otherwise) if rules else otherwise


def _purest(tests: list[tuple[Expression, Array]], codes: Labels, left: Array, positive: int) -> tuple[int, ...] | None:
    """The condition, or else the pair, under which the most answers are all alike. One that holds is preferred."""
    singles = [(at,) for at in range(len(tests))]
    for options in (singles[:positive], singles[positive:], [(a, b) for (a,) in singles for (b,) in singles[:a]]):
        covered = {rule: codes[left & np.all([tests[at][1] for at in rule], axis=0)] for rule in options}
        if pure := {rule: len(own) for rule, own in covered.items() if len(own) and np.all(own == own[0])}:
            return max(pure, key=pure.__getitem__)
    return None
