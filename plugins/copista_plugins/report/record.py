"""What the report reads from the folder of a finished run."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd

import copista
from copista import InputError
from copista.features import RecordedAnswers, RunFolder
from copista.plugin import Array, Points, Regressor
from copista.programs import ProgrammedOutputs
from copista_plugins.compare.outputs import fields_of, leading_labels
from copista_plugins.compare.score_rule import ScoreRule
from copista_plugins.compare.words import band_names
from copista_plugins.shadow.rounds import Rounds

_RESULT_VERSION = 1


@attrs.frozen(kw_only=True, eq=False, slots=False)
class FinishedRun:
    """A run's result, its copy, and the answers that it paid for."""

    folder: Path
    result: dict[str, Any]
    """The contents of result.json. That of the first release lacks the keys for scores, rechecks and warnings."""
    model: copista.Model
    journal: RunFolder

    @classmethod
    def read(cls, folder: Path) -> Self:
        """It raises `InputError` if the folder has no result that holds for its copy."""
        result = _read_result(folder / "result.json")
        if Rounds(folder).is_half_replaced:
            raise InputError(f"a shadow round in {folder} was cut short. Run its command again to finish it.")
        model = copista.load(folder / "model.copista")
        if model.provenance.get("changes"):
            raise InputError(
                f"{folder / 'model.copista'} has been changed since its run, whose figures no longer hold for it. "
                "Measure it with copista compare."
            )
        return cls(folder=folder, result=result, model=model, journal=RunFolder(folder))

    @property
    def space(self) -> copista.Space:
        """The original's columns, which may be more than the copy reads."""
        return self.journal.space

    @property
    def seed(self) -> int:
        """The run's seed, which also fixes the report's random choices."""
        return int(self.result["settings"]["seed"])

    @cached_property
    def rule(self) -> ScoreRule | None:
        """How scores become labels. A plain number is cut into bands, so that the report can show where it moves."""
        if self.model.labels or self.model.outputs:
            return ScoreRule.of_copy(self.model)
        edges = self.model.score_fidelity.bands if self.model.score_fidelity else ()
        return ScoreRule(edges, tuple(band_names(edges)))

    @property
    def labels(self) -> Array:
        """The copy's labels in sorted order, or the bands of a plain number. Of several outputs, the leading one."""
        if self.model.outputs:
            leading = next((output.labels for output in self.model.program.outputs if output.type == "label"), ())
            return np.array(
                sorted({*leading, *self.predict(self.answered[0]), *self.answered[1].label}, key=str), object
            )
        return self.model.classes_ if self.model.labels or not self.rule else np.array(self.rule.labels, dtype=object)

    def predict(self, points: Points) -> Array:
        """The copy's labels for points of the original's space."""
        if not len(points):
            return np.empty(0, dtype=object)
        fitted = self.model.copy
        own = points[:, [self.space.names.index(name) for name in self.model.space.names]]
        if isinstance(fitted, ProgrammedOutputs):
            return leading_labels(fields_of(pd.DataFrame(fitted.answers(own)), self.model.outputs), self.model.outputs)
        if isinstance(fitted, Regressor) and self.rule:
            return self.rule.labels_for(fitted.original_scores(own))
        return np.array(self.model.labels, dtype=object)[fitted.predict(own)]

    @cached_property
    def synthetic_judging(self) -> RecordedAnswers | None:
        """The synthetic points that judged the copy. A copy made from a log alone has none."""
        synthetic, real = self._figures()
        if not synthetic or not synthetic["size"] or synthetic == real:
            return None
        found = self.journal.synthetic_judging()
        return found and attrs.evolve(found, measured_on=synthetic["measured_on"])

    @cached_property
    def real_judging(self) -> RecordedAnswers | None:
        """The real rows that judged the copy, if the folder holds them. It does not hold the rows of a log."""
        real, found = self._figures()[1], self.journal.real_judging()
        # A folder of the first release does not say which rows those were, and may hold those of an earlier run.
        if real and found and len(found.points) == real["size"]:
            return attrs.evolve(found, measured_on=real["measured_on"])
        return None

    @cached_property
    def answered(self) -> tuple[Points, pd.DataFrame]:
        """The points that the original answered, and the `label`, `purpose` and `real` of each."""
        width, names = len(self.space.columns), ["label", "purpose", "real"]
        if not self.result["queries"]:
            return np.empty((0, width)), pd.DataFrame(columns=names).astype({"real": bool})
        # By position, as a name that the space has too is given an underscore.
        table = self.journal.answers()
        table = table[table.iloc[:, width:-2].notna().any(axis=1)]
        answers = table.iloc[:, [width, -2, -1]].set_axis(names, axis=1)
        if outputs := self.model.outputs:
            given = table.iloc[:, width:-2].set_axis(list(outputs), axis=1)
            answers = answers.assign(label=leading_labels(fields_of(given, outputs), outputs))
        elif not self.model.labels and self.rule:
            answers = answers.assign(label=self.rule.labels_for(table.iloc[:, width + 1 : -2].to_numpy()))
        return self.space.encode(table.iloc[:, :width]), answers

    def typical(self, size: int, rng: np.random.Generator) -> tuple[Points, str]:
        """Up to `size` synthetic points that stand in for traffic, and what they are."""
        points, answers = self.answered
        drawn = (~answers.real & (answers.purpose != "training")).to_numpy()
        if (self._figures()[0] or {}).get("exact"):
            what = "of the possible rows"
        elif drawn.any():
            points, what = points[drawn], "synthetic points drawn from the run's reference"
        else:
            points = self.space.draw(size, rng)
            return points[self.space.allows(points)], "synthetic points with independent columns"
        return points[rng.permutation(len(points))[:size]], what

    def _figures(self) -> tuple[dict[str, Any] | None, dict[str, Any] | None]:
        """The main figure on synthetic points, and on real rows."""
        key = "fidelity" if self.model.labels or self.model.outputs else "score_fidelity"
        return self.result[key], self.result[f"real_{key}"]


def _read_result(path: Path) -> dict[str, Any]:
    try:
        result: dict[str, Any] = json.loads(path.read_bytes())
        version, _ = result["version"], result["queries"]
    except OSError as error:
        raise InputError(
            f"cannot read {path}: {error.strerror}. A report is made from the folder of a finished run."
        ) from error
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(f"{path} is not a run's result, or it is damaged") from error
    if version != _RESULT_VERSION:
        raise InputError(f"{path} has version {version!r}, and needs a later copista")
    return result
