"""Keep excluded columns from the hypothesis, while the original and the samplers have them all.

Without the excluded columns, a point has no one label. A fit to such labels learns noise, and a sampler that seeks
doubt spends everything on doubt that no query can remove. So a *guide*, a copy that reads every column and is never
kept, steers the run. It then votes over the excluded values, and the user's hypothesis is fitted to those votes.
"""

from collections.abc import Mapping
from typing import Any, Self

import attrs

from copista import InputError, Space
from copista.features import Faults, suggestion
from copista.plugin import Candidate, Copy, Evaluation, Fitter, HypothesisFitter, Points, Settings, Task, resolve
from copista_plugins.fairness.parity import Parity, constrained, cost_of
from copista_plugins.fairness.view import View
from copista_plugins.fairness.voting import Vote, with_every_class

_TRIAL_POINTS = 50


class ExcludingFitter(Fitter):
    def __init__(self, inner: Fitter, view: View, parity: Parity | None) -> None:
        self._inner, self._view, self._parity = inner, view, parity
        self._guide_fitter = HypothesisFitter(resolve("hypothesis", "auto"), resolve("capacity", "none"), view.whole)
        self._guide: Candidate | None = None
        self._vote: Vote | None = None
        self._unconstrained: Candidate | None = None

    @classmethod
    def checked(cls, inner: Fitter, settings: Settings, rows: Points) -> Self:
        """Raises the faults of `exclude` and `parity`."""
        space, exclude, faults, parity = inner.space, tuple(settings.exclude), Faults(), None
        for name in exclude:
            if name not in space.names:
                faults.add(f'exclude: no column "{name}".{suggestion(name, space.names)}')
        if set(space.names) <= set(exclude):
            faults.add("exclude: leaves the copy no column to read")
        with faults.under("parity"):
            parity = None if settings.parity is None else Parity.of(settings.parity)
        if parity:
            faults.add(*parity.faults(space, exclude, rows))
        if parity and settings.learn_from == "scores":
            faults.add('parity: changes decisions and not scores, so it needs learn_from="labels"')
        faults.raise_any()
        return cls(inner, View(space, exclude), parity)

    @property
    def space(self) -> Space:
        return self._view.space

    @property
    def settings(self) -> Mapping[str, Any]:
        return {**self._inner.settings, **({"parity": attrs.asdict(self._parity)} if self._parity else {})}

    def fit(self, task: Task) -> Candidate:
        """The guide for the next round or, in a final fit, the copy of its votes."""
        if self._parity and task.classes > 2:
            raise InputError(f"parity: needs an original with two classes, and this one has given {task.classes}")
        if self._guide is None and not task.final:  # a setting that the hypothesis refuses must not wait for the end
            self._fit_afresh(attrs.evolve(task, data=with_every_class(task.data[:_TRIAL_POINTS], task.data)))
        guiding = attrs.evolve(task, forms=None, anchor=0.0, state=task.state.setdefault("guide", {}))
        self._guide = self._guide_fitter.fit(guiding)
        if not (task.final or task.anchor):
            return self._guide

        self._vote = Vote.of(self._guide.copy, self._view, task)
        # An anchor pulls towards the last copy. So under one, the copy is fitted in every round, and remembered.
        state = task.state.setdefault("anchored", {}) if task.anchor else {}
        voted = attrs.evolve(task, data=self._vote.relabelled(task.data), state=state)
        self._unconstrained = self._inner.fit(self._view.task(voted))
        if not task.final:
            return self._guide
        if self._parity:
            return constrained(self._parity, self._vote, task, self._unconstrained, self._fit_afresh)
        return self._unconstrained

    def guide(self, candidate: Candidate) -> Copy:
        assert self._guide
        return self._guide.copy

    def findings(self, evaluation: Evaluation) -> Mapping[str, Any]:
        if not (self._vote and self._unconstrained and self._guide):
            return {}
        found: dict[str, Any] = {"floor": self._vote.floor(evaluation.synthetic)}
        if evaluation.real:
            found["real_floor"] = self._vote.floor(evaluation.real)
        if self._parity and len((compared := evaluation.real or evaluation.synthetic).points):
            unconstrained = self._unconstrained.copy.predict(self._view.points(compared.points))
            found["parity"] = cost_of(self._parity, self._guide.task, compared, unconstrained)
        return {name: finding for name, finding in found.items() if finding}

    def _fit_afresh(self, task: Task) -> Candidate:
        return self._inner.fit(self._view.task(attrs.evolve(task, anchor=0.0, state={})))
