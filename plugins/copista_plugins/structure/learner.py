"""What the search needs from the learner of each kind of form."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator

import attrs
import numpy as np

from copista.plugin import Array, Labels, Points
from copista.programs import Plain
from copista_plugins.probing import AnswerLog
from copista_plugins.structure.conditions import Condition, Quantity
from copista_plugins.structure.draws import Draws


@attrs.frozen(eq=False)
class Claim:
    """A part of a form that a pair of rows can bear out: a condition or, in a linear model, a whole column."""

    subject: Condition | Quantity
    starts: Points
    """Points at which it is likely to decide the label."""
    decides: Callable[[Points], Array] | None = None
    """Which points get their label from this very part, where several parts have the same condition."""


class Learner(ABC):
    """Holds one form, which each fit brings into line with the answers."""

    name: str
    """The kind of form, as the summary calls it."""

    def __init__(self, log: AnswerLog, draws: Draws) -> None:
        self._log = log
        self._draws = draws
        self.size = 0.0
        """The length of the form in conditions, with two more for each answer that it gets wrong."""
        self.is_short = False
        """Whether the form has been made as short as the learner can make it."""
        self.misfits: Array = np.empty(0, dtype=np.intp)
        """The positions of the answers that the form gets wrong."""
        self.suspects: Array = np.empty(0, dtype=np.intp)
        """The answers near which a threshold may be unknown."""
        self.unexplained = 0
        """The number of answers that the form gets wrong, or gets right only by a rule made for them alone."""

    @abstractmethod
    def fit(self, thorough: bool) -> None:
        """Make the form agree with every answer, if it can. If `thorough`, also make it short."""

    @abstractmethod
    def predict(self, points: Points) -> Labels:
        """The form's labels."""

    @abstractmethod
    def tests(self, size: int) -> Points:
        """About `size` points that are likely to show where the form is wrong."""

    @abstractmethod
    def claims(self) -> Iterator[Claim]:
        """The parts of the form, in the order in which it is read."""

    @abstractmethod
    def copy(self, classes: int) -> Plain:
        """The form as a copy that can be saved, exported and described."""
