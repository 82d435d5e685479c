"""What the built-in oracles share: the settings for scores, and a life between opening and closing."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import attrs
import pandas as pd

from copista import InputError
from copista.plugin import Decision, Manners, Oracle, setting

Predict: TypeAlias = Callable[[pd.DataFrame], Any]


@attrs.frozen(kw_only=True)
class Scoring(Oracle):
    threshold: float | None = setting(None, help="take scores, and give the second class from this score up")
    argmax: bool = setting(False, help="take scores, and give the class with the highest")
    labels: tuple[Any, ...] | None = setting(None, help="the label of each class that is scored")

    def __attrs_post_init__(self) -> None:
        if faults := list(self._faults()):
            raise InputError.of(faults)

    def _faults(self) -> Iterator[str]:
        if self.threshold is not None and self.argmax:
            yield "argmax: cannot go with a threshold: choose one"
        if self.labels is None:
            return
        if not self.decision:
            yield "labels: names the classes of scores, so it needs a threshold or argmax"
        elif not all(isinstance(label, str | int) for label in self.labels) or len(set(self.labels)) < 2:
            yield f"labels: must be two or more, each text, a whole number or a boolean; got {self.labels!r:.80}"
        elif self.threshold is not None and len(self.labels) != 2:
            yield "labels: must be two with a threshold: the label below it, then the label from it up"

    @property
    def decision(self) -> Decision | None:
        if self.threshold is None and not self.argmax:
            return None
        return Decision(threshold=self.threshold, labels=self.labels)


@attrs.frozen(kw_only=True)
class Connected(Scoring):
    """An oracle that holds a file, a process or a connection while it is open."""

    @abstractmethod
    def _connection(self) -> AbstractContextManager[Predict]: ...

    @contextmanager
    def opened(self) -> Iterator[Oracle]:
        with self._connection() as predict:
            yield _Open(self, predict)

    def predict(self, frame: pd.DataFrame) -> Any:
        with self._connection() as predict:
            return predict(frame)


@attrs.frozen
class InFile(Connected):
    path: Path = setting(help="the file")

    def _faults(self) -> Iterator[str]:
        yield from super()._faults()
        if not self.path.is_file():
            yield f"path: there is no file {self.path}"


@attrs.frozen
class _Open(Oracle):
    source: Oracle
    function: Predict

    def predict(self, frame: pd.DataFrame) -> Any:
        return self.function(frame)

    @property
    def decision(self) -> Decision | None:
        return self.source.decision

    @property
    def manners(self) -> Manners:
        return self.source.manners
