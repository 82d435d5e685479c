"""The values that a query reads from a row, and its features as expressions."""

import attrs

from copista import Model
from copista.plugin import Array
from copista_plugins.exporters.arithmetic import Arithmetic
from copista_plugins.exporters.features import FIRST_KEY, MISSING, OTHER, Number, Table, by_feature, steps
from copista_plugins.exporters.sql.dialects import ROW, Dialect, identifier
from copista_plugins.exporters.values import Input, unused

_LONGEST_NAME = 55  # bytes: PostgreSQL reads 63, and a number may be added


class Reading:
    """Collects the values that the query needs, so that each is worked out once however often it is used."""

    def __init__(self, model: Model, dialect: Dialect) -> None:
        self.dialect, self.steps = dialect, steps(model)
        self.features = by_feature(self.steps)
        self.selected: dict[str, str] = {}
        """The name of each expression that reads the table's row."""
        self.derived: dict[str, str] = {}
        """The name of each derived column's expression, which reads those names."""
        self._taken = {ROW, *(name.lower() for name in model.space.names)}
        self._on_row = Arithmetic(
            column=dialect.read,
            number=dialect.number,
            operation=_operation,
            finite=dialect.finite.format,
        )
        self._on_names = attrs.evolve(self._on_row, column=self.column)
        self._names: dict[Input, str] = {}

    def from_row(self, source: Input) -> str:
        """The expression for a column's value, straight from the table's row."""
        return self._on_row.written(source)

    def column(self, source: Input) -> str:
        """The name under which the rest of the query has a column's value."""
        if source not in self._names:
            if source.expression is None:
                name = self.selected.setdefault(self.from_row(source), identifier(source.name))
            else:
                wanted = source.name if len(source.name.encode()) <= _LONGEST_NAME else "copista_derived"
                name = self.derived.setdefault(self._on_names.written(source), identifier(self._free(wanted)))
            self._names[source] = name
        return self._names[source]

    def feature(self, feature: int) -> str:
        """The name under which the rest of the query has a feature, in its column's own units."""
        step, _ = self.features[feature]
        if isinstance(step, Number) and step.block.keep_missing and not step.block.blank:
            return self.column(step.source)
        expression = self.feature_from_row(feature)
        if expression not in self.selected:
            self.selected[expression] = self._free(f"copista_{len(self.selected)}")
        return self.selected[expression]

    def feature_from_row(self, feature: int) -> str:
        """The expression for the same, straight from the table's row."""
        step, at = self.features[feature]
        if isinstance(step, Number):
            return self.in_own_units(step, self.from_row(step.source))
        return self.looked_up(step, self.from_row(step.source), step.rows[:, at])

    def in_own_units(self, step: Number, value: str) -> str:
        """`value`, with what the block turns into 0 replaced by the number that it also turns into 0."""
        block, number = step.block, self.dialect.number
        if block.blank:
            special = ", ".join(map(number, block.blank))
            value = f"CASE WHEN {value} IN ({special}) THEN {number(block.shift)} ELSE {value} END"
        return value if block.keep_missing else f"COALESCE({value}, {number(block.shift)})"

    def looked_up(self, step: Table, value: str, results: Array) -> str:
        """The one of `results`, which has a number for each row of the table, that `value` selects."""
        words = [self.dialect.number(result) for result in results.tolist()]
        keyed = zip(step.source.typed(step.keys), words[FIRST_KEY:], strict=True)
        whens = "".join(f" WHEN {self.dialect.literal(key)} THEN {word}" for key, word in keyed if word != words[OTHER])
        present = f"CASE {value}{whens} ELSE {words[OTHER]} END" if whens else words[OTHER]
        if words[MISSING] == words[OTHER]:
            return present
        return f"CASE WHEN {value} IS NULL THEN {words[MISSING]} ELSE {present} END"

    def _free(self, name: str) -> str:
        """A name that no other value has. Two of the databases ignore letter case in names."""
        lower = unused(name.lower(), self._taken)
        self._taken.add(lower)
        return name + lower[len(name.lower()) :]


def _operation(operator: str, left: str, right: str) -> str:
    return f"({left} / NULLIF({right}, 0))" if operator == "/" else f"({left} {operator} {right})"
