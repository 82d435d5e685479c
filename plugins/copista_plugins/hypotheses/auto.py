from collections.abc import Collection

import attrs

from copista.forms import Fitted
from copista.plugin import Copy, CopyHypothesis, Task, name_of, setting
from copista_plugins.hypotheses.boosted import Boosted
from copista_plugins.hypotheses.logistic import Logistic


@attrs.frozen
class Auto(CopyHypothesis):
    families: tuple[CopyHypothesis, ...] = setting((Logistic(), Boosted()), help="the hypotheses to race")

    @property
    def forms(self) -> Collection[str]:
        return {form for family in self.families for form in family.forms}

    def fit(self, task: Task) -> Copy:
        copies = [(family.fit(attrs.evolve(task, previous=None)), family) for family in self.families]
        judge = task.validation if len(task.validation) else task.data
        copy, family = min(copies, key=lambda pair: task.error(pair[0], judge))
        if task.final and isinstance(copy := copy.finished(), Fitted):
            return attrs.evolve(copy, details={"family": name_of(family)})
        return copy
