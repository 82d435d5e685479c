"""The space: where it comes from, and how its points become tables and back."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd

from copista._base.arrays import Array, Points
from copista._base.documents import check_version, read_toml
from copista._base.errors import InputError, suggestion
from copista._base.settings import Faults, converter
from copista._registry.plugins import first_answer
from copista._space import document
from copista._space.constraints import holds
from copista._space.derived import Expression, as_pairs, expression_of
from copista._space.frames import as_frame
from copista._space.geometry import Geometry
from copista._space.numbers import Real


@attrs.frozen(repr=False)
class Space(Geometry):
    """The columns that an original takes, and roughly how their values are spread."""

    constraints: tuple[str, ...] = ()
    """Rules between columns, which every row that is sent to the original keeps."""
    _derived: tuple[tuple[str, str], ...] = attrs.field(default=(), converter=as_pairs, kw_only=True)

    def __attrs_post_init__(self) -> None:
        faults = Faults()
        for position, rule in enumerate(self.constraints):
            with faults.under(f"constraints[{position}]"):
                holds(rule, self.columns, np.empty((0, len(self.columns))))
        derived = self.derived
        for name in derived:
            with faults.under(f"derived.{name}"):
                expression_of(name, derived, self.columns)
        faults.raise_any()

    @classmethod
    def from_dict(
        cls,
        columns: Mapping[str, Mapping[str, Any]],
        constraints: Sequence[str] = (),
        derived: Mapping[str, str] | None = None,
    ) -> Self:
        """Make a space from a description of each column.

        Args:
            columns: Such as `{"age": {"type": "integer", "min": 18, "max": 90}}`, in the original's order.
            constraints: Rules that every row sent to the original keeps, such as `["debt <= value"]`.
            derived: Columns that the copy computes for itself, such as `{"ltv": "loan / value"}`.
        """
        space = cls(document.parse_columns(columns), derived={} if derived is None else derived)
        return space.constrained(constraints)

    @property
    def derived(self) -> Mapping[str, str]:
        """The expression of each derived column, by name. The original never sees these columns."""
        return dict(self._derived)

    def _derived_expressions(self) -> dict[str, Expression]:
        """Each derived column as nested tuples over the cells of a point."""
        derived = self.derived
        return {name: expression_of(name, derived, self.columns) for name in derived}

    def constrained(self, constraints: Sequence[str]) -> Self:
        """The space with these further rules, such as `["debt <= value"]`. They are parsed, and never run as code."""
        faults = Faults()
        with faults.under("constraints"):
            rules = converter.structure(constraints, tuple[str, ...])
        faults.raise_any()
        return attrs.evolve(self, constraints=self.constraints + rules)

    def allows(self, points: Points) -> Array:
        """Which points keep every constraint."""
        allowed = np.ones(len(points), dtype=bool)
        for rule in self.constraints:
            allowed &= holds(rule, self.columns, points)
        return allowed

    def _listing(self) -> Points:
        points = super()._listing()
        return points[self.allows(points)] if self.constraints else points

    @classmethod
    def from_table(cls, table: Any, *, keep: Collection[str] = ()) -> Self:
        """Make a space from the quantiles and level frequencies of a table's columns. No row is kept.

        The table may be a frame of pandas, polars, pyarrow or another library, a structured array, or mappings. The
        original will get pandas frames with the table's column labels, dtypes and order of levels.

        No value of a column of identifiers, such as names or account numbers, is kept, unless `keep` names the column.
        """
        return cls.from_dict(first_answer("copista_describe_table", frame=as_frame(table), keep=keep))

    @classmethod
    def read(cls, path: str | PathLike[str]) -> Self:
        """Read a space from a TOML file, such as `copista space` prints."""
        try:
            stored = read_toml(Path(path))
        except InputError as error:
            hint = "To make a space file from a table or a data dictionary, see: copista space --help"
            raise InputError(f"{str(error).rstrip('.')}. {hint}") from error
        return cls._from_document(stored)

    @classmethod
    def _from_document(cls, stored: Mapping[str, Any]) -> Self:
        check_version(stored.get("version", 1), document.VERSION, "space")
        faults = Faults()
        for key in stored:
            if key not in ("version", "constraints", "columns", "derived"):
                faults.add(f"{key}: a space file has no such key; a column is a [columns.NAME] table")
        with faults.under():
            space = cls.from_dict(stored.get("columns", {}), stored.get("constraints", ()), stored.get("derived"))
        faults.raise_any()
        return space

    def _to_document(self) -> dict[str, Any]:
        constraints = {"constraints": list(self.constraints)} if self.constraints else {}
        derived = {"derived": dict(self._derived)} if self._derived else {}
        return {"version": document.VERSION, **constraints, "columns": self.to_dict(), **derived}

    def _difference_from(self, stored: Mapping[str, Any]) -> str | None:
        """The first way in which a stored space would give its points another meaning, or None if there is none.

        Derived columns do not count, nor do the keys that say only how a value is handed to the original.
        """
        return document.first_difference(self._to_document(), Space._from_document(stored)._to_document())

    def to_dict(self) -> dict[str, dict[str, Any]]:
        """The columns, as `from_dict` takes them. Constraints and derived columns are not included."""
        return {column.name: column._description() for column in self.columns}

    def to_toml(self) -> str:
        """The text of a file that `read` takes."""
        return document.write_toml(self._to_document())

    @property
    def names(self) -> list[str]:
        """The names of the columns, in order. Derived columns are not among them."""
        return [column.name for column in self.columns]

    def decode(self, points: Points) -> pd.DataFrame:
        """The points as the original receives them: with its column labels, dtypes and levels."""
        cells, formats = {}, {}
        for position, column in enumerate(self.columns):
            label = column.name if column.pandas_label is None else column.pandas_label
            cells[label] = column._for_original(points[:, position])
            if isinstance(column, Real) and column.format:
                formats[label] = column.format
        frame = pd.DataFrame(cells, copy=False)
        if formats:
            frame.attrs["number_formats"] = formats
        return frame

    def encode(self, table: Any) -> Points:
        """A table's rows as points. Columns are found by name, and only a bare matrix is read by position.

        A number outside its range is kept as it is, and an unknown level becomes NaN.
        """
        return self._encode_columns(self._columns_of(table))

    def _encode_columns(self, cells: Sequence["pd.Series[Any]"]) -> Points:
        points = np.empty((len(cells[0]), len(cells)))
        faults = Faults()
        for position, column in enumerate(self.columns):
            try:
                points[:, position] = column._encode(cells[position])
            except InputError as error:
                faults.add(*error.faults)
        faults.raise_any()
        return points

    def _columns_of(self, table: Any) -> list["pd.Series[Any]"]:
        """The table's column for each of the space's."""
        return [cells for _, cells in self._matched(table).items()]

    def _matched(self, table: Any) -> pd.DataFrame:
        """The space's columns of a table, found by name. Only a bare matrix is read by position."""
        names = self.names
        frame = as_frame(table, names)
        labels = frame.columns.tolist()
        if labels == names:
            return frame
        found = [str(label) for label in labels]
        counts = Counter(found)
        if absent := [name for name in names if name not in counts]:
            spare = set(found) - set(names)
            raise InputError.of([f'the table has no column "{name}".{suggestion(name, spare)}' for name in absent])
        if repeated := [name for name in names if counts[name] > 1]:
            raise InputError(f'the table has two columns named "{repeated[0]}". Remove or rename one.')
        positions = {name: position for position, name in enumerate(found)}
        return frame.take([positions[name] for name in names], axis=1).set_axis(names, axis=1)

    def __repr__(self) -> str:
        return f"Space({', '.join(f'{column.name}: {column.type}' for column in self.columns)})"
