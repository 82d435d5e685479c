"""The interface of an exporter."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs

from copista._base.arrays import Array
from copista._base.errors import CopistaError
from copista._forms.expansion import Expansion
from copista._forms.thresholds import raw_thresholds
from copista._forms.undecided import deciding, guessing
from copista._program.program import Program
from copista._registry.plugins import name_of

if TYPE_CHECKING:
    from copista._model.model import Model


@attrs.frozen
class Export:
    """What an exporter is asked to write."""

    model: "Model"
    """The copy. An exporter that supports "programs" prints `program()`. Any other reads `model.fitted`."""
    path: Path
    """A scratch file. It takes the user's path only when it is whole and has passed its check."""
    guess: bool = False
    """Whether the file should answer for the rows that the space rules out, as `predict` does with this setting."""

    def program(self, lowered: Program | None = None) -> Program:
        """What the file must compute, if it reads a level as its position, and a level that is not listed as -1.

        Every value is missing for a row that gets no decision. Each member of a set is 1 or 0. Rules, trees and linear
        forms are written with scalar nodes, unless you give your own rewriting of `model.program` as `lowered`.
        """
        model = self.model
        lowered = lowered or Expansion.of_program(model.program)
        return guessing(lowered, model.space) if self.guess else deciding(lowered, model.space, model.program.columns)

    def raw_thresholds(self) -> Array:
        """The thresholds in their columns' own units: one for each node of `Trees`, or each condition of `Rules`.

        Each is the greatest float64 at which the float32 feature is at most its threshold. With these, a format that
        has no float32 takes the same branches as `predict`. A leaf has NaN, as has a test of any block but `Scaled`.
        """
        return raw_thresholds(self.model.fitted.encoder, self.model.fitted.form)


@attrs.frozen
class Trial:
    """A written file, and rows to run it on."""

    model: "Model"
    path: Path
    columns: Mapping[str, Sequence[Any]]
    """Each column's cells: floats, levels (some of them unlisted) or datetimes, with None for missing."""


@attrs.frozen
class TrialResult:
    """What a file gave for the rows of a trial."""

    runtime: str
    """What ran the file, such as "SQLite 3.45.1"."""
    labels: Sequence[Any]
    """What stands for `predict` in the file: for each row a label, a number, or a mapping with several outputs.

    No answer is None or NaN. A set is a list, or its members joined by ";".
    """
    scores: Sequence[Any] | None = None
    """What stands for `predict_scores`, for a copy made from scores. A copy of a plain number may leave it out."""


class NoRuntimeError(CopistaError):
    """What would run the file is not at hand. The message says how to get it."""


class Exporter(ABC):
    """Writes a copy in a format that runs without copista. Its record claims its suffix, such as ".sql"."""

    @property
    @abstractmethod
    def forms(self) -> Collection[str]:
        """The kinds of form that it writes. With "trees" but not "rules", it is given a rule list as trees."""

    @property
    def supports(self) -> Collection[str]:
        """What else it can write. It is never given a copy that needs something not listed here.

        - "programs": any copy whose opaque forms are among `forms`. That includes the two below, and several outputs.
        - "original scores": a `FittedRegressor`, whose form's outputs pass through its `link` and its `cutoffs`.
        - "derived columns": an encoder whose blocks read its `derived` columns.
        """
        return ()

    @abstractmethod
    def write(self, export: Export) -> None:
        """Called once, for a copy of one of `forms`. Raise `InputError` if the format cannot hold it after all."""

    def run(self, trial: Trial) -> TrialResult:
        """Called after `write`, to run the file in its real runtime. copista compares the result with the copy's."""
        raise NoRuntimeError("its exporter has no way to run it")


def exportable_forms(exporter: Exporter) -> tuple[str, ...]:
    """The kinds of form that can be exported with it, if need be by turning a rule list into trees."""
    forms = tuple(exporter.forms)
    return (*forms, "rules") if "trees" in forms and "rules" not in forms else forms


def unsupported(exporter: Exporter, *, original_scores: bool, derived_columns: bool) -> Iterator[str]:
    """A fault for each thing that the copy needs and the exporter cannot write."""
    if "programs" in exporter.supports:
        return
    subject = f'the exporter "{name_of(exporter)}"'
    if original_scores and "original scores" not in exporter.supports:
        yield f'{subject} cannot hold a copy made from scores. Use another format, or learn_from="labels".'
    if derived_columns and "derived columns" not in exporter.supports:
        yield f"{subject} cannot compute derived columns. Use another format, or a copy that has none."
