"""The interface through which a plugin takes part in every run, and adds to its result."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import attrs

from copista._contracts.metric import Evaluation
from copista._contracts.oracle import Oracle
from copista._contracts.reference import Distribution, Feedback

if TYPE_CHECKING:
    from copista._model.model import Model


@attrs.frozen(kw_only=True, eq=False)
class Outcome:
    """A run whose copy has been judged."""

    model: "Model"
    evaluation: Evaluation
    feedback: Feedback
    """What is known of the traffic, with the finished copy standing in for the original."""
    reused: bool
    """Whether the run made no query, and lived on its folder's answers."""


class Extension:
    """One plugin's part in one run. `copista_extension` makes it. Every method is optional."""

    @property
    def settings(self) -> Mapping[str, Any]:
        """What a saved copy and a folder should record of it, as values that JSON can hold."""
        return {}

    def faults(self, oracle: Oracle) -> Iterable[str]:
        """Called before the first query, before and after the oracle is opened. Each fault is "setting: its cause"."""
        return ()

    def informed(self, feedback: Feedback) -> Feedback:
        """Called whenever the reference is revised, to add what this plugin knows of real traffic."""
        return feedback

    def judging_reference(self, revised: Distribution, feedback: Feedback) -> Distribution | None:
        """Called once, before judging. With None, the copy is judged on the reference as it was first built."""
        return None

    def warnings(self, outcome: Outcome) -> Iterable[str]:
        """Called once, after judging. The run warns of each, and its result keeps them."""
        return ()

    def findings(self, outcome: Outcome) -> Mapping[str, Any]:
        """Called once, after judging. Each finding becomes an attribute of the result, and a key of its JSON.

        A finding is an attrs object, whose `str` the summary prints, or None where this run has nothing to say.
        """
        return {}
