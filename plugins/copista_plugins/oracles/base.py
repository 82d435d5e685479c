"""Base classes for oracles that hold a file, a process or a connection while a run lasts."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import attrs
import pandas as pd

from copista.plugin import Decision, Manners, Oracle, setting
from copista_plugins.oracles.deciding import Deciding
from copista_plugins.oracles.fields import in_order_of

Predict: TypeAlias = Callable[[pd.DataFrame], Any]


@attrs.frozen(kw_only=True)
class Connected(Deciding):
    """An oracle that holds a file, a process or a connection while it is open."""

    @abstractmethod
    def _connection(self) -> AbstractContextManager[Predict]:
        """Open what is needed, and yield the function that answers a batch."""

    @contextmanager
    def opened(self) -> Iterator[Oracle]:
        """Connect, and yield an oracle that uses the connection for every batch."""
        with self._connection() as predict:
            yield _Opened(self, predict)

    def predict(self, frame: pd.DataFrame) -> Any:
        """Connect for this batch alone."""
        with self._connection() as predict:
            return _Opened(self, predict).predict(frame)


@attrs.frozen
class InFile(Connected):
    """An oracle whose original is in a file."""

    path: Path = setting(help="the file")

    def _faults(self) -> Iterator[str]:
        yield from super()._faults()
        if not self.path.is_file():
            yield f"path: there is no file {self.path}"


@attrs.frozen
class _Opened(Oracle):
    source: Deciding
    function: Predict

    def predict(self, frame: pd.DataFrame) -> Any:
        return in_order_of(self.source.labels, self.function(frame))

    @property
    def decision(self) -> Decision | None:
        return self.source.decision

    @property
    def manners(self) -> Manners:
        return self.source.manners
