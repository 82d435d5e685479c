"""The interface of an oracle."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import attrs
import pandas as pd

from copista._base.arrays import Array
from copista._base.errors import OracleError
from copista._space.space import Space


@attrs.frozen(kw_only=True)
class Decision:
    """How scores become labels."""

    threshold: float | tuple[float, ...] | None = None
    """The second of two classes is given when its score is at least this. A rising tuple makes ordered bands.

    With None, the highest score wins. In a run that learns from scores, a single number then stays a number.
    """
    labels: tuple[Any, ...] | None = None
    """The label of each class or band. With None, the column names of a frame of scores, or else 0, 1, ..."""


@attrs.frozen(kw_only=True)
class Manners:
    """The limits on calls to an original. The core keeps to them, and counts each call."""

    concurrency: int | None = None
    """The most calls at once. With None, one, or one for each worker of an executor."""
    rate: float | None = None
    """The most calls in a second."""
    retries: int = 10
    """How often a batch is sent again after a `BusyError`."""
    batch_size: int | None = None
    """The rows in one call, where the run does not say."""
    most_rows: int | None = None
    """The most rows that one call can hold, whatever the run says."""


class BusyError(OracleError):
    """The original cannot answer now. The batch is sent again after `seconds`, or else after a growing pause."""

    def __init__(self, message: str, seconds: float | None = None) -> None:
        super().__init__(message)
        self.seconds = seconds


class TooLargeError(OracleError):
    """The batch is more than the original takes. It is halved, and so are the batches after it."""


class RejectedError(OracleError):
    """The original refuses a row of the batch. With `skip_rejected`, the batch is halved until the row is found.

    If the other rows were answered, give the whole `answer`, with None for each refused row. None is then sent again.
    """

    def __init__(self, message: str, answer: Any = None) -> None:
        super().__init__(message)
        self.answer = answer


@attrs.frozen(kw_only=True, eq=False)
class LabelCheck:
    """What `Oracle.own_decision` is given: the rows that have been scored, and a way to ask for their own labels."""

    scores: Array
    names: tuple[Any, ...]
    """The name of each column of scores."""
    labels: Mapping[int, Any]
    """The own labels that are known so far, by row."""
    ask: Callable[[Sequence[int]], None]
    """Add these rows to `labels`. Each new one costs a query, and those beyond `most` in all are passed over."""
    most: int
    is_last: bool
    """Whether the copy has been fitted, and is about to be judged."""
    warn: Callable[[str], None]


class Oracle(ABC):
    """Sends rows to the original, and returns its answers."""

    @abstractmethod
    def predict(self, frame: pd.DataFrame) -> Any:
        """Called for each batch. Return one label for each row: a list, a Series, or an array of (n,) or (n, 1).

        With a `decision`, return scores: one for each row, or a column for each class. A row whose answer is NaN or
        None counts as rejected.
        """

    def opened(self) -> AbstractContextManager["Oracle"]:
        """Called once, around the run. Yield the oracle to ask, when it needs a file, a process or a connection."""
        return self if isinstance(self, AbstractContextManager) else nullcontext(self)

    @property
    def decision(self) -> Decision | None:
        """Set if `predict` gives scores. A run's folder then keeps them."""
        return None

    @property
    def offers_scores(self) -> bool:
        """Whether the original is known to have scores. After a run on labels, the summary then mentions them."""
        return self.decision is not None

    @property
    def known_labels(self) -> tuple[Any, ...] | None:
        """Every label that the original can give, if that is known without a query. It may be so only once opened."""
        return self.decision.labels if self.decision else None

    def scoring(self) -> "Oracle":
        """Called once, in a run that learns from scores. Return the oracle whose `predict` gives scores."""
        return self

    def with_outputs(self, names: Sequence[str]) -> "Oracle":
        """Called once, in a run with `outputs`. Return the oracle whose `predict` gives every field of the answer.

        That is a frame, a mapping for each row, a mapping of columns, or an array with a column for each name.
        """
        return self

    def for_space(self, space: Space) -> "Oracle":
        """Called before `opened`. Return the oracle for this space, or raise `InputError` if it does not fit."""
        return self

    def draft_columns(self) -> dict[str, dict[str, Any]] | None:
        """What the original itself declares of its inputs, as `Space.from_dict` takes it. A range may be lacking."""
        return None

    @property
    def own_labels(self) -> "Oracle | None":
        """Where scores are asked for and no rule was set: an oracle that asks the same original for its labels."""
        return None

    def own_decision(self, check: LabelCheck) -> Decision | None:
        """Called early and late in a run on scores. Return the rule that gives `own_labels`, or None for no change."""
        return None

    @property
    def manners(self) -> Manners:
        """With a concurrency above 1, `predict` is called from several threads."""
        return Manners()
