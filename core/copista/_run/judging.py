"""Compare the finished copy with the original, on points that had no part in making it."""

import attrs
import numpy as np

from copista._base.arrays import Array, Labels, Points
from copista._base.labelled import Answers
from copista._contracts.metric import Compared, Evaluation
from copista._forms.fitted import Copy
from copista._forms.programmed import ProgrammedOutputs
from copista._forms.regressor import Regressor
from copista._model.model import Model
from copista._run.earlier import answers_to_table
from copista._run.journal import EarlierSegments, JudgingSet
from copista._run.ledger import Ledger
from copista._run.plan import Plan
from copista._run.replies import Reply
from copista._run.rows import Rows, digest_of
from copista._run.views import converting_copy
from copista._space.real_rows import note_on_unread


class Judge:
    def __init__(self, plan: Plan, ledger: Ledger, held_out: Rows, model: Model, earlier: EarlierSegments) -> None:
        self._plan, self._ledger, self._held_out, self._model = plan, ledger, held_out, model
        self._earlier = earlier
        self._copy: Copy = model.copy
        if model.space.names != plan.space.names:
            read = [plan.space.names.index(name) for name in model.space.names]
            self._copy = converting_copy(model.copy, lambda points: points[:, read])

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

    def findings(self, evaluation: Evaluation) -> dict[str, str]:
        """A note on the columns that no copy can read, if there are errors on real rows that they could explain."""
        real, frame = evaluation.real, self._held_out.frame
        if real is None or frame is None or not (note := note_on_unread(self._plan.space, frame)):
            return {}
        is_right = np.array_equal(real.original, real.copy)
        if real.original_scores is not None and real.copy_scores is not None:
            is_right &= np.allclose(real.original_scores, real.copy_scores)
        return {} if is_right else {"unread": note}

    def _compare_real(self) -> Compared:
        rows, given = self._held_out, len(self._plan.test_rows)
        where = "real test rows" if given else "held-out real rows"
        if self._plan.judges_on_log:
            where = "held-out rows of the log"
        elif len(rows) < given:
            where += f", a random sample of the {given:,} that were given"
        if rows.left_out:
            where += f" (not counting {rows.left_out:,} rows of the table, which the space rules out)"
        answers = self._real_answers()
        compared = self._compare(answers.points, answers.labels, answers.original_scores, where)
        return attrs.evolve(compared, truth=rows[answers.index].truth)

    def _real_answers(self) -> Answers:
        rows, ledger = self._held_out, self._ledger
        if self._plan.judges_on_log:
            reply = rows.reply()
        elif rows.frame is None or not len(rows):
            return ledger.query(rows.points, "judging", rows=rows)
        # Two such rows can have one point and two answers, so the store, which goes by points, is left out.
        elif earlier := answers_to_table(self._earlier, digest_of(rows.frame)):
            reply = earlier[1]
        elif len(rows := rows[: ledger.unspent]):
            reply = ledger.ask(rows.points, "judging", real=True, frame=rows.frame)
        else:
            reply = Reply.rejection(0)
        index = np.flatnonzero(reply.accepted)
        labels, scores = ledger.labeller.labelled(reply[index])
        return Answers(rows.points[index], labels, index, scores)

    def _compare(self, points: Points, labels: Labels, scores: Array | None, where: str) -> Compared:
        classes = self._ledger.labeller.classes.labels
        if isinstance(self._copy, ProgrammedOutputs):
            fields = np.array(classes, dtype=object)[labels]
            differs = np.any(list(self._copy.differences(points, list(fields)).values()), axis=0).astype(np.intp)
            return Compared(
                points=points, original=0 * differs, copy=differs, classes=(), measured_on=where, fields=fields
            )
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
