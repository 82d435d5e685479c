"""The loop for an original that has several outputs."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, ClassVar

import attrs
import numpy as np

from copista import OracleError
from copista.plugin import Array, Candidate, Fields, Loop, Points, Run
from copista.programs import (
    ByBand,
    ByLevel,
    Call,
    Expression,
    If,
    Number,
    Output,
    Program,
    ProgrammedOutputs,
    Step,
    call,
    evaluate,
    joined,
)
from copista_plugins.composite.dependence import rules_on
from copista_plugins.composite.parts import CopiedPart, joined_evidence
from copista_plugins.loops.recovering import Recovering, copy_error

_FIRST_DRAWS, _FIRST_SHARE = 1_000, 0.08
_WEIGHT_OF_A_NUMBER = 2.0  # in the division of the budget, beside 1 for a label or a member of a set
_FIRST_PASS = 0.65  # of its share, for a label. A short rule needs no more, and what is left goes to the harder parts.
_MOST_MEMBERS = 50
_PASSES = 3

Read = Callable[[Fields], Any]


@attrs.frozen
class Outputs(Loop):
    """Copies the members of each set, then each label, then each number. Every answer teaches them all."""

    needs = ("outputs",)
    defaults: ClassVar[Mapping[str, str]] = {"sampler": "adaptive"}

    def step(self, run: Run) -> Candidate:
        run.query(run.reference.draw(min(_FIRST_DRAWS, max(int(_FIRST_SHARE * run.remaining), 1)), run.rng))
        _check_fields(run)
        notes, copier = list(run.notes), _Copier(run)
        for _ in range(_PASSES):
            spent, outputs = len(run.seen), copier.outputs()
            if len(run.seen) == spent:
                break
        run.notes[:] = notes
        run.stop("every output passed its tests" if copier.is_confirmed else "budget")
        return run.candidate(ProgrammedOutputs(Program(outputs), details=copier.details()))


def _check_fields(run: Run) -> None:
    for name, kind in run.outputs.items():
        if kind != "set" and all(fields[name] is None for fields in run.labels):
            raise OracleError(
                f'outputs: the original gave no "{name}" for any of {len(run.seen):,} rows. Check its name.'
            )
        if kind == "set" and len(_members(run, name)) > _MOST_MEMBERS:
            raise OracleError(f'outputs: "{name}" has over {_MOST_MEMBERS} different members, which is the limit')


def _members(run: Run, name: str) -> list[Any]:
    return sorted({member for fields in run.labels for member in fields[name]}, key=repr)


def _has_member(name: str, member: Any, fields: Fields) -> bool:
    return member in fields[name]


def _is_present(name: str, fields: Fields) -> bool:
    return fields[name] is not None


class _Copier:
    """Keeps each part's copy for as long as it gives every answer, including those that later parts have asked for."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._parts: dict[str, CopiedPart] = {}
        self._known: dict[Expression, Read] = {}
        """Each condition on an output that has been copied in this pass, with the way to read it from an answer."""
        self._used: list[str] = []
        self._settled: set[str] = set()
        self._followers: set[str] = set()
        """The parts that follow from others."""
        self._weights: dict[str, float] = {}
        self._weight_left = 0.0

    @property
    def is_confirmed(self) -> bool:
        return all(self._parts[title].is_confirmed for title in self._used)

    def details(self) -> dict[str, Any]:
        parts = {title: self._parts[title] for title in self._used}
        notes = [
            f"{title}: {part.family}{', which passed its tests' * part.is_confirmed}." for title, part in parts.items()
        ]
        named = [
            {"evidence": _titled(title, part.details["evidence"])}
            for title, part in parts.items()
            if "evidence" in part.details
        ]
        return {
            "family": "a part for each output",
            "notes": notes,
            "evidence": joined_evidence("several outputs", named, self.is_confirmed),
        }

    def outputs(self) -> list[Output]:
        """One pass over all the outputs."""
        run, used = self._run, self._used
        self._known, self._used = {}, []
        self._settled = {title for title in used if self._parts[title].is_confirmed and _is_right(self._parts[title])}
        weights = {"label": 1.0, "number": _WEIGHT_OF_A_NUMBER}
        self._weight_left = sum(weights.get(kind) or len(_members(run, name)) for name, kind in run.outputs.items())
        if used:
            self._weight_left = sum(self._weights[title] for title in used if title not in self._settled)
        makers = {"set": self._set, "label": self._label, "number": self._number}
        made = {name: make(name) for kind, make in makers.items() for name, own in run.outputs.items() if own == kind}
        return [made[name] for name in run.outputs]

    def _set(self, name: str) -> Output:
        members, tests = _members(self._run, name), []
        for member in members:
            read = partial(_has_member, name, member)
            tests.append(Step(f"{name}: {member}", _holds(self._code(f"{name}: {member}", read)[0])))
            self._known[tests[-1]] = read
        return Output(name, "set", tests, tuple(members))

    def _label(self, name: str) -> Output:
        # No answer is one more class while the output is copied, and a new label may turn up meanwhile.
        code, classes = self._code(name, lambda fields: repr(fields[name]))
        by_text = {repr(fields[name]): fields[name] for fields in self._run.labels}
        labels = [by_text[text] for text in classes if text != repr(None)]
        if len(labels) < len(classes):
            code = ByLevel(
                code,
                range(len(classes)),
                [None if text == repr(None) else labels.index(by_text[text]) for text in classes],
            )
        step = Step(name, code)
        for at, label in enumerate(labels):
            self._known[Step(f"{name} is {label}", call("==", step, at))] = partial(
                lambda own, fields: fields[name] == own, label
            )
        return Output(name, "label", [step], tuple(labels))

    def _number(self, name: str) -> Output:
        is_present = _holds(self._code(f"whether there is a {name}", partial(_is_present, name), weight=0)[0])

        def region(points: Points) -> Array:
            return evaluate(is_present, points)

        everywhere = self._run.of_output(lambda fields: fields[name], "scores")
        is_seldom = region(self._run.reference.draw(2_000, self._run.rng)).mean() < 0.005
        whole = everywhere if is_seldom or is_present == _ALWAYS else everywhere.within(region)
        value = Step(name, self._copied(name, whole, _WEIGHT_OF_A_NUMBER).scores()[0])
        return Output(
            name,
            "number",
            [value if is_present == _ALWAYS else If([is_present], [attrs.evolve(value, name=f"{name} if any")], None)],
        )

    def _code(self, title: str, read: Read, weight: float = 1.0) -> tuple[Expression, list[Any]]:
        """The position of what `read` gives, in a sorted list. It comes from other outputs if it follows from them."""
        run = self._run

        def labels() -> list[Any]:
            given = set(map(read, run.labels))
            return sorted(given | {False, True} if given <= {False, True} else given)

        known = labels()
        answers = np.array([known.index(read(fields)) for fields in run.labels])[run.seen.labels]
        facts = {
            test: np.array([own(fields) for fields in run.labels])[run.seen.labels] for test, own in self._known.items()
        }
        if (code := rules_on(facts, answers, range(len(known)))) is not None:
            self._weight_left -= 0 if title in self._followers else weight
            self._followers.add(title)
            return code, known
        return self._copied(title, run.of_output(read, "labels"), weight or 1.0).code(labels()), labels()

    def _copied(self, title: str, whole: Run, weight: float) -> CopiedPart:
        self._used.append(title)
        earlier = self._parts.get(title)
        if title in self._settled or (earlier and not whole.remaining and "evidence" in earlier.details):
            return self._parts[title]
        share = weight / max(self._weight_left, weight) * (_FIRST_PASS if not earlier and weight == 1 else 1)
        self._weight_left -= weight
        part = whole.within(queries=int(share * whole.remaining))
        candidate = part.complete(Recovering())
        self._parts[title], self._weights[title] = CopiedPart.of(candidate.copy, part, candidate.task.labels), weight
        return self._parts[title]


_ALWAYS = call("<", 0, 1)


def _is_right(part: CopiedPart) -> bool:
    """Whether it gives every answer that its run has by now, or for a number all but a rounding step."""
    return copy_error(part.copy, part.run.seen) <= (1e-4 if part.run.learn_from == "scores" else 0)


def _holds(code: Expression) -> Expression:
    """The condition that a code is 1, as plainly as it can be said."""
    match code:
        case Number(value):
            return _ALWAYS if value else call("not", _ALWAYS)
        case If(conditions, values, Number(0)) if all(value == Number(1) for value in values):
            return joined("or", conditions)
        case If(conditions, values, Number(1)) if all(value == Number(0) for value in values):
            inner = joined("or", conditions)
            return inner.arguments[0] if isinstance(inner, Call) and inner.function == "not" else call("not", inner)
        case ByBand(key, (cut,), (Number(low), Number(high)), closed=(False,)) if low != high:
            return call(">=" if high else "<", key, cut)
    return call("==", code, 1)


def _titled(title: str, evidence: Mapping[str, Any]) -> dict[str, Any]:
    pairs = [{**pair, "condition": f"{title}: {pair['condition']}"} for pair in evidence["pairs"]]
    return {**evidence, "pairs": pairs}
