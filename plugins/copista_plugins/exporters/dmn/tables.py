"""A choice as a decision table, in which the first row that matches gives the value."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Self

import attrs

from copista.programs import ByBand, ByLevel, Call, Cell, Expression, If, In, Number, call
from copista_plugins.exporters.dmn.feel import COMPARISONS, Feel

_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}


@attrs.frozen
class Test:
    """One cell of a table."""

    input: str
    type: str
    entry: str


@attrs.frozen
class DecisionTable:
    inputs: list[tuple[str, str]]
    """The expression and the type of each column."""
    rows: list[tuple[list[str], str]]
    """Each row's entries, and its value."""

    @classmethod
    def of(cls, choice: Expression, feel: Feel, value: Callable[[Expression], str]) -> Self:
        """A row that tests one input in two ways, which make no range, uses two columns."""
        rows: list[tuple[dict[tuple[str, str, int], str], str]] = []
        for conditions, chosen in _rows(choice):
            seen, entries = Counter[str](), {}
            for test in _tests(conditions, feel):
                entries[test.input, test.type, seen[test.input]] = test.entry
                seen[test.input] += 1
            rows.append((entries, value(chosen)))
        columns = list(dict.fromkeys(column for entries, _ in rows for column in entries))
        lines = [([entries.get(column, "-") for column in columns], chosen) for entries, chosen in rows]
        return cls([column[:2] for column in columns], lines)


def _rows(node: Expression) -> Iterator[tuple[tuple[Expression, ...], Expression]]:
    branches: list[tuple[tuple[Expression, ...], Expression]]
    match node:
        case If(conditions, values, otherwise):
            branches = [*(((one,), value) for one, value in zip(conditions, values, strict=True)), ((), otherwise)]
        case ByLevel(key, levels, values, otherwise):
            branches = [((In(key, [level]),), value) for level, value in zip(levels, values, strict=True)]
            branches.append(((), otherwise))
        case ByBand(key, cuts, values, missing, closed):
            below = [call("<=" if one else "<", key, cut) for cut, one in zip(cuts, closed, strict=True)]
            above = [call(_OPPOSITES[test.function], *test.arguments) for test in below]
            bands = [(*above[max(at - 1, 0) : at], *below[at : at + 1]) for at in range(len(values))]
            branches = [
                *zip(bands if cuts else [(call("not", call("missing", key)),)], values, strict=True),
                ((), missing),
            ]
        case _:
            yield (), node
            return
    for conditions, value in branches:
        yield from ((conditions + more, inner) for more, inner in _rows(value))


def _tests(conditions: tuple[Expression, ...], feel: Feel) -> list[Test]:
    """The cells of a row. A lower and an upper limit on one input become a range."""
    tests: list[Test] = []
    for condition in _conjuncts(conditions):
        test = _test(condition, feel) or Test(feel.written(condition), "boolean", "true")
        for at, earlier in enumerate(tests):
            high, low = sorted([earlier.entry, test.entry])
            if earlier.input == test.input and (low[0], high[0]) == (">", "<") and "," not in low + high:
                opening, closing = "[" if low[1] == "=" else "(", "]" if high[1] == "=" else ")"
                tests[at] = attrs.evolve(test, entry=f"{opening}{low.split()[1]}..{high.split()[1]}{closing}")
                break
        else:
            tests.append(test)
    return tests


def _conjuncts(conditions: tuple[Expression, ...]) -> Iterator[Expression]:
    for condition in conditions:
        is_conjunction = isinstance(condition, Call) and condition.function == "and"
        yield from _conjuncts(condition.operands) if is_conjunction else [condition]


def _test(condition: Expression, feel: Feel) -> Test | None:
    """The condition as a test of one input, if it is one."""

    def on(key: Expression, entry: str) -> Test:
        return Test(feel.key(key), type_of(feel.inputs[key.column].kind) if isinstance(key, Cell) else "number", entry)

    match condition:
        case In(key, members):
            return on(key, ", ".join(feel.keys(key, members)))
        case Call("missing", (key,)):
            return on(key, "null")
        case Call("not", (In() | Call("missing") as inner,)) if test := _test(inner, feel):
            return attrs.evolve(test, entry=f"not({test.entry})")
        case Call(function, (key, Number(float(value)))) if function in COMPARISONS:
            entry = f"{function} {feel.number(value)}".removeprefix("== ")
            return Test(feel.operand(key, "=="), "number", entry)
        case Call("or", alternatives):
            tests = [test for one in alternatives if (test := _test(one, feel)) and not test.entry.startswith("not(")]
            if len(tests) == len(alternatives) and len({test.input for test in tests}) == 1:
                return attrs.evolve(tests[0], entry=", ".join(test.entry for test in tests))
    return None


def type_of(kind: str) -> str:
    """FEEL's type for a kind of column. A date is given in seconds since 1970."""
    return {"text": "string", "boolean": "boolean"}.get(kind, "number")
