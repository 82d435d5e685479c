"""Compare the finished copy with the original, on points that had no part in making it."""

import attrs
import numpy as np

from copista._base.arrays import Points
from copista._base.labelled import Labelled
from copista._folder.journal import Judged
from copista._forms.fitted import Copy
from copista._run.evaluation import Compared, Evaluation
from copista._run.ledger import Ledger
from copista._run.plan import Plan
from copista._run.rows import Rows


def judging_size(budget: int) -> int:
    """A tenth of a small budget, falling to a twentieth, and never over 20,000."""
    return max(min(budget // 10, 300), min(budget // 20, 20_000))


@attrs.frozen
class Judge:
    plan: Plan
    ledger: Ledger
    held_out: Rows

    @property
    def holds_log(self) -> bool:
        """Whether the held-out rows come with the original's answers."""
        return self.plan.rows.labels is not None and not len(self.plan.test_rows)

    def evaluate(self, copy: Copy, judged: Judged | None) -> Evaluation:
        """On the held-out rows and on `judged`. With no synthetic points, the rows stand for both."""
        space = self.plan.space
        synthetic = real = self._compare_real(copy)
        if judged:
            data = self._labelled(space._listing() if judged.exact else judged.points)
            where = f"all {len(data):,} possible rows, each counted once" if judged.exact else judged.measured_on
            synthetic = attrs.evolve(self._compare(copy, data, where), exact=judged.exact)
        return Evaluation(space=space, copy=copy, synthetic=synthetic, real=real if len(real.points) else None)

    def _compare_real(self, copy: Copy) -> Compared:
        rows = self.held_out
        if self.holds_log and rows.labels is not None:
            logged = Labelled(rows.points, self.ledger.classes.codes(rows.labels))
            return self._compare(copy, logged, "held-out rows of the log")
        answers = self.ledger.query(rows.points, "judging", real=True)
        where = "real test rows" if len(self.plan.test_rows) else "held-out real rows"
        compared = self._compare(copy, Labelled(answers.points, answers.labels), where)
        return attrs.evolve(compared, truth=rows[answers.index].labels)

    def _labelled(self, points: Points) -> Labelled:
        answers = self.ledger.query(points, "judging")
        return Labelled(answers.points, answers.labels)

    def _compare(self, copy: Copy, data: Labelled, where: str) -> Compared:
        ours = copy.predict(data.points) if len(data) else np.empty(0, dtype=np.intp)
        classes = self.ledger.classes.labels
        return Compared(points=data.points, original=data.labels, copy=ours, classes=classes, measured_on=where)
