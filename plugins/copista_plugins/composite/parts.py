"""The copy of one part of a system, as expressions that can go into the program of the whole."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from copista import CopistaError
from copista.forms import Linear
from copista.plugin import Copy, Regressor, Run
from copista.programs import (
    ByBand,
    ByLevel,
    Call,
    Expansion,
    Expression,
    If,
    Number,
    Output,
    Part,
    Plain,
    Program,
    Step,
    call,
)
from copista_plugins.tabulating import as_cards

_NEVER = -1e30  # the score of a class that a part never gives


@attrs.frozen(eq=False)
class CopiedPart:
    """A finished copy, with the labels of its own class codes."""

    copy: Plain
    labels: tuple[Any, ...]
    run: Run

    @classmethod
    def of(cls, copy: Copy, run: Run, labels: tuple[Any, ...] | None = None) -> "CopiedPart":
        if not isinstance(finished := copy.finished(), Plain):
            raise CopistaError("a copy that has no plain form cannot be a part of another")
        return cls(finished, run.labels if labels is None else labels, run)

    @property
    def details(self) -> Mapping[str, Any]:
        return self.copy.details

    @property
    def family(self) -> str:
        return str(self.details.get("family", "model"))

    @property
    def is_confirmed(self) -> bool:
        """Whether it is a recovered form that has passed its tests."""
        return bool(self.details.get("evidence", {}).get("confirmed"))

    def scores(self) -> tuple[Expression, ...]:
        """Of a copy of scores."""
        assert isinstance(self.copy, Regressor)
        return tuple(
            one.value if isinstance(one, Step) and one.name == "score" else one for one in self._readable().values
        )

    def code(self, labels: Sequence[Any]) -> Expression:
        """The position of its label among these, which include all of its own."""
        return _recoded(self._readable().values[0], [labels.index(label) for label in self.labels], len(labels))

    def log_scores(self, labels: Sequence[Any]) -> list[Expression]:
        """For each of these labels, a number whose softmax is the copy's confidence."""
        own = self.copy.lowered(self.run.space).outputs[0].class_scores(len(self.labels))
        return [
            own[self.labels.index(label)] if label in self.labels[: len(own)] else Number(_NEVER) for label in labels
        ]

    def _readable(self) -> Output:
        program: Program = as_cards(self.copy.lowered(self.run.space), self.run.space, self.labels)
        return Expansion.of_program(program, keep=lambda apply: not isinstance(apply.form, Linear)).outputs[0]


def _recoded(code: Expression, new: list[int], count: int) -> Expression:
    match code:
        case Number(value):
            return Number(None if value is None else new[int(value)])
        case If(conditions, values, otherwise):
            return If(conditions, [_recoded(one, new, count) for one in values], _recoded(otherwise, new, count))
        case ByBand(values=values):
            return attrs.evolve(code, values=[_recoded(one, new, count) for one in values])
        case Call("argmax", (_,)):
            return Number(new[0])
        case Call("argmax", (first, second)) if not isinstance(first, Part):
            return If([call(">", Step("second score", second), Step("first score", first))], [new[1]], new[0])
        case Call("argmax", scores):
            return Call(
                "argmax", [scores[new.index(at)] if at in new[: len(scores)] else _NEVER for at in range(count)]
            )
    return ByLevel(code, range(len(new)), new)


def joined_evidence(form: str, parts: Sequence[Mapping[str, Any]], is_confirmed: bool) -> dict[str, Any]:
    """The evidence of the whole, from the `details` of its parts."""
    each = [part["evidence"] for part in parts if "evidence" in part]
    return {
        "form": form,
        "confirmed": is_confirmed,
        "fresh_tests": sum(one["fresh_tests"] for one in each),
        "targeted_tests": sum(one["targeted_tests"] for one in each),
        "hidden_share": max((one["hidden_share"] for one in each), default=1.0) if is_confirmed else 1.0,
        "pairs": [pair for one in each for pair in one["pairs"]],
        "unpaired": [words for one in each for words in one["unpaired"]],
    }
