"""The small runs on which components are tried."""

from collections.abc import Callable, Sequence
from typing import Any

import attrs
import numpy as np
import pandas as pd
from scipy.special import softmax

from copista import InputError, Result, Space, copy
from copista.forms import Encoder, Fitted, FittedRegressor, Linear
from copista.plugin import Candidate, CapacityController, CopyHypothesis, Points, Round, Sampler, Search, Task

_PLANE: dict[str, dict[str, Any]] = {name: {"type": "real", "min": -1, "max": 1} for name in "xy"}
_MIXED: dict[str, dict[str, Any]] = {
    "x": {"type": "real", "min": -1, "max": 1, "missing": 0.1},
    "y": {"type": "integer", "min": 18, "max": 90, "special": [999]},
    "job": {"type": "categorical", "levels": ["clerk", "cook", "NA"], "missing": 0.1},
    "owner": {"type": "boolean", "mean": 0.3},
    "since": {"type": "date", "min": "2020-01-01", "max": "2024-12-31"},
    "country": {"type": "constant", "value": "ES"},
}


@attrs.frozen
class Centroids(CopyHypothesis):
    """The nearest class mean, in as many features as the capacity says; on scores, least squares.

    It stands in where the family is no matter.
    """

    offers = ("scores", "anchor", "original scores")
    has_ladder: bool = True

    def capacities(self, task: Task) -> Sequence[float]:
        return (0, 1, 2) if self.has_ladder else ()

    def fit(self, task: Task) -> Fitted:
        encoder = Encoder.standardised(task.space, task.data)
        features = encoder.encode(task.data.points)
        if task.data.original_scores is not None:
            design = np.column_stack([features, np.ones(len(features))])
            solution = np.linalg.lstsq(design, task.data.original_scores)[0]
            return FittedRegressor(encoder, Linear(solution[:-1], solution[-1]), cutoffs=task.cutoffs)
        means = np.column_stack([features[task.data.labels == label].mean(axis=0) for label in range(task.classes)])
        if task.capacity is not None:
            means[int(task.capacity) :] = 0
        return Fitted(encoder, Linear(means, -(means**2).sum(axis=0) / 2))


@attrs.frozen
class PlainDraws(Sampler):
    """It stands in where the sampler is no matter."""

    def sample(self, round: Round) -> Points:
        return round.reference.draw(round.remaining, round.rng)


@attrs.frozen
class Unconstrained(CapacityController):
    """It stands in where the controller is no matter."""

    def select(self, search: Search) -> Candidate:
        return search.fit()


@attrs.frozen(eq=False)
class Case:
    title: str
    """Completes "tried on ..."."""
    advice: str
    """What usually goes wrong on it."""
    space: Space
    original: Callable[[pd.DataFrame], Any]
    budget: int = 300
    learn_from: str = "labels"

    def rows(self, size: int) -> pd.DataFrame:
        return self.space.decode(self.space.draw(size, np.random.default_rng(1)))

    def run(self, **settings: Any) -> tuple[Result, list[Any]]:
        """The result, and all that must come out the same when the run is repeated."""
        trace: list[Any] = []

        def original(rows: pd.DataFrame) -> Any:
            trace.append(self.space.encode(rows).tobytes())
            return self.original(rows)

        usual: dict[str, Any] = {
            "hypothesis": Centroids(),
            "sampler": PlainDraws(),
            "reference": "independent",
            "capacity": Unconstrained(),
        }
        usual["learn_from"] = self.learn_from
        result = copy(original, self.space, budget=self.budget, seed=0, threads=1, **(usual | settings))
        model = result.model
        return result, [trace, model.predict(self.rows(1_000)).tolist(), model.size]


PLAIN = Case("two real columns", "", Space.from_dict(_PLANE), lambda rows: rows.x + rows.y / 4 > 0)
MIXED = Case(
    "mixed types, missing values and three classes",
    "Points hold level codes, and NaN for missing: move them with the space's methods, and fit through an Encoder.",
    Space.from_dict(_MIXED),
    lambda rows: np.where(rows.job == "cook", "refer", np.where(rows.x > 0, "approve", "decline")),
)
ONE_CLASS = Case(
    "an original that gives one class",
    "Until there are two classes there is no copy and no boundary.",
    PLAIN.space,
    lambda rows: ["yes"] * len(rows),
)
TINY = Case(
    "a budget of 20",
    "A round may have one point, a class may have one, and there may be no validation point.",
    PLAIN.space,
    lambda rows: rows.x > 0.5,
    budget=20,
)
CASES = (PLAIN, MIXED, ONE_CLASS, TINY)

PROBABILITIES = Case(
    "the probabilities of three classes",
    "With scores, the copy is a Regressor that has task.cutoffs, and gives a column for each of the original's.",
    PLAIN.space,
    lambda rows: softmax(np.column_stack([2 * rows.x, rows.y, -rows.x]), axis=1),
    learn_from="scores",
)
NUMBER = Case(
    "a plain number, from mixed types",
    "One number comes as scores of shape (n, 1), and no rule cuts it.",
    MIXED.space,
    lambda rows: np.round(500 + 100 * rows.x.fillna(0) + 40 * (rows.job == "cook")),
    learn_from="scores",
)
SCORE_CASES = (PROBABILITIES, NUMBER)


def cases_for(learn_from: str) -> Sequence[Case]:
    if learn_from not in ("labels", "scores"):
        raise InputError(f"learn_from: must be 'labels' or 'scores'; got {learn_from!r:.80}")
    return CASES if learn_from == "labels" else SCORE_CASES
