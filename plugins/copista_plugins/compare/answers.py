"""Get both sides' answers for the same rows, and measure how far they agree."""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Self

import attrs
import numpy as np
import pandas as pd

from copista import CopistaWarning, Fidelity, InputError, Model, ScoreFidelity, Space
from copista.features import Classes, RecordedAnswers, note_on_unread
from copista.plugin import Array, Compared, Score
from copista_plugins.compare.asking import NO_DECISION, SideAnswers, opened_original
from copista_plugins.compare.logs import respelled
from copista_plugins.compare.outputs import OTHER_OUTPUT, differences
from copista_plugins.compare.rows import ComparedRows
from copista_plugins.compare.score_rule import ScoreRule
from copista_plugins.compare.sides import CopySide, LogSide, OriginalSide, Side, copies_scores, outputs_of, rule_of


@attrs.frozen(eq=False)
class PairedAnswers:
    """Two sides' answers for the same rows. Both have labels, or both have scores of one shape, or both have both."""

    sides: Sequence[Side]
    rows: ComparedRows
    first: SideAnswers
    second: SideAnswers

    @classmethod
    def collect(
        cls, sides: Sequence[Side], rows: ComparedRows, scores: bool | None = None, batch_size: int | None = None
    ) -> Self:
        """`scores` is as in `copista.compare`. An original answers a few rows first, so a fault costs little."""
        outputs = outputs_of(sides)
        said = {at: _known(side, rows, outputs) for at, side in enumerate(sides) if not isinstance(side, OriginalSide)}
        with ExitStack() as stack:
            originals = {}
            for at, side in enumerate(sides):
                if isinstance(side, OriginalSide):
                    wanted = _needs_scores(side, sides[1 - at]) if scores is None else scores
                    originals[at] = stack.enter_context(
                        opened_original(side.oracle.for_space(rows.space), wanted, batch_size, outputs)
                    )
            probed = {at: original.probe(rows.frame) for at, original in originals.items()}
            _check_comparable(sides, [(said | probed)[at] for at in (0, 1)], scores)
            said |= {at: original.answers(rows.frame, probed[at]) for at, original in originals.items()}

        if outputs:
            return cls(sides, rows, said[0], said[1])._with_every_output_counted()
        first, second = said[0].cut_by(said[1].rule), said[1].cut_by(said[0].rule)
        first, second = _spelled_alike(sides, first, second), _spelled_alike(sides[::-1], second, first)
        _check_comparable(sides, [first, second], scores)
        both_scores = (None, None) if scores is False else _aligned_scores(first, second)
        both_labels = (None, None) if first.labels is None or second.labels is None else (first.labels, second.labels)
        if both_scores[0] is None and (scores or both_labels[0] is None):
            raise InputError(f"the scores of {sides[0].name} and of {sides[1].name} are not for the same classes")
        first = attrs.evolve(first, labels=both_labels[0], scores=both_scores[0])
        second = attrs.evolve(second, labels=both_labels[1], scores=both_scores[1])
        return cls(sides, rows, first, second)._with_undecided_rows_marked()

    def _with_undecided_rows_marked(self) -> Self:
        """Two copies that both give no decision do not agree on one."""
        first = self.first.with_undecided(self.first.undecided)
        label = NO_DECISION if first.undecided is None else "(no decision either)"
        return type(self)(self.sides, self.rows, first, self.second.with_undecided(self.second.undecided, label))

    def _with_every_output_counted(self) -> Self:
        assert self.first.labels is not None
        assert self.second.labels is not None
        differ = self._output_differences()
        leading = next((name for name, kind in outputs_of(self.sides).items() if kind == "label"), None)
        is_alike = ~differ[leading] if leading else np.ones(len(self.rows), dtype=bool)
        labels = np.where(is_alike, self.first.labels, self.second.labels)
        labels[is_alike & np.any(list(differ.values()), axis=0)] = OTHER_OUTPUT
        second = attrs.evolve(self.second, labels=labels)
        return type(self)(self.sides, self.rows, self.first, second)._with_undecided_rows_marked()

    @property
    def undecided(self) -> Array:
        """The rows to which a copy gives no decision."""
        masks = [side.undecided for side in (self.first, self.second) if side.undecided is not None]
        return np.asarray(np.any([np.zeros(len(self.rows), dtype=bool), *masks], axis=0))

    def output_errors(self) -> dict[str, Score]:
        """The share of rows on which each of several outputs differs."""
        where, exact = self.rows.measured_on, self.rows.exact
        masks = {name: differ | self.undecided for name, differ in self._output_differences().items()}
        return {name: Score.share(int(mask.sum()), len(mask), where, exact) for name, mask in masks.items()}

    def _output_differences(self) -> dict[str, Array]:
        if self.first.fields is None or self.second.fields is None:
            return {}
        return differences(self.first.fields, self.second.fields, outputs_of(self.sides))

    @classmethod
    def of_recorded(cls, recorded: RecordedAnswers, space: Space, model: Model) -> Self:
        """Answers that a folder holds, beside the copy's for the same points of `space`."""
        labels = recorded.labels if model.labels or model.outputs else None
        sides: list[Side] = [LogSide("the original", labels, recorded.scores), CopySide("the copy", model)]
        rows = ComparedRows.of_points(space, recorded.points, recorded.measured_on, recorded.exact)
        with warnings.catch_warnings(action="ignore", category=CopistaWarning):  # they were given for these rows before
            return cls.collect(sides, rows)

    def only(self, kept: Array, measured_on: str) -> Self:
        """The answers for the rows that a mask keeps."""
        return type(self)(self.sides, self.rows.only(kept, measured_on), self.first[kept], self.second[kept])

    @property
    def names(self) -> tuple[str, str]:
        """What to call the two sides."""
        first, second = (side.name for side in self.sides)
        return (first, second) if first != second else ("the first", "the second")

    def compared(self) -> Compared | None:
        """The labels as codes, or None for plain numbers."""
        if self.first.labels is None or self.second.labels is None:
            return None
        classes = Classes()
        codes = [classes.codes(labels.astype(object)) for labels in (self.first.labels, self.second.labels)]
        # Sorted, so that the order of the classes does not depend on the first row drawn.
        ordered = sorted(classes.labels, key=lambda label: (isinstance(label, str), label))
        places = np.array([ordered.index(label) for label in classes.labels])
        return Compared(
            points=self.rows.points,
            original=places[codes[0]],
            copy=places[codes[1]],
            classes=ordered,
            measured_on=self.rows.measured_on,
            exact=self.rows.exact,
        )

    def fidelity(self) -> Fidelity:
        """How often the labels differ. For plain numbers it is of no rows."""
        compared, nothing = self.compared(), np.empty(0, dtype=np.intp)
        return compared.fidelity() if compared else Fidelity.between(nothing, nothing, (), self.rows.measured_on)

    def score_fidelity(self) -> ScoreFidelity | None:
        """How far the scores differ on the rows that get a decision, if both sides have scores."""
        if self.first.scores is None or self.second.scores is None or not (decided := ~self.undecided).any():
            return None
        rule = self.first.rule or self.second.rule
        bands = rule.thresholds if rule and len(rule.thresholds or ()) > 1 else None
        return ScoreFidelity.between(
            self.first.scores[decided], self.second.scores[decided], self.rows.measured_on, self.rows.exact, bands
        )

    def unread(self) -> str:
        """A note on the columns that a copy cannot read, if there are differences that they could explain."""
        copies = [side.model for side in self.sides if isinstance(side, CopySide)]
        is_explained = len(copies) == 1 and (self.differ() & ~self.undecided).any()
        return note_on_unread(copies[0].space, self.rows.table) if is_explained else ""

    def differ(self) -> Array:
        """Which rows have another label or other scores."""
        return self.scores_differ() | (False if self.first.labels is None else self.first.labels != self.second.labels)

    def scores_differ(self) -> Array:
        """Which rows have other scores, beyond the last digits, which can shift with the size of a batch."""
        if self.first.scores is None or self.second.scores is None:
            return np.zeros(len(self.rows), dtype=bool)
        return np.asarray(~np.isclose(self.first.scores, self.second.scores, 1e-4, 1e-5).all(axis=1) | self.undecided)


