"""The interface of a recoverer, which looks for the original's own form."""

from abc import ABC, abstractmethod
from typing import ClassVar

import attrs

from copista._contracts.loop import Run
from copista._forms.fitted import Copy


@attrs.frozen(kw_only=True, eq=False)
class Recovery:
    """How a recoverer's search ended."""

    reason: str
    """Why it ended, as a clause such as "the edges are slanted". The summary prints it, unless it is empty."""
    copy: Copy | None = None
    """None if the search gave up. It gives the class codes of the run that was searched, or its scores."""
    is_final: bool = True
    """If False, the run goes on, and the copy is kept only if it beats the ordinary copy on the validation points."""


class Recoverer(ABC):
    """Searches for one kind of exact form. The default loop offers the original to each installed recoverer in turn."""

    order: ClassVar[float] = 50
    """Its place in that turn, lowest first. One that soon knows when to give up should come early."""

    def suits(self, run: Run) -> bool:
        """Whether the search is worth trying by default. It makes no query. A user who names a recoverer skips it."""
        return True

    @abstractmethod
    def recover(self, run: Run) -> Recovery:
        """Search with `run.query`, and give up as soon as the original is unlikely to have this form.

        The run may be one region of a larger run: see `Run.within`. Every answer stays in `run.seen` for those who come
        later. Add the thresholds that were found to `run.facts`, also when giving up. Do not call `run.stop`.
        """
