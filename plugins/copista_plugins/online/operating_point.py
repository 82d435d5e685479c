"""Move a copy's decisions between its classes, by adding a constant to each class's score, or by a new threshold."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from numbers import Real
from typing import Any, Self, TypeAlias, cast

import attrs
import numpy as np

from copista import InputError
from copista.forms import Cutoffs, Fitted, FittedRegressor, Form, Kernel, Linear, Network, Rules, Trees
from copista.plugin import Array, Labels, Points, Scored

_SWEEPS = 20
_TOLERANCE = 0.05

_Loss: TypeAlias = Callable[[Array, int], Array]
"""From the recalls at each offset that a class could take, and that class: how far each is from what is wanted."""


@attrs.frozen(eq=False)
class Target:
    """The operating point that the user asked for."""

    loss: _Loss
    movable: Sequence[int]
    """The classes whose scores may be shifted."""
    is_missed: Callable[[Array], bool]
    """Whether the recalls that were reached are too far from it."""

    @classmethod
    def of(cls, recall: Any, costs: Any, labels: Sequence[Any], counts: Array) -> Self:
        """From the arguments of `set_operating_point`, and the number of rows of each class."""
        if faults := list(_faults(recall, costs, labels, counts)):
            raise InputError.of(faults)
        # Only differences between scores matter, so with two classes it is enough to move one.
        every = range(int(len(labels) == 2), len(labels))
        if costs is not None:
            class_costs = counts * np.array([costs.get(label, 1) for label in labels])
            return cls(lambda recalls, _: (1 - recalls) @ class_costs, every, lambda _: False)
        if recall == "equal":
            return cls(
                lambda recalls, code: np.abs(recalls[:, code] - recalls.mean(axis=1)),
                every,
                lambda recalls: bool(np.ptp(recalls) > _TOLERANCE + 1 / counts.min()),
            )
        ((label, share),) = recall.items()
        code = labels.index(label)
        return cls(
            lambda recalls, _: np.where(recalls[:, code] >= share - 1e-12, recalls[:, code] - recalls.sum(1), np.inf),
            [code],
            lambda recalls: bool(
                recalls[code] > share + _TOLERANCE + 1 / counts[code] and _takes_every_row(recalls, code)
            ),
        )


def _takes_every_row(recalls: Array, code: int) -> bool:
    return bool(np.delete(recalls, code).max() == 0)


def _faults(recall: Any, costs: Any, labels: Sequence[Any], counts: Array) -> Iterator[str]:
    name, given = ("recall", recall) if costs is None else ("costs", costs)
    if (recall is None) == (costs is None):
        yield 'give either recall ("equal", or {label: share}) or costs ({label: the cost of missing it})'
    elif not isinstance(given, Mapping):
        if name == "costs" or not isinstance(given, str) or given != "equal":
            allowed = '"equal" or {label: share}' if name == "recall" else "{label: the cost of missing it}"
            yield f"{name}: must be {allowed}; got {given!r:.80}"
    elif name == "recall" and len(given) != 1:
        yield f"recall: takes one label; got {len(given)}"
    else:
        for label, value in given.items():
            if label not in labels:
                yield f"{name}: the copy has no class {label!r}. Its classes are {list(labels)!r:.200}"
            elif not isinstance(value, Real) or not 0 < float(value) <= (1 if name == "recall" else 1e12):
                yield f"{name}: must be above 0 and at most {1 if name == 'recall' else '1e12'}; got {value!r:.80}"
    if absent := [label for label, count in zip(labels, counts, strict=True) if not count]:
        yield f"labels: every class needs a row, and there is none of {absent!r:.200}"


def with_best_offsets(copy: Scored, points: Points, codes: Labels, target: Target) -> Scored:
    """The copy, with the offsets that best meet the target on these rows. A plain form takes them into its bias."""
    plain = copy if isinstance(copy, Fitted) else None
    scores = (plain.form.scores(plain.encoder.encode(points)) if plain else copy.scores(points)).astype(float)
    offsets = _best_offsets(scores, codes, target)
    return attrs.evolve(plain, form=_shifted(plain.form, offsets)) if plain else _Shifted(copy, offsets)


def with_best_threshold(copy: FittedRegressor, points: Points, codes: Labels, target: Target) -> FittedRegressor:
    """A copy of scores with two labels, cut at the threshold that best meets the target. Its scores do not change."""
    scores = copy.original_scores(points)[:, -1]
    present = copy.cutoffs.thresholds[0] if copy.cutoffs.thresholds else float(np.median(scores))
    spread = float(np.abs(scores - present).mean()) or 1.0  # the search takes scores of about 1
    offsets = _best_offsets(np.outer((scores - present) / spread, [0, 1]), codes, target)
    return attrs.evolve(copy, cutoffs=Cutoffs((present + spread * float(offsets[0] - offsets[1]),)))


def _best_offsets(scores: Array, codes: Labels, target: Target) -> Array:
    """One class at a time, until none moves."""
    offsets = np.zeros(scores.shape[1])
    for _ in range(_SWEEPS):
        before = offsets.copy()
        for code in target.movable:
            steps, recalls = _choices(scores + offsets, codes, code)
            offsets[code] += steps[np.lexsort([np.abs(steps), target.loss(recalls, code)])[0]]
        if np.array_equal(before, offsets):
            break
    return offsets


def _choices(scores: Array, codes: Labels, code: int) -> tuple[Array, Array]:
    """Each step in one class's score that decides the rows in its own way, and every class's recall after it."""
    others = np.where(np.arange(scores.shape[1]) == code, -np.inf, scores)
    needed = others.max(axis=1) - scores[:, code]
    # Rows that only rounding tells apart stay together, or an export could part them in another way.
    ranked = np.sort(needed)
    ends = np.flatnonzero(np.diff(ranked) > 1e-5 * (1 + np.abs(ranked[1:])))
    lows, highs = np.append(ranked[0] - 1, ranked[[*ends, -1]]), np.append(ranked[[0, *(ends + 1)]], ranked[-1] + 1)
    steps = np.where((lows < 0) & (highs > 0), 0.0, (lows + highs) / 2)
    recalls = np.empty((len(steps), scores.shape[1]))
    for label in range(scores.shape[1]):
        affected = np.sort(needed[(codes == label) & ((label == code) | (others.argmax(axis=1) == label))])
        taken = np.searchsorted(affected, steps)
        recalls[:, label] = (taken if label == code else len(affected) - taken) / np.sum(codes == label)
    return steps, recalls


def _shifted(form: Form, offsets: Array) -> Form:
    if isinstance(form, Network):
        return attrs.evolve(form, layers=(*form.layers[:-1], _with_offsets(form.layers[-1], offsets)))
    if isinstance(form, Kernel):
        return attrs.evolve(form, output=cast(Linear | Network, _shifted(form.output, offsets)))
    if isinstance(form, Trees):
        bias = form.bias + offsets
        return attrs.evolve(form, bias=bias - bias.min() if form.link == "share" else bias)  # no share is negative
    if isinstance(form, Rules):  # whose scores are 1 and 0, so a class can only lose all its rules
        outcomes = (np.eye(form.classes)[form.outcomes] + offsets).argmax(axis=1)
        return attrs.evolve(form, outcomes=outcomes.astype(form.outcomes.dtype))
    assert isinstance(form, Linear)
    return _with_offsets(form, offsets)


def _with_offsets(layer: Linear, offsets: Array) -> Linear:
    return attrs.evolve(layer, bias=(layer.bias + offsets).astype(layer.bias.dtype))


@attrs.frozen(eq=False)
class _Shifted(Scored):
    inner: Scored
    offsets: Array

    def scores(self, points: Points) -> Array:
        return np.asarray(self.inner.scores(points) + self.offsets)

    @property
    def size(self) -> int:
        return self.inner.size
