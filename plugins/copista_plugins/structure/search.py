"""The search as a whole: which form to pursue, when to give up, and when a form has passed."""

from typing import NamedTuple

import attrs
import numpy as np

from copista.plugin import Labelled, Run
from copista_plugins.probing import AnswerLog, Outcome, Tester, looks_chosen
from copista_plugins.structure.card_learner import CardLearner
from copista_plugins.structure.edges import EdgeFinder
from copista_plugins.structure.evidence import pairs_for
from copista_plugins.structure.learner import Learner
from copista_plugins.structure.linear_learner import LinearLearner
from copista_plugins.structure.rule_learner import RuleLearner, TreeLearner
from copista_plugins.structure.survey import Survey, looks_trained, looks_written_by_hand
from copista_plugins.structure.system_learner import SystemLearner

_FEW_WEIGHTS = 175
_MOST_ROUNDS, _MOST_LINEAR_ROUNDS, _RAMP_ROUNDS = 45, 6, 3
_SYSTEM_ROUNDS = (4, 10)
_MOST_CUTS = 120
_NEAR, _PATIENCE = 0.06, 5  # the share of the answers that a system may leave unexplained, and for how many rounds
# In conditions. The likelier it is that a person wrote the original, the longer the search bears with a long form.
_MOST_SIZE, _MOST_SIZE_IF_UNKNOWN, _MOST_SIZE_BY_HAND = 175, 300, 450
_AMPLE_BUDGET = 7_000
_LARGE, _GROWTH = 125, 1.15  # a form this large that still grows by this factor in a round will not settle
_SMALL = 30  # a rule list this short is unlikely to be overtaken by a much larger tree
_NOISE = 10  # unexplained answers, of which an original without noise does not leave so many round after round
_FAR_OFF = 0.13  # of the answers. So many unexplained mark an ensemble; one tree seldom leaves half as many.
_MOST_EVIDENCE = 250  # queries, kept back for the pairs
_MOST_UNEXPLAINED, _MOST_RECENT_ERROR = 3, 0.01  # in a form that is kept although the budget ended before its tests
_SLANTED = "the edges between the labels are slanted"


@attrs.frozen
class Finding:
    """A form, and how it did in its last tests."""

    learner: Learner
    outcome: Outcome


class _Round(NamedTuple):
    """The size of a round's best form, the answers that it left unexplained, and the thresholds known by then."""

    size: float
    unexplained: int
    cuts: int


