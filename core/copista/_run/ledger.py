"""The ledger: the only way to the oracle. It pays once for a point, and never past the budget."""

from collections.abc import Callable
from itertools import groupby
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from copista._base.arrays import Array, Labels, Points
from copista._base.labelled import Answers
from copista._contracts.classes import Classes
from copista._contracts.oracle import Decision
from copista._folder.journal import Paid
from copista._folder.leg import Leg
from copista._run.caller import Caller
from copista._run.index import UNKNOWN, Index, fingerprints
from copista._run.replies import REJECTED, Reply
from copista._run.shelf import Shelf
from copista._space.space import Space

Purpose: TypeAlias = Literal["training", "validation", "judging"]


class Ledger:
    def __init__(
        self,
        caller: Caller | None,
        space: Space,
        budget: int,
        notify: Callable[[str, int], None],
        leg: Leg,
        decision: Decision | None = None,
    ) -> None:
        self._caller, self._space, self._notify, self._decision = caller, space, notify, decision
        self._index = Index()
        # Batches come back in any order. Their labels are coded as they arrive, and recoded in the points' order.
        self._arrivals = Classes()
        self._set_aside = Index()
        """Earlier legs' answers that this one has not taken up, by their codes of arrival."""
        self.leg = leg
        self.budget = budget
        self.spent = sum(len(paid.points) for paid in leg.inherited)
        self.rejected = sum(int(np.sum(paid.reply.codes == REJECTED)) for paid in leg.inherited)
        self.reserved = 0
        """Queries that only judging may spend."""
        self.classes = Classes()
        self.training = Shelf(len(space.columns))
        self.validation = Shelf(len(space.columns))

    @property
    def remaining(self) -> int:
        return max(self.budget - self.reserved - self.spent, 0)

    def query(
        self, points: Points, purpose: Purpose = "training", most: int | None = None, real: bool = False
    ) -> Answers:
        """Label points, paying for at most `most` new ones. A known point is free.

        Real rows are sent as they are; other points are snapped first. A point is left out if it is past the limit,
        breaks a constraint or is rejected.
        """
        points = points if real else self._space.snap(points)
        prints = fingerprints(points)
        new = self._new(prints)
        if self._space.constraints:
            new = new[self._space.allows(points[new])]
        if (free := (aside := self._set_aside.get(prints[new])) != UNKNOWN).any():
            self._record(points[new[free]], prints[new[free]], self._recoded(aside[free]), purpose, real)
            new = new[~free]
        allowed = self.budget - self.spent if purpose == "judging" else self.remaining
        new = new[: allowed if most is None else min(most, allowed)]
        new_points = _taken(points, new)
        self._record(new_points, prints[new], self.ask(new_points, purpose, real), purpose, real)
        labels = self._index.get(prints)
        index = np.flatnonzero(labels >= 0)
        if purpose == "validation":  # repeats count each time that they are drawn, as they do in traffic
            self.validation.add(points[index], labels[index], real)
        return Answers(_taken(points, index), labels[index], index)

    def enter(self, points: Points, labels: Array) -> None:
        """Take real rows whose labels are known, at no cost."""
        prints = fingerprints(points)
        new = self._new(prints)
        self._record(points[new], prints[new], self.classes.codes(labels[new]), "training", real=True)

    def inherit(self, use: Callable[[str, bool, Array], tuple[Purpose, Array]]) -> None:
        """Take the answers of earlier legs. Given their purpose, whether they are real and their fingerprints, `use`
        says what they are for now, and which of them to set aside until they are queried."""
        paid = [call for call in self.leg.inherited if call.purpose != "check"]
        paid.sort(key=lambda call: call.purpose == "validation")  # last, as only a class that training lacks is moved
        for (was, real), group in groupby(paid, lambda call: (call.purpose, call.real)):
            calls = list(group)
            points = np.concatenate([call.points for call in calls])
            prints, codes = fingerprints(points), np.concatenate([self._arrived(call.reply) for call in calls])
            purpose, aside = use(was, real, prints)
            self._set_aside.add(prints[aside], codes[aside])
            new = self._new(prints)
            new = new[~aside[new]]
            labels = self._recoded(codes[new])
            self._record(points[new], prints[new], labels, purpose, real)
            if purpose == "validation":
                self.validation.add(points[new[labels >= 0]], labels[labels >= 0], real)

    def ask(self, points: Points, purpose: str = "check", real: bool = False) -> Labels:
        """Pay for the labels of these points, known or not, and record them only in the folder."""
        assert len(points) <= self.budget - self.spent
        codes = np.full(len(points), UNKNOWN, dtype=np.intp)
        if not len(points):
            return codes
        for paid in self.leg.recall(points, purpose):
            codes[paid.positions] = self._paid_for(paid.reply)
        if len(lacking := np.flatnonzero(codes == UNKNOWN)):
            assert self._caller
            unpaid, shared = _taken(points, lacking), {"query": self.leg.query, "of": len(points)}
            for span, reply in self._caller.call(len(unpaid), lambda span: self._space.decode(unpaid[span])):
                at = lacking[span]
                self.leg.keep(
                    Paid(**shared, positions=at, purpose=purpose, real=real, points=unpaid[span], reply=reply)
                )
                codes[at] = self._paid_for(reply)
        return self._recoded(codes)

    def is_known(self, points: Points) -> Array:
        known: Array = self._index.get(fingerprints(points)) != UNKNOWN
        return known

    def cost(self, points: Points) -> int:
        """The queries that these real rows would take."""
        prints = fingerprints(points)
        return int(np.sum(self._set_aside.get(prints[self._new(prints)]) == UNKNOWN))

    def _paid_for(self, reply: Reply) -> Labels:
        self.spent += len(reply.codes)
        self.rejected += int(np.sum(reply.codes == REJECTED))
        codes = self._arrived(reply)
        self._notify("querying", self.spent)
        return codes

    def _arrived(self, reply: Reply) -> Labels:
        reply = reply.decided(self._decision)
        return np.append(self._arrivals.codes(np.array(reply.labels, dtype=object)), [REJECTED] * 2)[reply.codes]

    def _recoded(self, arrived: Labels) -> Labels:
        order = pd.unique(arrived)
        order = order[order != REJECTED]
        codes = np.full(len(self._arrivals) + 2, REJECTED, dtype=np.intp)
        codes[order] = self.classes.codes(np.array(self._arrivals.labels, dtype=object)[order])
        return codes[arrived]

    def _new(self, prints: Array) -> Array:
        """The position at which each unknown point first comes."""
        return np.flatnonzero((self._index.get(prints) == UNKNOWN) & ~pd.Index(prints).duplicated())

    def _record(self, points: Points, prints: Array, codes: Labels, purpose: Purpose, real: bool) -> None:
        self._index.add(prints, codes)
        if purpose == "training":
            accepted = np.flatnonzero(codes != REJECTED)
            self.training.add(_taken(points, accepted), codes[accepted], real)
        elif purpose == "validation":
            # A class that training has not met is worth more there, and keeps its codes free of gaps.
            novel = codes > self.training.content.labels.max(initial=-1)
            self.training.add(points[novel], codes[novel], real)


def _taken(points: Points, positions: Array) -> Points:
    return points if len(positions) == len(points) else points[positions]
