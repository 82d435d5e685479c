"""The error of each part of a copy: of each output, or of its rules and of what stands behind them."""

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from copista.features import percent, same_numbers
from copista.plugin import Array, Compared, Extension, Outcome, Score
from copista.programs import Evaluator, If, Programmed, ProgrammedOutputs, Step


@attrs.frozen
class Errors:
    """The share of rows on which each part differs from the original. `errors[name]` gives one."""

    title: str
    errors: dict[str, Score]

    def __getitem__(self, name: str) -> Score:
        return self.errors[name]

    def __str__(self) -> str:
        each = [
            f"{name}, {percent(one.value)} of {one.size:,} (at most {percent(one.upper or 0)})"
            for name, one in self.errors.items()
            if one.size
        ]
        return f"{self.title}, on {next(iter(self.errors.values())).measured_on}: {'; '.join(each)}."


class WithParts(Extension):
    """Adds `result.outputs` for a copy of several outputs, and `result.parts` for one that starts with rules."""

    def findings(self, outcome: Outcome) -> Mapping[str, Any]:
        copy, compared = outcome.evaluation.copy, outcome.evaluation.real or outcome.evaluation.synthetic
        found: dict[str, Errors | None] = {"outputs": None, "parts": None}
        if isinstance(copy, ProgrammedOutputs) and compared.fields is not None:
            differences = copy.differences(compared.points, list(compared.fields))
            found["outputs"] = Errors(
                "The error of each output", {name: _share(own, compared) for name, own in differences.items()}
            )
        elif isinstance(copy, Programmed) and copy.details.get("rules") and len(compared.points):
            value = copy.program.outputs[0].values[0]
            rules = value.value if isinstance(value, Step) else value
            assert isinstance(rules, If)
            is_ruled, differs = Evaluator(rules.conditions)(compared.points).any(axis=1), _differs(compared)
            errors = {
                "the rules": _share(differs[is_ruled], compared),
                "the rest": _share(differs[~is_ruled], compared),
            }
            found["parts"] = Errors("The error of each part", errors)
        return found


def _differs(compared: Compared) -> Array:
    if compared.original_scores is None or compared.copy_scores is None or len(compared.classes) > 1:
        return np.asarray(compared.original != compared.copy)
    return np.asarray(~same_numbers(compared.original_scores, compared.copy_scores).all(axis=1))


def _share(differs: Array, compared: Compared) -> Score:
    return Score.share(int(differs.sum()), len(differs), compared.measured_on, compared.exact)
