"""The ledger: the only way to the oracle. It pays once for a point, and never past the budget."""

from collections.abc import Callable
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from copista._arrays import Array, Labels, Points
from copista._labelled import Answers
from copista._run.answers import Classes
from copista._run.caller import Caller
from copista._run.index import UNKNOWN, Index, fingerprints
from copista._run.shelf import Shelf
from copista._space.space import Space

Purpose: TypeAlias = Literal["training", "validation", "judging"]


class Ledger:
    def __init__(self, caller: Caller | None, space: Space, budget: int, notify: Callable[[str, int], None]) -> None:
        self._caller, self._space, self._notify = caller, space, notify
        self._index = Index()
        self.budget = budget
        self.spent = 0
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
        """Label points, paying for at most `most` new ones. A known point is free, and one past the limit is left out.

        Real rows are sent as they are; other points are snapped first.
        """
        points = points if real else self._space.snap(points)
        prints = fingerprints(points)
        allowed = self.budget - self.spent if purpose == "judging" else self.remaining
        new = self._new(prints)[: allowed if most is None else min(most, allowed)]
        new_points = _taken(points, new)
        self._record(new_points, prints[new], self.ask(new_points), purpose, real)
        labels = self._index.get(prints)
        index = np.flatnonzero(labels != UNKNOWN)
        if purpose == "validation":  # repeats count each time that they are drawn, as they do in traffic
            self.validation.add(points[index], labels[index], real)
        return Answers(_taken(points, index), labels[index], index)

    def enter(self, points: Points, labels: Array) -> None:
        """Take real rows whose labels are known, at no cost."""
        prints = fingerprints(points)
        new = self._new(prints)
        self._record(points[new], prints[new], self.classes.codes(labels[new]), "training", real=True)

    def ask(self, points: Points) -> Labels:
        """Pay for the labels of these points, known or not, and record nothing else."""
        assert len(points) <= self.budget - self.spent
        codes = [np.empty(0, dtype=np.intp)]
        for labels in self._caller.call(points) if self._caller else ():
            self.spent += len(labels)
            codes.append(self.classes.codes(labels))
            self._notify("querying", self.spent)
        return np.concatenate(codes)

    def is_known(self, points: Points) -> Array:
        known: Array = self._index.get(fingerprints(points)) != UNKNOWN
        return known

    def _new(self, prints: Array) -> Array:
        """The position at which each unknown point first comes."""
        return np.flatnonzero((self._index.get(prints) == UNKNOWN) & ~pd.Index(prints).duplicated())

    def _record(self, points: Points, prints: Array, codes: Labels, purpose: Purpose, real: bool) -> None:
        self._index.add(prints, codes)
        if purpose == "training":
            self.training.add(points, codes, real)
        elif purpose == "validation":
            # A class that training has not met is worth more there, and keeps its codes free of gaps.
            novel = codes > self.training.content.labels.max(initial=-1)
            self.training.add(points[novel], codes[novel], real)


def _taken(points: Points, positions: Array) -> Points:
    return points if len(positions) == len(points) else points[positions]
