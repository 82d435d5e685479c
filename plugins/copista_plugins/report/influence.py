"""Each column's influence and direction, from pairs of rows that differ in that column alone."""

from collections.abc import Iterator
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd
from scipy.special import bdtrc

from copista import Space
from copista.plugin import Array, Leveled, Points, Score
from copista_plugins.report.original import BudgetedOriginal
from copista_plugins.report.record import FinishedRun

_MOST_PAIRS, _LEAST_PAIRS, _MOST_ROWS = 2_000, 50, 200_000
_MOST_ASKED_COLUMNS = 12
_CHANCE = 0.01
_ONE_WAY = 0.75


def influence(run: FinishedRun, original: BudgetedOriginal | None, rng: np.random.Generator) -> dict[str, Any]:
    """Columns by falling influence. The original is asked about the excluded ones, and then about the strongest."""
    space = run.space
    base, what = run.typical(int(np.clip(_MOST_ROWS // len(space.columns), _LEAST_PAIRS, _MOST_PAIRS)), rng)
    donors, before = np.roll(base, 1, axis=0), run.predict(base)
    found: list[dict[str, Any]] = []
    for at, name in enumerate(space.names):
        pairs = _Pairs.of(space, at, base, donors)
        after = pairs.filled(before, run.predict(pairs.changed))
        found.append(
            {
                "name": name,
                "excluded": name not in run.model.space.names,
                "copy": pairs.share(before, after, what),
                "original": None,
                "directions": pairs.directions(before, after),
            }
        )
    found.sort(key=lambda column: -column["copy"]["value"])
    if original:
        _confirm(sorted(found, key=lambda column: not column["excluded"]), original, base, donors, what)
    return {"points": len(base), "measured_on": what, "columns": found}


def _confirm(
    columns: list[dict[str, Any]], original: BudgetedOriginal, base: Points, donors: Points, what: str
) -> None:
    space = original.run.space
    columns = columns[: min(max(original.remaining // _LEAST_PAIRS - 1, 1), _MOST_ASKED_COLUMNS)]
    size = min(original.remaining // (len(columns) + 1), len(base))
    asked = [_Pairs.of(space, space.names.index(column["name"]), base[:size], donors[:size]) for column in columns]
    parts = [base[:size], *(pairs.changed for pairs in asked)]
    before, *answers = np.split(original.labels(np.concatenate(parts)), np.cumsum([len(part) for part in parts[:-1]]))
    for column, pairs, labels in zip(columns, asked, answers, strict=True):
        after = pairs.filled(before, labels)
        column["original"] = pairs.share(before, after, what)
        for direction in column["directions"]:
            signs = pairs.signs(direction["when"], direction.get("level"))
            counts = _counts(signs, before, after, direction["towards"])
            direction["original"] = {**counts, "verdict": _verdict(counts["with"], counts["against"])}


def _verdict(agree: int, against: int) -> str:
    if _exceeds(agree, against):
        return "confirmed"
    return "reversed" if _exceeds(against, agree) else "unsettled"


@attrs.frozen(eq=False)
class _Pairs:
    """Base points, and each of them with one column's value taken from another point."""

    space: Space
    at: int
    old: Array
    new: Array
    allowed: Array
    moved: Array
    changed: Points
    """The second point of the pairs that `moved`. The others need no label."""

    @classmethod
    def of(cls, space: Space, at: int, base: Points, donors: Points) -> Self:
        old, new, points = base[:, at], donors[:, at], base.copy()
        points[:, at] = new
        allowed = space.allows(points)
        moved = allowed & (old != new) & ~(np.isnan(old) & np.isnan(new))
        return cls(space, at, old, new, allowed, moved, points[moved])

    def filled(self, before: Array, labels: Array) -> Array:
        after = before.copy()
        after[self.moved] = labels
        return after

    def share(self, before: Array, after: Array, what: str) -> dict[str, Any]:
        score = Score.share(int(np.sum(before != after)), int(self.allowed.sum()), what)
        return {"value": score.value if score.size else 0.0, "size": score.size, "upper": score.upper}

    def signs(self, when: str, level: Any) -> Array:
        """For each pair: 1 if it moves to a higher value, to the level or to missing; -1 if away; and else 0."""
        column = self.space.columns[self.at]
        if when == "missing":
            return np.asarray(np.isnan(self.new).astype(int) - np.isnan(self.old))
        if isinstance(column, Leveled):
            code = column.values.index(level)
            return np.asarray((self.new == code).astype(int) - (self.old == code))
        ends = np.column_stack([self.old, self.new])
        return np.where(Space((column, column)).on_line(ends).all(axis=1), np.sign(self.new - self.old), 0)

    def directions(self, before: Array, after: Array) -> list[dict[str, Any]]:
        """The one or two changes that most clearly push rows towards a label."""
        flipped, found = before != after, []
        labels = pd.unique(np.concatenate([before[flipped], after[flipped]])).tolist()
        for change in self._changes(flipped) if labels else ():
            signs = self.signs(change["when"], change.get("level"))[flipped]
            tried = [(label, _counts(signs, before[flipped], after[flipped], label)) for label in labels]
            label, counts = max(tried, key=lambda pair: _lead(pair[1]))
            if _exceeds(counts["with"], counts["against"]) and counts["with"] >= _ONE_WAY * sum(counts.values()):
                found.append({**change, "towards": label, "copy": counts, "original": None})
        found.sort(key=lambda direction: -_lead(direction["copy"]))
        return found[: 1 if len(np.unique(self.old)) == 2 else 2]

    def _changes(self, flipped: Array) -> Iterator[dict[str, Any]]:
        column = self.space.columns[self.at]
        if isinstance(column, Leveled):
            codes = np.union1d(self.old[flipped], self.new[flipped])
            yield from ({"when": "level", "level": column.values[int(code)]} for code in codes[~np.isnan(codes)][::-1])
        else:
            yield {"when": "higher"}
        yield {"when": "missing"}


def _counts(signs: Array, before: Array, after: Array, label: Any) -> dict[str, int]:
    """How many pairs gain the label with the change, and how many lose it."""
    votes = signs * ((after == label).astype(int) - (before == label))
    return {"with": int(np.sum(votes > 0)), "against": int(np.sum(votes < 0))}


def _lead(counts: dict[str, int]) -> int:
    return counts["with"] - counts["against"]


def _exceeds(one: int, other: int) -> bool:
    """The sign test."""
    return one > other and bool(bdtrc(one - 1, one + other, 0.5) < _CHANCE)
