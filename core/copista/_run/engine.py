"""Drive a run from its plan to its result, in the method's three steps: probe, loop and evaluate."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from threadpoolctl import threadpool_limits

from copista._base.errors import InputError, OracleError
from copista._base.labelled import Labelled
from copista._contracts.capacity import Candidate
from copista._contracts.oracle import Decision
from copista._registry.arguments import Progress
from copista._registry.plugins import registry
from copista._run import rechecks
from copista._run.budget import PROBE, Budget
from copista._run.caller import CallCounter, Caller
from copista._run.conditioning import build_reference
from copista._run.conflicts import of_extensions
from copista._run.earlier import inherit, stored_judging
from copista._run.fingerprints import fingerprints
from copista._run.finishing import finished_model, recut, result_of
from copista._run.generators import Generators
from copista._run.journal import Journal, JudgingSet
from copista._run.judging import Judge
from copista._run.ledger import Ledger
from copista._run.own_labels import LabelChecker
from copista._run.plan import Plan
from copista._run.rechecks import Rechecks, recheck
from copista._run.result import Result
from copista._run.run import LiveRun
from copista._run.workers import workers_for

_MOST_PROBES = 8
_ROWS_FOR_OWN_LABELS = 150


def execute(plan: Plan) -> Result:
    """Run a plan that has no folder."""
    counter = CallCounter(plan.max_calls)
    with calling(plan, counter) as caller:
        return Engine(plan, caller, counter, Journal()).result()


@contextmanager
def calling(plan: Plan, counter: CallCounter) -> Iterator[Caller | None]:
    """Open the original, and then limit the threads, so that the libraries which it loads are limited too."""
    if plan.oracle is None:
        with threadpool_limits(plan.threads):
            yield None
        return
    with workers_for(plan.oracle, plan.executor) as workers, threadpool_limits(plan.threads):
        if faults := list(of_extensions(plan)):
            raise InputError.of(faults)
        learns_scores = plan.learn_from == "scores"
        manners = plan.oracle.manners
        reading = (plan.skip_rejected, learns_scores, counter, plan.outputs)
        yield Caller(workers, manners, plan.decision, plan.batch_size, *reading)


class Engine:
    """Makes one copy. Until `result` is called it sends nothing."""

    def __init__(self, plan: Plan, caller: Caller | None, counter: CallCounter, journal: Journal) -> None:
        self.plan, self.caller, self.counter, self.journal = plan, caller, counter, journal
        self.generators = Generators(plan.seed, journal.earlier.count)
        self.rows, self.held_out = plan.divided_rows()
        self.budget = Budget.divided(plan, 0 if plan.judges_on_log else len(self.held_out), journal.earlier)
        self.reference = build_reference(plan.reference, plan.space, self.generators, self.rows.points)
        self.ledger = Ledger(plan, self.budget, caller, journal, self._notify)
        self.inner_fitter, self.fitter = plan.new_fitters()
        self.run = LiveRun(
            plan,
            ledger=self.ledger,
            fitter=self.fitter,
            reference=self.reference,
            rows=self.rows.points,
            generators=self.generators,
            journal=journal,
            notify=self._notify,
        )
        self.label_checker = LabelChecker(plan, self.ledger, journal, lambda other: calling(other, counter))
        self.rechecks = Rechecks._recorded(journal.earlier, plan.decision, by_scores=plan.learn_from == "scores")

    def result(self) -> Result:
        if self.budget.lists_space:
            return self._evaluate(self._fit_to_every_row())
        first_answers = self._probe()
        candidate = self.run.complete(self.plan.loop)
        self._recheck_at_end(first_answers)
        if self.budget.label_checks and not self.budget.is_spent:
            self.label_checker.check(self.budget.label_checks, is_last=True)
        return self._evaluate(candidate)

    def _probe(self) -> range | None:
        """Take the answers that are free, try the original on a few rows, and see that it repeats itself.

        Returns the positions in `run.seen` of the first rows that were asked, or None if no query was left.
        """
        # A log of scores is read in the shape of the original's own, which the folder or the probe shows.
        enters_log_late = self.plan.learn_from == "scores"
        logged = self.run.seen if enters_log_late else self._enter_log()
        self._inherit()
        if not self.ledger.remaining:
            self._enter_log()
            if self.journal.earlier.own_decision and self.plan.decision == Decision():
                self.ledger.follow(self.journal.earlier.own_decision)
            return None
        start = len(self.run.seen)
        self._ask_first_rows()
        probed = range(start, len(self.run.seen))
        logged = self._enter_log() if enters_log_late else logged
        self._check_repeatable(self.run.seen[probed])
        rechecks.check_log(self.ledger, logged[: min(self.budget.log_checks, self.ledger.remaining)], self.rows)
        self._check_own_labels()
        if not self.rows.has_answers:
            self.ledger.query(self.rows.points, most=self.budget.for_real_rows(self.ledger.remaining), rows=self.rows)
        return probed

    def _evaluate(self, candidate: Candidate) -> Result:
        """Judge the copy on points that had no part in making it."""
        if self.fitter.space != self.plan.space and not candidate.task.final:  # it reads columns that it must not
            candidate = self.run.note(self.run.fit())
        model = finished_model(candidate, self.fitter.space, self.ledger)
        self._notify("judging", self.ledger.spent)
        judging = self._judging_set()
        judge = Judge(self.plan, self.ledger, self.held_out, model, self.journal.earlier)
        evaluation = judge.evaluate(judging)
        real_rows = fingerprints(evaluation.real.points if evaluation.real else self.rows.points[:0])
        self.journal.finish(None if self.budget.is_spent else judging, real_rows)
        self.ledger.close()
        return result_of(
            model,
            evaluation,
            self.plan,
            self.ledger,
            self.run,
            calls=self.counter.calls,
            rechecks=self.rechecks,
            findings={**judge.findings(evaluation), **self.fitter.findings(evaluation)},
            tried=self.inner_fitter._tried,
            reused=self.budget.is_spent,
        )

    def _fit_to_every_row(self) -> Candidate:
        """Where the budget pays for the whole space, no loop is needed."""
        self._inherit()
        listing = self.plan.space._listing()
        self.ledger.query(listing[:PROBE])
        self.ledger.query(listing)
        self._require_answers()
        self.label_checker.check(min(self.budget.label_checks, self.ledger.unspent - len(self.held_out)), is_last=False)
        self.run.stop("every row")
        return self.run.note(self.run.fit())

    def _enter_log(self) -> Labelled:
        """The rows of the log that were not known yet."""
        start = len(self.run.seen)
        if self.rows.has_answers:
            self.ledger.enter(self.rows.points, self.rows.reply(), "training", real=True)
        logged = self.run.seen[start:]
        if kept := self.plan.kept_log:
            kept = kept[~np.isin(fingerprints(kept.points), fingerprints(self.held_out.points))]
            self.ledger.enter(kept.points, kept.reply(), "training", real=True)
        return logged

    def _inherit(self) -> None:
        if not self.journal.earlier.count:
            return
        stored = self._judging_set() if self.budget.is_spent else None
        trains_on_all = self.budget.lists_space or bool(stored and stored.exact)
        synthetic = stored.points if stored else self.rows.points[:0]
        inherit(self.ledger, self.journal.earlier, synthetic, self.held_out.points, trains_on_all)
        cost = self.ledger.cost(self.held_out.points) if self.plan.unlabelled_test_rows else 0
        if cost > self.budget.total - self.ledger.spent:
            raise InputError(
                f"test_rows: {cost:,} of them are new to the folder: give the original and a larger budget"
            )

    def _ask_first_rows(self) -> None:
        for _ in range(_MOST_PROBES):
            if len(self.ledger.query(self.reference.draw(self.budget.probe, self.generators("probe")))):
                break
        self._require_answers()

    def _require_answers(self) -> None:
        if len(self.run.seen):
            return
        if self.caller and self.ledger.rejected:
            raise OracleError(
                f"the original rejected all {self.ledger.rejected} rows. The last: {self.caller.rejection}"
            )
        raise InputError("space.constraints: no row keeps them all")

    def _check_own_labels(self) -> None:
        """The first few scores are too few to place a cut-off, or to tell classes from flags, so more are drawn."""
        scores = self.run.seen.original_scores
        if self.budget.label_checks or (scores is not None and scores.shape[1] > 1 and np.isin(scores, [0, 1]).all()):
            size = min(_ROWS_FOR_OWN_LABELS, self.ledger.remaining // 10)
            self.ledger.query(self.reference.draw(size, self.generators("own labels")))
        self.label_checker.check(min(self.budget.label_checks, self.ledger.remaining), is_last=False)

    def _check_repeatable(self, probed: Labelled) -> None:
        """A few rows cannot tell slight noise from chaos. So if any answer differs, more rows are asked twice."""
        found = self._recheck(probed[: min(self.budget.rechecks, self.ledger.remaining)][::-1])
        if found.differing and not rechecks.is_beyond_doubt(found):
            start, size = len(self.run.seen), min(self.budget.noise_checks, self.ledger.remaining // 4)
            self.ledger.query(self.reference.draw(size, self.generators("noise")))
            found += self._recheck(self.run.seen[start:][::-1])
        rechecks.refuse_if_too_noisy(found)
        self.rechecks += found

    def _recheck_at_end(self, probed: range | None) -> None:
        """Points at the boundary would show rounding in the original, so those asked again are the earliest."""
        last, most, seen = Rechecks(), self.budget.rechecks, self.run.seen
        if probed is not None:
            later = seen[probed.stop :]
            later = later[~later.real][:most] if self.rows.has_answers else later[:most]  # a log is checked apart
            last = self._recheck((seen[probed] + self.run.validation[:most] + later)[:most])
        self.rechecks += last
        self.ledger.warn(rechecks.finding(self.rechecks, last))

    def _recheck(self, known: Labelled) -> Rechecks:
        for rows in (self.rows, self.held_out):
            if rows.frame is not None:  # their points were answered with values that points do not hold
                known = known[~np.isin(fingerprints(known.points), fingerprints(rows.points))]
        return recheck(self.ledger, known)

    def _judging_set(self) -> JudgingSet | None:
        if self.budget.is_spent:
            return stored_judging(self.journal.earlier, len(self.plan.space.columns))
        if self.caller is None:
            return None
        if self.budget.lists_space:
            return JudgingSet(source="every row", points=self.rows.points[:0])
        run, reference = self.run, self.reference  # as it was built, which a later comparison can build again
        if run.copy:
            feedback = run.feedback(recut(run.copy, run.cutoffs), run.labels, "weighing")
            for extension in self.plan.extensions:
                reference = extension.judging_reference(run.reference, feedback) or reference
        draws = reference.draw(self.budget.judging, self.generators("judging"))
        return JudgingSet(source="fresh", points=draws, reference=reference.description)

    def _notify(self, stage: str, queries: int) -> None:
        progress = Progress(stage, queries, self.plan.budget)
        registry().manager.hook.copista_progress(progress=progress)
        if self.plan.progress:
            self.plan.progress(progress)
