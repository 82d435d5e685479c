"""An original that lives in this Python: a function, or an object with `predict`."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Literal, Self

import attrs
import numpy as np
import pandas as pd

from copista import CopistaWarning, InputError, Model, OracleError
from copista.plugin import Column, Oracle, Ordered, imported, resolve, setting
from copista_plugins.oracles.base import Connected, Predict
from copista_plugins.oracles.copies import is_copy_of_scores, scores_of, with_rule_of
from copista_plugins.oracles.deciding import Deciding
from copista_plugins.oracles.in_process.columns import MismatchError
from copista_plugins.oracles.in_process.predictor import Predictor, can_score
from copista_plugins.oracles.records import answers_at_once, answers_by_row


@attrs.frozen(kw_only=True, slots=False)  # without slots, so that it can be a base beside InFile
class OfModel(Connected):
    """An oracle whose original is a Python model, in this process or in another."""

    missing: float | Literal["nan"] | None = setting(
        None, help="the number that an xgboost model reads as missing, which its files do not keep"
    )

    def _for_labels(self) -> Self | None:
        return self

    @property
    def _asking(self) -> dict[str, Any]:
        """The arguments of a `Predictor`."""
        specials = self._use.space and {  # among which xgboost's code for a missing value may be
            column.name: None if column.missing else _special_and_highest(column) for column in self._use.space.columns
        }
        return {"scores": self._takes_scores, "missing": self.missing, "specials": specials}


@attrs.frozen
class Python(OfModel):
    """Calls a function or a model, with the columns in the order and the types that the model was trained on."""

    model: Any = setting(help='a function, an object with predict, or "module:attribute"')
    per_row: bool = setting(False, help="call the function with one record at a time: a dict, with None for missing")

    @property
    def offers_scores(self) -> bool:
        """Whether the model has a method that gives scores."""
        if isinstance(self.model, Model):
            return self.model.learned_from == "scores"
        return super().offers_scores or can_score(self.model)

    def scoring(self) -> Self:
        """This oracle, asking for scores. A copy that was made from scores keeps its thresholds."""
        return Deciding.scoring(with_rule_of(self.model, self))

    def _for_labels(self) -> Self | None:
        has_both = can_score(self.model) and callable(getattr(self.model, "predict", None))
        return self if has_both or isinstance(self.model, str) else None

    @contextmanager
    def _connection(self) -> Iterator[Predict]:
        if self.per_row:
            function = imported(self.model) if isinstance(self.model, str) else self.model
            yield partial(answers_by_row, getattr(function, "predict", function), self._takes_scores)
            return
        if isinstance(self.model, str):
            with opened_object(imported(self.model), f'"{self.model}"', self) as oracle:
                yield oracle.predict
            return
        if self._takes_scores and is_copy_of_scores(self.model):
            yield partial(scores_of, self.model)
            return
        predictor = Predictor(self.model, warn, **self._asking)
        self._note_labels(predictor.classes)

        def predict(frame: pd.DataFrame) -> Any:
            try:
                answer = predictor(frame) if hasattr(self.model, "predict") else answers_at_once(predictor, frame)
            except MismatchError as error:
                raise OracleError(str(error)) from None
            return scores_by_class(answer, predictor.classes, predictor.score_kind, self)

        yield predict


def _special_and_highest(column: Column) -> tuple[tuple[float, ...], float]:
    return (column.line.special, column.line.high) if isinstance(column, Ordered) else ((), 0.0)


def warn(message: str) -> None:
    warnings.warn(message, CopistaWarning, stacklevel=2)


def scores_by_class(answer: Any, classes: Any, score_kind: str, oracle: Deciding) -> Any:
    """A model's scores with a column for each class, named where the model has names. Labels pass through."""
    if not oracle._takes_scores or isinstance(answer, pd.DataFrame):
        return answer
    if classes is None and (score_kind == "number" or oracle.threshold is not None):
        return answer
    scores = np.asarray(answer)
    if scores.ndim == 1 and scores.dtype.kind == "f" and (classes is None or len(classes) == 2):
        # The one score is that of the second class.
        # A threshold reads only that column, and folders hold its negative as the other.
        is_complement = score_kind == "probability" and oracle.threshold is None
        scores = np.column_stack([1 - scores if is_complement else -scores, scores])
    if classes is not None and scores.shape[1:] == (len(classes),):
        return pd.DataFrame(scores, columns=list(classes))
    return scores


@contextmanager
def opened_object(model: Any, source: str, like: Deciding) -> Iterator[Oracle]:
    """Open the oracle for an object that came from an import or a file. It is asked in the same way as `like`."""
    if not (callable(model) or hasattr(model, "predict")):
        raise InputError(
            f"oracle: {source} holds a {type(model).__name__}, but it must hold a function or an object with predict"
        )
    oracle = resolve("oracle", model)
    if oracle.offers_scores:
        like._note_scores_on_offer()
    if isinstance(oracle, Deciding) and (like._takes_scores or not oracle._takes_scores):
        oracle = oracle._deciding_like(like)
    if isinstance(oracle, OfModel) and isinstance(like, OfModel):
        oracle = oracle._changed(missing=like.missing)
    with oracle.opened() as opened:
        like._note_labels(oracle.known_labels)
        yield opened