def answers_of_copy(model: Model, table: pd.DataFrame, quietly: bool = False) -> SideAnswers:
    """A copy's labels and, if it was made from scores, its scores. `quietly` drops its warning of unusual values."""
    if quietly:
        with warnings.catch_warnings(action="ignore", category=CopistaWarning):
            return answers_of_copy(model, table)
    rule, undecided = ScoreRule.of_copy(model), model.ruled_out(table)
    if model.outputs:
        answers = SideAnswers.of_outputs(model.predict(table, guess=True), model.outputs)
    elif model.learned_from == "labels":
        answers = SideAnswers(model.predict(table, guess=True).astype(object), None, rule)
    else:
        scores = model.predict_scores(table, guess=True).reshape(len(table), -1)
        answers = SideAnswers(rule.labels_for(scores) if rule else None, scores, rule)
    return attrs.evolve(answers, undecided=undecided if undecided.any() else None)


def _known(side: CopySide | LogSide, rows: ComparedRows, outputs: Mapping[str, str]) -> SideAnswers:
    if isinstance(side, CopySide):
        if side.model.outputs != outputs:
            raise InputError(f"{side.name} does not have the outputs {', '.join(outputs)}, which the other side has")
        return answers_of_copy(side.model, rows.table)
    if outputs and side.labels is not None:
        return SideAnswers.of_outputs(side.labels[rows.index], outputs)
    return SideAnswers(side.labels, side.scores, rule_of(side))[rows.index]


