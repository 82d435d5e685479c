"""The interface of an exporter."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs

from copista._base.arrays import Array
from copista._base.errors import CopistaError
from copista._forms.thresholds import raw_thresholds

if TYPE_CHECKING:
    from copista._model.model import Model


@attrs.frozen
class Export:
    """What an exporter is asked to write."""

    model: "Model"
    path: Path
    """A scratch file. It takes the user's path only when it is whole and has passed its check."""

    def raw_thresholds(self) -> Array:
        """For each node of a `Trees` form, the greatest float64 in its column's own units that goes left.

        With these, a format that has no float32 takes the same branches. A leaf has NaN, as has a split on any block
        but `Scaled`.
        """
        return raw_thresholds(self.model.fitted)


@attrs.frozen
class Trial:
    """A written file, and rows to run it on."""

    model: "Model"
    path: Path
    columns: Mapping[str, Sequence[Any]]
    """Each column's cells: floats, levels (some of them unlisted) or datetimes, with None for missing."""


@attrs.frozen
class TrialResult:
    runtime: str
    """What ran the file, such as "SQLite 3.45.1"."""
    labels: Sequence[Any]


class NoRuntimeError(CopistaError):
    """What would run the file is not at hand. The message says how to get it."""


class Exporter(ABC):
    """Writes a copy in a format that runs without copista. Its record claims its suffix, such as ".sql"."""

    @property
    @abstractmethod
    def forms(self) -> Collection[str]:
        """The kinds of form that the format can hold."""

    @abstractmethod
    def write(self, export: Export) -> None:
        """Called once, for a copy of one of `forms`. Raise `InputError` if the format cannot hold it after all."""

    def run(self, trial: Trial) -> TrialResult:
        """Called after `write`, to label rows with the file in its real runtime. copista compares the labels."""
        raise NoRuntimeError("its exporter has no way to run it")
