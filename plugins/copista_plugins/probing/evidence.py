"""What a recovered form has been tested on, as the summary and `copista cases` give it."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from copista import Space
from copista.features import percent
from copista.plugin import Array, Column, Leveled, Ordered, Points
from copista_plugins.probing.cells import differ

LEAST_TO_PASS = 200  # fresh tests
_DOUBT = 0.05


@attrs.frozen(eq=False)
class Case:
    """Synthetic rows that bear out one part of a form, with the original's answers.

    For a condition they are a pair that differs in one column, and the first meets it. A table's cell needs one.
    """

    condition: str
    points: Points
    answers: Array

    def to_dict(self, space: Space, labels: Sequence[Any]) -> dict[str, Any]:
        """As values that JSON can hold. `labels` are those of the class codes."""
        rows = [
            {column.name: _plain(column, value) for column, value in zip(space.columns, point, strict=True)}
            for point in self.points
        ]
        differing = differ(self.points[0], self.points[-1])
        if self.answers.ndim == 1:
            answers = [labels[code] for code in self.answers]
        else:
            answers = (self.answers[:, 0] if self.answers.shape[1] == 1 else self.answers).tolist()
        column = space.names[int(differing.argmax())] if differing.any() else None
        return {"condition": self.condition, "column": column, "rows": rows, "labels": answers}


@attrs.define
class Outcome:
    """How one form has done in its tests."""

    fresh: int = 0
    """Draws from the reference that it got right."""
    targeted: int = 0
    """Points chosen to show it wrong, that it got right."""
    mistakes: list[tuple[Array, Any]] = attrs.field(factory=list)
    """The points that it got wrong, with the original's answers."""
    cases: list[Case] = attrs.field(factory=list)
    unpaired: list[str] = attrs.field(factory=list)
    """The parts for which no case was found."""
    attempt: int = 1
    """How many forms of this search, with this one, have had the chance to pass."""

    @property
    def is_passed(self) -> bool:
        """Whether there were enough tests, and no mistake."""
        return self.fresh >= LEAST_TO_PASS and not self.mistakes

    @property
    def hidden_share(self) -> float:
        """A mistake on a larger share of draws would have shown in the fresh tests, in 19 searches of 20.

        A search tests one form after another until one passes. So attempt k may use only 1 / (k (k + 1)) of the
        doubt, which adds up to the whole over any number of attempts.
        """
        doubt = _DOUBT / (self.attempt * (self.attempt + 1))
        return float(1 - doubt ** (1 / self.fresh)) if self.fresh else 1.0

    def details(self, form: str, space: Space, labels: Sequence[Any]) -> dict[str, Any]:
        """The `details` of a copy of this form, such as a "rule list": its family, its notes and its evidence."""
        evidence = {
            "form": form,
            "confirmed": self.is_passed,
            "fresh_tests": self.fresh,
            "targeted_tests": self.targeted,
            "hidden_share": self.hidden_share,
            "pairs": [case.to_dict(space, labels) for case in self.cases],
            "unpaired": self.unpaired,
        }
        return {"family": form, "notes": self._notes(form), "evidence": evidence}

    def reason(self, form: str) -> str:
        """The reason for stopping with this form."""
        return f"a {form} passed its tests" if self.is_passed else "budget"

    def _notes(self, form: str) -> list[str]:
        if not self.is_passed:
            return [
                f"The budget ended before this {form} had passed its tests, so take it as an approximation.",
                "Some of its parts may be wrong, and the original may have others. A larger budget would tell.",
            ]
        return [
            f"Since its last correction, it has agreed with the original on {self.fresh:,} fresh draws and on "
            f"{self.targeted:,} rows chosen to show it wrong.",
            f"That is evidence, not proof: a rule that decides under {percent(self.hidden_share)} of such draws could "
            "still be hidden.",
        ]


def _plain(column: Column, value: float) -> Any:
    if np.isnan(value):
        return None
    if isinstance(column, Leveled):
        return column.values[int(value)]
    assert isinstance(column, Ordered)
    if column.type == "date":
        return str(np.datetime_as_string(np.datetime64(int(value), "s"), "D" if column.line.step > 1 else "s"))
    return int(value) if column.line.step else float(value)
