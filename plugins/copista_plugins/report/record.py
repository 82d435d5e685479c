"""What a run's folder holds."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd

import copista
from copista.plugin import Array, Points

_RESULT_VERSION = 1


@attrs.frozen(kw_only=True, eq=False, slots=False)
class Record:
    folder: Path
    result: dict[str, Any]
    model: copista.Model
    space: copista.Space
    """The original's columns, which may be more than the copy's."""
    rows: pd.DataFrame
    """Those that the original answered. A copy made from a log alone has none."""
    answers: pd.DataFrame
    """The `label`, `purpose` and `real` of each."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            result = json.loads((folder / "result.json").read_bytes())
            version, queries = result["version"], result["queries"]
        except OSError as error:
            raise copista.InputError(
                f"cannot read {folder / 'result.json'}: {error.strerror}. "
                "A report is made from the folder of a finished run."
            ) from error
        except (ValueError, LookupError, TypeError) as error:
            raise copista.InputError(f"{folder / 'result.json'} is not a run's result, or it is damaged") from error
        if version != _RESULT_VERSION:
            raise copista.InputError(f"{folder / 'result.json'} has version {version!r}, and needs a later copista")

        space = copista.Space.read(folder / "journal-space.toml")
        rows, answers = (
            space.decode(np.empty((0, len(space.columns)))),
            pd.DataFrame(columns=["label", "purpose", "real"]),
        )
        if queries:
            table = copista.read_answers(folder)
            # By position, as a name that the space has too is given an underscore.
            answers = table.iloc[:, [len(space.columns), -2, -1]].set_axis(answers.columns, axis=1)
            answered = answers.label.notna()
            rows, answers = table.loc[answered, space.names], answers[answered]
        model = copista.load(folder / "model.copista")
        if model.provenance.get("changes"):
            raise copista.InputError(
                f"{folder / 'model.copista'} has been changed since its run, whose figures no longer hold for it. "
                "Measure it with copista compare."
            )
        answers = answers.astype({"real": bool})
        return cls(folder=folder, result=result, model=model, space=space, rows=rows, answers=answers)

    @property
    def has_judging_points(self) -> bool:
        """Whether the folder holds synthetic answers that judged the copy."""
        return bool(self.result["fidelity"]["size"] and self.result["fidelity"] != self.result["real_fidelity"])

    @property
    def judging_rows(self) -> "pd.Series[bool] | None":
        """Which of `rows` are the real ones that judged the copy, if the folder holds those."""
        real, judged = self.result["real_fidelity"], self.answers.real & (self.answers.purpose == "judging")
        # With more of them than judged this copy, some judged an earlier one, and may since have been learned from.
        return judged if real and 0 < judged.sum() <= real["size"] else None

    @cached_property
    def _kept(self) -> list[int]:
        return [self.space.names.index(name) for name in self.model.space.names]

    def predict(self, points: Points) -> Array:
        """The copy's labels for points of the original's space."""
        return np.array(self.model.labels, dtype=object)[self.model.fitted.predict(points[:, self._kept])]

    def typical(self, size: int, rng: np.random.Generator) -> tuple[Points, str]:
        """Up to `size` synthetic points that stand in for traffic, and what they are."""
        drawn = ~self.answers.real & (self.answers.purpose != "training")
        if self.result["fidelity"]["exact"]:
            rows, what = self.rows, "of the possible rows"
        elif drawn.any():
            rows, what = self.rows[drawn], "synthetic points drawn from the run's reference"
        else:
            points = self.space.draw(size, rng)
            return points[self.space.allows(points)], "synthetic points with independent columns"
        return self.space.encode(rows.iloc[rng.permutation(len(rows))[:size]]), what
