"""Compare the finished copy with the original, on points that had no part in making it."""

import attrs
import numpy as np

from copista._base.arrays import Array, Labels, Points
from copista._contracts.metric import Compared, Evaluation
from copista._forms.fitted import Copy
from copista._forms.regressor import Regressor
from copista._model.model import Model
from copista._run.journal import JudgingSet
from copista._run.ledger import Ledger
from copista._run.plan import Plan
from copista._run.rows import Rows
from copista._run.views import converting_copy


class Judge:
    def __init__(self, plan: Plan, ledger: Ledger, held_out: Rows, model: Model) -> None:
        self._plan, self._ledger, self._held_out, self._model = plan, ledger, held_out, model
        self._copy: Copy = model._copy
        if model.space.names != plan.space.names:
            read = [plan.space.names.index(name) for name in model.space.names]
            self._copy = converting_copy(model._copy, lambda points: points[:, read])

    def evaluate(self, judging: JudgingSet | None) -> Evaluation:
        """On the held-out rows and on the judging set. With no synthetic points, the rows stand for both."""
        space = self._plan.space
        synthetic = real = self._compare_real()
        if judging:
            answers = self._ledger.query(space._listing() if judging.exact else judging.points, "judging")
            where = judging.measured_on(len(answers))
            compared = self._compare(answers.points, answers.labels, answers.original_scores, where)
            synthetic = attrs.evolve(compared, exact=judging.exact)
        return Evaluation(space=space, copy=self._copy, synthetic=synthetic, real=real if len(real.points) else None)

    def _compare_real(self) -> Compared:
        rows, given = self._held_out, len(self._plan.test_rows)
        if self._plan.judges_on_log:
            labels, scores = self._ledger.labeller.labelled(rows.reply())
            compared = self._compare(rows.points, labels, scores, "held-out rows of the log")
            return attrs.evolve(compared, truth=rows.truth)
        where = "real test rows" if given else "held-out real rows"
        if len(rows) < given:
            where += f", a random sample of the {given:,} that were given"
        answers = self._ledger.query(rows.points, "judging", real=True)
        compared = self._compare(answers.points, answers.labels, answers.original_scores, where)
        return attrs.evolve(compared, truth=rows[answers.index].truth)

    def _compare(self, points: Points, labels: Labels, scores: Array | None, where: str) -> Compared:
        classes = self._ledger.labeller.classes.labels
        ours = self._copy.predict(points) if len(points) else np.empty(0, dtype=np.intp)
        compared = Compared(points=points, original=labels, copy=ours, classes=classes, measured_on=where)
        if not isinstance(self._copy, Regressor) or scores is None or not len(points):
            return compared
        # A finished copy of scores has every class of the rule, in the original's order.
        return attrs.evolve(
            compared,
            original=self._copy.cutoffs.decide(scores),
            classes=self._model.labels or (None,),
            original_scores=scores,
            copy_scores=self._copy.original_scores(points),
        )
