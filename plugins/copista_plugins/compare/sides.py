"""The two sides of a comparison. Each is an original, a copy, a log, or a run's folder."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeAlias

import attrs

from copista import InputError, Model, Result, Space, load
from copista.features import RecordedAnswers, RunFolder
from copista.plugin import Array, Oracle
from copista_plugins.compare.score_rule import ScoreRule


@attrs.frozen(eq=False)
class OriginalSide:
    """A model that must be queried."""

    name: str
    oracle: Oracle


@attrs.frozen(eq=False)
class CopySide:
    """A copy, which answers for free."""

    name: str
    model: Model

    @classmethod
    def of(cls, given: Any) -> Self | None:
        """From a model, a result or the path of a saved copy. None for anything else."""
        if isinstance(given, str | os.PathLike) and Path(given).suffix.lower() == ".copista":
            return cls(os.fspath(given), load(given))
        model = given.model if isinstance(given, Result) else given
        return cls("the copy", model) if isinstance(model, Model) else None


@attrs.frozen(eq=False)
class LogSide:
    """Answers that are known already, one for each row of the table."""

    name: str
    labels: Array | None
    scores: Array | None = None
    columns: tuple[Any, ...] = ()
    """The columns of the table that hold them, if any do."""


@attrs.frozen(eq=False, kw_only=True)
class FolderSide(LogSide):
    """What a run's original said then, for the synthetic points that judged its copy."""

    space: Space
    recorded: RecordedAnswers
    model: Model | None
    """None if the run has not finished."""
    rechecks: tuple[int, int]
    """How many rows got another answer when the run asked about them again, and how many it asked about."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        """From the folder's journal, and from its copy and its result if it has them."""
        run = RunFolder(folder)
        if not (recorded := run.synthetic_judging()):
            raise InputError(f"{folder} holds no answers that judged a copy")
        return cls(
            "the recorded original",
            None if recorded.labels[0] is None else recorded.labels,
            recorded.scores,
            space=run.space,
            recorded=recorded,
            model=load(folder) if (folder / "model.copista").is_file() else None,
            rechecks=rechecks_in(folder),
        )


Side: TypeAlias = OriginalSide | CopySide | LogSide


def model_of(side: Side) -> Model | None:
    """The copy that a side is or, for a folder, holds."""
    return side.model if isinstance(side, CopySide | FolderSide) else None


def outputs_of(sides: Sequence[Side]) -> dict[str, str]:
    """Those of the first copy that has several outputs, and otherwise none."""
    return next((model.outputs for model in map(model_of, sides) if model and model.outputs), {})


def copies_scores(side: Side) -> bool:
    """Whether the side is a copy that was made from scores, or the folder of one."""
    model = model_of(side)
    return model is not None and model.learned_from == "scores"


def rule_of(side: Side) -> ScoreRule | None:
    """The side's rule for scores, if that is known without a query."""
    model = model_of(side)
    return ScoreRule.of_copy(model) if model else None


def rechecks_in(folder: Path) -> tuple[int, int]:
    """How many rows got another answer when the run asked about them again, and how many it asked about."""
    with suppress(OSError, ValueError, KeyError):  # an unfinished run has no result, and an old result no rechecks
        rechecks = json.loads((folder / "result.json").read_bytes())["rechecks"]
        return rechecks["differing"], rechecks["asked"]
    return 0, 0
