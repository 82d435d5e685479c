"""Ask an original for its labels or, where they are wanted and it has them, for its scores."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd

from copista import OracleError
from copista.features import ask_labels, ask_scores
from copista.plugin import Array, Manners, Oracle
from copista_plugins.compare.outputs import fields_of, leading_labels
from copista_plugins.compare.score_rule import ScoreRule

NO_DECISION = "(no decision)"

_PROBE = 8  # the rows of a first call, which is small so that a wrong set-up costs next to nothing


@attrs.frozen(eq=False)
class SideAnswers:
    """What one side says of some rows. A plain number has no labels, and many sides have no scores."""

    labels: Array | None
    scores: Array | None = None
    """A row for each of the rows, and a column for each score."""
    rule: ScoreRule | None = None
    """The side's own rule, by which its labels follow from its scores."""
    borrowed: ScoreRule | None = None
    """The other side's rule, if the labels were made by that."""
    fields: Array | None = None
    """Each row's `Fields`, where there are several outputs. `labels` then has the leading one."""
    undecided: Array | None = None
    """The rows that a copy's space rules out. Their labels are `NO_DECISION`, and their scores only guesses."""

    def __getitem__(self, which: Any) -> Self:
        parts = {name: getattr(self, name) for name in ("labels", "scores", "fields", "undecided")}
        return attrs.evolve(self, **{name: part[which] for name, part in parts.items() if part is not None})

    @classmethod
    def of_outputs(cls, answers: Any, outputs: Mapping[str, str]) -> Self:
        """From anything that `fields_of` takes."""
        fields = fields_of(answers, outputs)
        return cls(leading_labels(fields, outputs), fields=fields)

    def with_undecided(self, undecided: Array | None, label: str = NO_DECISION) -> Self:
        """With no decision for these rows."""
        if undecided is None or not undecided.any():
            return self
        labels = None if self.labels is None else np.where(undecided, np.array(label, dtype=object), self.labels)
        return attrs.evolve(self, labels=labels, undecided=undecided)

    def cut_by(self, rule: ScoreRule | None) -> Self:
        """With labels by the other side's rule, if these are scores that have no rule of their own."""
        if rule is None or self.rule or self.scores is None:
            return self
        if self.scores.shape[1] == 1 and set(np.unique(self.scores).tolist()) <= set(rule.labels):
            known = {label: label for label in rule.labels}  # they were labels all along, such as 0 and 1
            return type(self)(np.array([known[number] for number in self.scores[:, 0].tolist()], dtype=object))
        if rule.thresholds is None and self.labels is not None and set(self.labels) <= set(rule.labels):
            return self
        return attrs.evolve(self, labels=rule.labels_for(self.scores), borrowed=rule)


@attrs.define
class OpenOriginal:
    """An original that is ready to be asked. It counts its queries."""

    _oracle: Oracle
    _gives_scores: bool
    _has_rule: bool
    _batch_size: int | None
    _outputs: Mapping[str, str] | None = None
    queries: int = 0

    def probe(self, frame: pd.DataFrame) -> SideAnswers:
        """The answers for the first few rows. They show whether an original with no rule gives scores at all."""
        frame = frame.iloc[:_PROBE].reset_index(drop=True)
        if self._has_rule or not self._gives_scores:
            return self._asked(self._oracle, frame)
        remembering = _Remembering(self._oracle)
        try:
            return self._asked(remembering, frame)
        except OracleError:
            if not remembering.gave_text:
                raise
        self._gives_scores, self._oracle = False, _AsLabels(self._oracle)
        return self._asked(remembering, frame)

    def answers(self, frame: pd.DataFrame, probed: SideAnswers | None = None) -> SideAnswers:
        """The answers for all of the rows. `probed` is what `probe` gave for this frame, if it has been called."""
        if probed is None and not self.queries:
            probed = self.probe(frame)
        parts, rest = ([probed], frame.iloc[_PROBE:]) if probed else ([], frame)
        if len(rest):
            parts.append(self._asked(self._oracle, rest))
        labels = None if parts[0].labels is None else np.concatenate([part.labels for part in parts])
        scores = None if parts[0].scores is None else np.concatenate([part.scores for part in parts])
        if self._outputs:
            return SideAnswers(labels, fields=np.concatenate([part.fields for part in parts]))
        decision = self._oracle.decision
        if self._has_rule and decision and labels is not None and scores is not None:
            return SideAnswers(labels, scores, ScoreRule.seen_in(decision.threshold, scores, labels))
        return SideAnswers(labels, scores)

    def _asked(self, oracle: Oracle, frame: pd.DataFrame) -> SideAnswers:
        if self._outputs:
            answers = SideAnswers.of_outputs(ask_labels(oracle, frame, self._batch_size, self._outputs), self._outputs)
        elif self._gives_scores:
            scores, labels = ask_scores(oracle, frame, self._batch_size)
            answers = SideAnswers(None if labels[0] is None else labels, scores)
        else:
            answers = SideAnswers(ask_labels(oracle, frame, self._batch_size))
        self.queries += len(frame)
        return answers


@contextmanager
def opened_original(
    oracle: Oracle, wants_scores: bool, batch_size: int | None, outputs: Mapping[str, str] | None = None
) -> Iterator[OpenOriginal]:
    """Open the original, to be asked for labels or for scores. It keeps any threshold or argmax that it has."""
    has_rule, oracle = oracle.decision is not None, oracle.with_outputs(list(outputs)) if outputs else oracle
    with (oracle.scoring() if wants_scores and not has_rule else oracle).opened() as opened:
        yield OpenOriginal(opened, wants_scores, has_rule, batch_size, outputs)


@attrs.define
class _AsLabels(Oracle):
    """An opened oracle, whose answers are taken as they come."""

    source: Oracle

    def predict(self, frame: pd.DataFrame) -> Any:
        return self.source.predict(frame)

    @property
    def manners(self) -> Manners:
        return self.source.manners


@attrs.define
class _Remembering(_AsLabels):
    """Keeps its answers, so that those which turn out to be labels can be read again without another query."""

    kept: dict[tuple[int, ...], Any] = attrs.field(factory=dict)

    def predict(self, frame: pd.DataFrame) -> Any:
        rows = tuple(frame.index)
        if rows not in self.kept:
            self.kept[rows] = self.source.predict(frame)
        return self.kept[rows]

    @property
    def gave_text(self) -> bool:
        return any(isinstance(cell, str) for answer in self.kept.values() for cell in np.ravel(answer))
