"""The interface of an exporter."""

from abc import ABC, abstractmethod
from collections.abc import Collection

__all__ = ["Exporter"]


class Exporter(ABC):
    """Writes a copy in a format that runs without copista."""

    @property
    @abstractmethod
    def forms(self) -> Collection[str]:
        """The kinds of form that the format can hold."""