class Search:
    """Rounds of fitting, testing and probing the mistakes, until a form passes or none is likely to."""

    def __init__(self, run: Run, log: AnswerLog, finder: EdgeFinder, draws: Labelled, only_sums: bool) -> None:
        """`draws` are labelled draws from the reference, of two classes or more."""
        self._run = run
        self._log = log
        self._finder = finder
        self._draws = draws
        self._only_sums = only_sums
        self._budget = run.remaining
        self._forms = ("linear", "trees") if run.forms is None else run.forms
        self._tester = Tester(run, log, kept_back=min(_MOST_EVIDENCE, self._budget // 20))
        self.obstacle = "no form fitted the answers"
        """Why the search gave up, if it has."""

    def find(self) -> Finding | None:
        """The form of the original, or None if it seems to have no short one."""
        linear = LinearLearner(self._log, self._finder.draws, lambda: self._tester.remaining)
        if "linear" not in self._forms or not linear.is_affordable:
            return self._pursue_thresholds()
        if linear.weights > _FEW_WEIGHTS:  # they are slow to fit, so it is first seen whether the edges are slanted
            finding = self._pursue_thresholds()
            if finding or (self._finder.edges and not self._finder.slanted):
                return finding
        linear.fit(thorough=False)
        # One threshold, one ratio, or one threshold for each class is linear too, but reads better as rules.
        if not linear.is_short or linear.slopes <= 2 or (self._log.classes > 2 and linear.has_upright_edges):
            finding = self._pursue_thresholds()
            if finding or not linear.is_short:
                return finding
        return self._pursue_linear(linear)

    def _pursue_linear(self, learner: LinearLearner) -> Finding | None:
        for _ in range(_MOST_LINEAR_ROUNDS):
            learner.fit(thorough=True)
            if not learner.is_short:
                return self._pursue_thresholds()
            if not (outcome := self._tested(learner)).mistakes:
                return Finding(learner, outcome) if outcome.is_passed else None
        return None

    def _pursue_thresholds(self) -> Finding | None:
        log, draws = self._log, self._finder.draws
        has_been_tried = bool(self._finder.edges)
        if has_been_tried or "trees" not in self._forms:
            return None
        if self._only_sums and self._finder.vocabulary.cuts:
            return self._rounds([CardLearner(log, draws)]) or self._pursue_system()
        survey = Survey(log, self._finder, self._draws.points, self._draws.labels)
        if not survey.is_promising(first_wave=int(np.clip(self._budget // 600, 6, 16))):
            self.obstacle = _SLANTED if self._finder.is_mostly_slanted else "the original has too many thresholds"
            card = CardLearner(log, draws)
            if not (self._may_have_ramp() and card.is_affordable(self._budget)):
                return None
            return self._rounds([card]) or self._pursue_system()
        usual = int(np.bincount(self._draws.labels).argmax())
        learners: list[Learner] = [RuleLearner(log, draws, usual, self._run.labels), TreeLearner(log, draws, usual)]
        if (card := CardLearner(log, draws)).is_affordable(self._budget):
            learners.append(card)
        return self._rounds(learners) or self._pursue_system()

    def _may_have_ramp(self) -> bool:
        """Until a ramp has been recognised, it looks like a trained model's thresholds, but in one column only."""
        odd = [cut.quantity for cut in self._finder.vocabulary.cuts if not looks_chosen(cut.threshold)]
        is_upright = self._finder.slanted < len(odd) and not self._finder.is_mostly_slanted
        return len(set(odd)) == 1 and is_upright and self._budget >= _AMPLE_BUDGET

    def _pursue_system(self) -> Finding | None:
        """Where no one form fits, the original may be rules before a card, or a card for each of two segments."""
        system = self._new_system()
        return self._rounds([system]) if system else None

    def _new_system(self) -> SystemLearner | None:
        run, log, finder = self._run, self._log, self._finder
        can_be_held = run.target is None or "programs" in run.target.supports
        is_trained = finder.is_mostly_slanted or looks_trained(finder.vocabulary)
        if is_trained or not can_be_held or not CardLearner(log, finder.draws).is_affordable(self._tester.remaining):
            return None
        return SystemLearner(log, finder.draws)

    def _rounds(self, learners: list[Learner]) -> Finding | None:
        thorough = False
        history: list[_Round] = []
        for count in range(_MOST_ROUNDS):
            self._finder.draws.refresh()
            is_last = not self._tester.remaining
            for learner in learners:
                learner.fit(thorough or is_last)
            best = min(learners, key=lambda learner: learner.size)
            learners = [learner for learner in learners if self._may_catch_up(learner, best, count)]
            # A long rule list or tree may only be spelling out such a system.
            if (
                count in _SYSTEM_ROUNDS
                and best.size > 2 * _SMALL
                and isinstance(best, RuleLearner | TreeLearner)
                and (system := self._new_system())
            ):
                system.fit(thorough=True)
                if not system.unexplained and system.size < best.size:
                    return self._rounds([system])
            history.append(_Round(best.size, best.unexplained, len(self._finder.vocabulary.cuts)))
            if is_last:
                return self._unconfirmed(best)
            if obstacle := self._stalled(history) if isinstance(best, SystemLearner) else self._hopeless(history):
                self.obstacle = obstacle
                return None
            outcome = self._tested(best)
            if outcome.is_passed and best.is_short and not best.unexplained:
                return Finding(best, outcome)
            thorough = thorough or not outcome.mistakes
            self._probe(best, outcome)
        return None

    def _may_catch_up(self, learner: Learner, best: Learner, count: int) -> bool:
        """The first sizes say little, since thresholds are still missing. A tree suffers from that the most."""
        is_trained = not looks_written_by_hand(self._finder.vocabulary)
        if isinstance(learner, TreeLearner) and isinstance(best, RuleLearner) and is_trained and count < 3:
            return best.size > _SMALL or learner.size < 2 * best.size
        return bool(learner.size <= (1.15 + 2 / (1 + count) ** 1.5) * best.size + 5)

    def _hopeless(self, history: list[_Round]) -> str | None:
        """Why to give up, if at all."""
        if len(history) <= _RAMP_ROUNDS and self._may_have_ramp():
            return None
        sizes, unexplained, cuts = zip(*history, strict=True)
        has_most_cuts = len(cuts) > 1 and cuts[-1] < _GROWTH * cuts[-2]  # an ensemble keeps showing new ones
        vocabulary = self._finder.vocabulary
        if self._only_sums:
            is_long = False  # a card's size counts its mistakes, which fall as its thresholds are found
        elif looks_written_by_hand(vocabulary):
            is_long = len(sizes) > 3 and sizes[-1] > _MOST_SIZE_BY_HAND
        elif (has_most_cuts or not looks_trained(vocabulary)) and self._budget >= _AMPLE_BUDGET:
            is_long = len(sizes) > 1 and sizes[-1] > _MOST_SIZE_IF_UNKNOWN
        else:
            is_growing = len(sizes) in (3, 4) and sizes[-1] > max(_LARGE, _GROWTH * sizes[-2])
            is_long = is_growing or sizes[-1] > _MOST_SIZE * (1 if 1 < len(sizes) < 6 else 2)
        is_noisy = len(sizes) > (9 if self._only_sums else 5) and min(unexplained[-4:]) >= _NOISE
        is_far_off = looks_trained(vocabulary) and unexplained[-1] > _FAR_OFF * len(self._log)
        if is_long or len(vocabulary.cuts) > _MOST_CUTS:
            return "the form kept growing"
        if is_noisy or is_far_off:
            return "too many answers fitted no rule"
        return _SLANTED if self._finder.is_mostly_slanted else None

    def _stalled(self, history: list[_Round]) -> str | None:
        """A system starts from many answers, so it must be close at once, and then keep closing in."""
        unexplained = [one.unexplained for one in history]
        is_far_off = min(unexplained[-3:]) > _NEAR * len(self._log)
        is_stuck = len(history) >= _PATIENCE and min(unexplained[-_PATIENCE:]) >= _NOISE
        return "too many answers fitted no rule" if is_far_off or is_stuck else None

    def _tested(self, learner: Learner) -> Outcome:
        """A form that passes is also tested on the pairs that are to be its evidence."""
        outcome = self._tester.test(learner.predict, learner.tests, learner.is_short and not len(learner.misfits))
        if outcome.is_passed and learner.is_short and not learner.unexplained:
            if not isinstance(learner, LinearLearner):
                pairs = pairs_for(learner.claims(), learner.predict, self._finder.draws, self._run.rows)
                self._log.run([self._finder.narrow(pair) for _, pair in pairs if len(pair)])
            self._add_evidence(learner, outcome)
        return outcome

    def _add_evidence(self, learner: Learner, outcome: Outcome) -> None:
        self._tester.add_cases(
            learner.predict, pairs_for(learner.claims(), learner.predict, self._finder.draws, self._run.rows), outcome
        )

    def _unconfirmed(self, learner: Learner) -> Finding | None:
        """With no query left, a form is kept only if it explains nearly every answer and was seldom wrong."""
        if learner.unexplained > _MOST_UNEXPLAINED or self._tester.recent_error > _MOST_RECENT_ERROR:
            self.obstacle = "the budget ended first"
            return None
        self._add_evidence(learner, outcome := Outcome())
        return Finding(learner, outcome)

    def _probe(self, learner: Learner, outcome: Outcome) -> None:
        """Look for unknown thresholds near the mistakes, and for more cases like those that no rule explains."""
        log, finder, rng = self._log, self._finder, self._finder.rng
        mistakes = [outcome.mistakes[at] for at in rng.permutation(len(outcome.mistakes))[:16]]
        suspects = [(log.points[at], log.answers[at]) for at in rng.permutation(learner.suspects)[:12]]
        probes = [finder.around(point, label) for point, label in mistakes + suspects]
        if not isinstance(learner, CardLearner):
            probes += [finder.walk(point, label) for point, label in mistakes[:4] + suspects[:4]]
        log.run(probes)
