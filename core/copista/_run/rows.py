"""The user's real rows: which can be used, and which are held out to judge."""

import warnings
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd

from copista._base.arrays import Array, Points
from copista._base.errors import CopistaWarning, InputError, OracleError
from copista._contracts.classes import checked_labels
from copista._run.index import fingerprints
from copista._space.levels import Leveled
from copista._space.numbers import Integer
from copista._space.space import Space

LEAST_TO_JUDGE = 100
_MOST_HELD_OUT = 5_000


@attrs.frozen(eq=False)
class Evidence:
    """What is known about real traffic before the first query."""

    space: Space
    rows: Points
    """Real rows, perhaps none. Those that will judge the copy are not among them."""
    rng: np.random.Generator


@attrs.frozen(eq=False)
class Rows:
    points: Points
    labels: Array | None = None

    @classmethod
    def of(cls, space: Space, table: Any, labels: Any = None) -> Self:
        """A table, with its labels or the name of the column that has them. Rows that cannot be sent are left out."""
        if table is None:
            return cls(np.empty((0, len(space.columns))))
        points = space.encode(table)
        if isinstance(labels, str):
            if labels not in table:
                raise InputError(f'the table has no column "{labels}" to take labels from')
            labels = table[labels]
        try:
            labels = None if labels is None else checked_labels(labels, len(points), "the list of labels")
        except OracleError as error:
            raise InputError(str(error)) from None
        if labels is not None:
            _warn_of_lookalikes(labels)
        foreign = _foreign_cells(space, table, points)
        usable = ~foreign.any(axis=1)
        columns = ", ".join(f'"{name}"' for name in np.array(space.names)[foreign.any(axis=0)])
        cause = f"an unlisted level, a missing value or a fraction that the space does not allow, in {columns}"
        if not usable.any():
            raise InputError(f"every row has {cause}" if len(points) else ": the table has no rows")
        if not usable.all():
            message = f"{np.sum(~usable):,} of {len(points):,} real rows were left out: they have {cause}."
            warnings.warn(message, CopistaWarning, stacklevel=2)
        allowed = space.allows(points)
        if not (usable & allowed).any():
            raise InputError("every row breaks a constraint of the space")
        if breaking := np.sum(usable & ~allowed):
            message = f"{breaking:,} of {len(points):,} real rows were left out: they break a constraint of the space."
            warnings.warn(message, CopistaWarning, stacklevel=2)
        return cls(points, labels)[usable & allowed]

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, which: Any) -> Self:
        return type(self)(self.points[which], None if self.labels is None else self.labels[which])

    def warn_if_among(self, learned: Self) -> None:
        """Rows of few columns repeat by chance, about as often between two tables as within one."""
        if not (len(self) and len(learned)):
            return
        prints = pd.Index(fingerprints(learned.points))
        shared = np.isin(fingerprints(self.points), prints).sum()
        by_chance = prints.duplicated(keep=False).mean() * len(self)
        if shared > by_chance + 4 * np.sqrt(by_chance + 1):
            message = f"{shared:,} of {len(self):,} test_rows are also among the rows, which the copy learns from."
            warnings.warn(f"{message} The error on them will flatter it: keep the two apart.", CopistaWarning, 4)

    def split(self, affordable: int, rng: np.random.Generator) -> tuple[Self, Self]:
        """Shuffled, as rows to learn from and rows to judge on. Judging an unlabelled row costs a query."""
        held = min(len(self) // 4, _MOST_HELD_OUT if self.labels is not None else min(affordable, _MOST_HELD_OUT))
        held = held if held >= LEAST_TO_JUDGE // 4 else 0
        order = rng.permutation(len(self))
        return self[order[held:]], self[order[:held]]


def _warn_of_lookalikes(labels: Array) -> None:
    first: dict[str, str] = {}
    for label in (str(label) for label in pd.unique(labels) if isinstance(label, str)):
        if (other := first.setdefault(label.strip().casefold(), label)) != label:
            message = f"the labels {other!r} and {label!r} differ only in case or spaces, and count as two classes."
            warnings.warn(f"{message} If they are one, spell them alike.", CopistaWarning, stacklevel=3)
            return


def _foreign_cells(space: Space, table: Any, points: Points) -> Array:
    """Cells that the original would not receive as they were written."""
    given = space._matched(table).notna().to_numpy()
    foreign: Array = np.isnan(points) & np.array([not column.missing for column in space.columns])
    for position, column in enumerate(space.columns):
        if isinstance(column, Leveled) and column.missing < 1:
            foreign[:, position] |= np.isnan(points[:, position]) & given[:, position]
        elif isinstance(column, Integer) and column.dtype == "int":
            foreign[:, position] |= points[:, position] % 1 > 0
    return foreign
