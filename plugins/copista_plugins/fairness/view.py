"""A space as the copy sees it, without the excluded columns."""

from collections.abc import Collection
from contextlib import suppress
from functools import cached_property

import attrs

from copista import InputError, Space
from copista.plugin import Facts, Points, Task


@attrs.frozen
class View:
    """The columns of `whole` that the copy reads."""

    whole: Space
    excluded: Collection[str]

    @cached_property
    def kept(self) -> list[int]:
        return [at for at, name in enumerate(self.whole.names) if name not in self.excluded]

    @cached_property
    def hidden(self) -> list[int]:
        return [at for at, name in enumerate(self.whole.names) if name in self.excluded]

    @cached_property
    def space(self) -> Space:
        """It has those of the derived columns that need no excluded one."""
        space = Space(tuple(self.whole.columns[at] for at in self.kept))
        for name, expression in self.whole.derived.items():
            with suppress(InputError):
                space = Space(space.columns, derived={**space.derived, name: expression})
        return space

    def points(self, points: Points) -> Points:
        return points[:, self.kept]

    def task(self, whole: Task) -> Task:
        """The task, with no trace of the excluded columns. Hints are dropped, as they go by the columns' positions."""
        return attrs.evolve(whole.converted(self.space, self.points), facts=Facts())
