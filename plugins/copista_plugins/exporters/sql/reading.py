"""The values that a query reads from a row, and its features as expressions."""

import numpy as np

from copista import Model
from copista.plugin import Array
from copista_plugins.exporters.features import FIRST_KEY, MISSING, OTHER, Number, Table, steps
from copista_plugins.exporters.sql.dialects import Dialect, identifier
from copista_plugins.exporters.values import Input, unused


class Reading:
    """Collects the innermost SELECT, in which each value is worked out once however often it is used."""

    def __init__(self, model: Model, dialect: Dialect) -> None:
        self.dialect, self.steps = dialect, steps(model)
        self.features = [
            (step, at) for step in self.steps for at in range(1 if isinstance(step, Number) else step.rows.shape[1])
        ]
        """For each feature, its step and its position there."""
        self.selected: dict[str, str] = {}
        """The name of each expression."""
        self._taken = {name.lower() for name in model.space.names}

    def column(self, source: Input) -> str:
        """The name under which the rest of the query has a column's value."""
        return self.selected.setdefault(self.dialect.read(source), identifier(source.name))

    def named(self, expression: str) -> str:
        return self.selected.setdefault(expression, unused(f"copista_{len(self.selected)}", self._taken))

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

    def among(self, step: Table, wanted: Array) -> str:
        """A condition that is true for the `wanted` rows of the table, and false or NULL for the rest."""
        value, keys = self.column(step.source), step.source.typed(step.keys)
        listed = ", ".join(self.dialect.literal(keys[at]) for at in np.flatnonzero(wanted[FIRST_KEY:] != wanted[OTHER]))
        if not listed:
            present = f"{value} IS NOT NULL" if wanted[OTHER] else "FALSE"
        else:
            present = f"{value} {'NOT IN' if wanted[OTHER] else 'IN'} ({listed})"
        if not wanted[MISSING]:
            return present
        return f"{value} IS NULL" if present == "FALSE" else f"({present} OR {value} IS NULL)"
