"""Conditions and arithmetic in words, with the space's own names, units and levels."""

from collections.abc import Iterable, Mapping

import attrs

from copista import Space
from copista.features import printable
from copista.plugin import Array, Column
from copista.programs import Call, Cell, Expression, Number, Part, Round, Step, joined
from copista_plugins.readable.text.value_sets import ValueSets
from copista_plugins.readable.text.words import cell, number
from copista_plugins.tabulating import Cells, is_stepwise, quantities_of

_PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2}
_NAMES = {"log": "ln"}
_ROUNDINGS = {
    "half up": "to the nearest {}",
    "half even": "to the nearest {}, with halves to even",
    "half away": "to the nearest {}, with halves away from zero",
    "down": "down to a multiple of {}",
    "up": "up to a multiple of {}",
}


@attrs.frozen(eq=False)
class Wording:
    """`steps` has the name of each step, where a program has had to number some."""

    space: Space
    steps: Mapping[Step, str] = attrs.field(factory=dict)

    def name(self, quantity: Expression) -> str:
        """Of a column or a step, as the user wrote it."""
        if isinstance(quantity, Cell):
            return self.space.names[quantity.column]
        return self.steps.get(quantity, quantity.name) if isinstance(quantity, Step) else "the model's score"

    def column(self, quantity: Expression) -> Column | None:
        return self.space.columns[quantity.column] if isinstance(quantity, Cell) else None

    def value(self, quantity: Expression, value: float) -> str:
        return ("yes" if value else "no") if quantity.is_condition else cell(self.column(quantity), value)

    def sets(self, quantity: Expression, expressions: Iterable[Expression]) -> ValueSets:
        """The sets of the quantity's values that these expressions tell apart."""
        return ValueSets.of(printable(self.name(quantity)), Cells.of(quantity, self.space, expressions))

    def set_of(self, condition: Expression) -> tuple[ValueSets, Array] | None:
        """The values for which a condition holds, if it only compares one quantity with constants."""
        quantities = quantities_of(condition)
        if len(quantities) != 1 or not is_stepwise(condition):
            return None
        sets = self.sets(quantities[0], [condition])
        return sets, sets.cells.evaluated([condition])[:, 0] > 0

    def parts(self, condition: Expression) -> list[Expression]:
        """The conditions that must all hold, with those on the same quantity joined."""
        waiting, by_subject = [condition], dict[object, list[Expression]]()
        while waiting:
            if isinstance(one := waiting.pop(), Call) and one.function == "and":
                waiting += one.arguments[::-1]
            else:
                by_subject.setdefault(tuple(quantities_of(one)) if self.set_of(one) else object(), []).append(one)
        return [joined("and", some) for some in by_subject.values()]

    def condition(self, condition: Expression, value: float = 0.0) -> str:
        """If it is on one quantity, `value` may be that of a row. See `ValueSets.condition`."""
        parts = [self._alternatives(part, value) for part in self.parts(condition)]
        bracketed = "({})" if len(parts) > 1 else "{}"
        return " and ".join(bracketed.format(" or ".join(part)) if len(part) > 1 else part[0] for part in parts)

    def formula(self, node: Expression, least: int = 0) -> str:
        """It is bracketed if its operator's precedence is below `least`."""
        match node:
            case Number(value):
                return "none" if value is None else number(value).replace(",", "")
            case Cell() | Step() | Part():
                name = printable(self.name(node))
                return f"({name})" if least > 1 and any(f" {sign} " in name for sign in _PRECEDENCE) else name
            case Round(value, step, mode):
                is_whole = step == 1 and mode in ("down", "up")
                how = f"{mode} to a whole number" if is_whole else _ROUNDINGS[mode].format(number(step))
                text = f"{self.formula(value, 3)}, rounded {how}"
                return f"({text})" if least else text
            case Call(function, (first, *others)) if function in _PRECEDENCE:
                own = _PRECEDENCE[function]
                terms = [f" {function} {self.formula(other, own + (function in '-/'))}" for other in others]
                text = self.formula(first, own) + "".join(
                    term.replace(" + -", " - ", 1) if term.startswith(" + -") else term for term in terms
                )
                return f"({text})" if own < least else text
            case Call("power", (base, exponent)):
                return f"{self.formula(base, 3)}^{self.formula(exponent, 3)}"
            case Call(function, arguments) if not node.is_condition:
                return f"{_NAMES.get(function, function)}({', '.join(map(self.formula, arguments))})"
        return self.condition(node)

    def _alternatives(self, condition: Expression, value: float) -> list[str]:
        if found := self.set_of(condition):
            return found[0].alternatives(found[1], value)
        match condition:
            case Call("or", arguments):
                texts = [(self.condition(one), len(self.parts(one)) > 1) for one in arguments]
                return [f"({text})" if has_parts else text for text, has_parts in texts]
            case Call("not", (inner,)):
                return [f"not ({self.condition(inner)})"]
            case Call("missing", (inner,)):
                return [f"{self.formula(inner, 3)} is missing"]
            case Call(function, (left, right)):
                return [f"{self.formula(left)} {function.replace('==', '=')} {self.formula(right)}"]
            case Step():
                return [printable(self.name(condition))]
        return self._alternatives(condition.simplified(), value)