def _needs_scores(original: OriginalSide, other: Side) -> bool:
    """Whether to ask an original for scores. One with no rule is asked only if the other side is about scores."""
    has_rule = original.oracle.decision is not None
    if isinstance(other, OriginalSide):
        return has_rule and other.oracle.decision is not None
    if isinstance(other, LogSide) and other.scores is not None and (has_rule or other.labels is None):
        return True
    return copies_scores(other)


def _spelled_alike(sides: Sequence[Side], own: SideAnswers, other: SideAnswers) -> SideAnswers:
    """The answers of the first of `sides`, in the second's spelling if they come from a log."""
    if not isinstance(sides[0], LogSide) or own.labels is None or other.labels is None:
        return own
    known = sides[1].model.labels if isinstance(sides[1], CopySide) else pd.unique(other.labels)
    return attrs.evolve(own, labels=respelled(own.labels, known))


def _check_comparable(sides: Sequence[Side], said: Sequence[SideAnswers], scores: bool | None) -> None:
    for at, (own, other) in enumerate([said, said[::-1]]):
        name, other_name = sides[at].name, sides[1 - at].name
        if scores and own.scores is None:
            raise InputError(f"scores: {name} has labels only, so there are no scores to compare")
        if own.labels is None and not other.rule and other.scores is None:
            raise InputError(
                f"{name} gives numbers, and {other_name} gives labels. Give both sides' scores, or a threshold that "
                "turns the numbers into labels."
            )
        if own.labels is None and not other.rule and scores is False:
            raise InputError(f"scores: cannot be left out, since {name} gives numbers and no labels")


def _aligned_scores(first: SideAnswers, second: SideAnswers) -> tuple[Array, Array] | tuple[None, None]:
    """Both sides' scores in one shape, or None twice if they cannot be matched."""
    if first.scores is None or second.scores is None:
        return None, None
    widths = {first.scores.shape[1], second.scores.shape[1]}
    if widths == {1, 2}:  # one score stands for the second of two classes
        return first.scores[:, -1:], second.scores[:, -1:]
    ours, theirs = _class_columns(first), _class_columns(second)
    if len(widths) == 1 and all(theirs.get(label, column) == column for label, column in ours.items()):
        return first.scores, second.scores
    message = "the scores were not compared: the two sides score other classes, or the same in another order."
    warnings.warn(message, CopistaWarning, stacklevel=4)
    return None, None


def _class_columns(answers: SideAnswers) -> dict[object, int]:
    """For each label, its column of scores, where the answers show that the highest score wins."""
    if answers.labels is None or answers.scores is None:
        return {}
    if answers.borrowed or (answers.rule and answers.rule.thresholds):
        return {}
    return dict(zip(answers.labels.tolist(), answers.scores.argmax(axis=1).tolist(), strict=True))
