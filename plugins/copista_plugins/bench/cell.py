"""One run of the grid, and its figures."""

import time
import warnings
from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from copista import Model, ScoreFidelity, copy
from copista.features import Classes
from copista.plugin import Compared, Evaluation, Metric, Score, name_of
from copista_plugins.bench.problems import AnsweredRows, FittedOriginal, Problem
from copista_plugins.bench.spec import metrics_of

NAMES = ("problem", "original", "method", "budget", "seed")
COUNTS = ("queries", "points", "size")
SHARES = (
    "error",
    "balanced_error",
    "constant_error",
    "training_rows_error",
    "synthetic_error",
    "synthetic_balanced_error",
    "original_accuracy",
    "accuracy",
    "estimated_accuracy",
)
SCORE_ERRORS = ("score_error", "constant_score_error", "score_rank_correlation", "synthetic_score_error")
TIMES = ("seconds", "cpu_seconds")


@attrs.frozen
class Cell:
    """One method on one problem and original, with one budget and seed."""

    problem: str
    original: str
    method: str
    budget: int
    seed: int
    arguments: Mapping[str, Any] = attrs.field(eq=False)
    metrics: tuple[Any, ...] = attrs.field(eq=False)
    threads: int = attrs.field(eq=False)

    def __str__(self) -> str:
        return f"{self.method} on {self.problem} ({self.original}), budget {self.budget}, seed {self.seed}"


@attrs.frozen
class _EvaluationRecorder(Metric):
    """Keeps the evaluation, so that the test rows can be added to it once the run is over."""

    kept: list[Evaluation] = attrs.field(factory=list)

    def score(self, evaluation: Evaluation) -> Score:
        self.kept.append(evaluation)
        return evaluation.synthetic.fidelity()


def run_cell(cell: Cell, problem: Problem) -> dict[str, float]:
    """Make the copy, and give its figures by the names of their columns."""
    original: Any = problem.original
    if cell.arguments.get("learn_from") == "scores":
        original = original.scores
    recorder, started = _EvaluationRecorder(), (time.perf_counter(), time.process_time())
    fixed: dict[str, Any] = {"budget": cell.budget, "seed": cell.seed, "threads": cell.threads, "metrics": [recorder]}
    with warnings.catch_warnings(action="ignore"):
        result = copy(original, problem.space, **fixed, **cell.arguments)
    times = (time.perf_counter() - started[0], time.process_time() - started[1])

    (evaluation,) = recorder.kept
    test = _compared(evaluation, problem.test, "real test rows")
    fidelity, original_accuracy = test.fidelity(), np.mean(problem.test.answers == problem.test.truth)
    shares = {
        "error": fidelity.error,
        "balanced_error": fidelity.balanced_error,
        "constant_error": fidelity.constant_error,
        "training_rows_error": _compared(evaluation, problem.training, "training rows").fidelity().error,
        "synthetic_error": result.fidelity.error,
        "synthetic_balanced_error": result.fidelity.balanced_error,
        "original_accuracy": original_accuracy,
        "accuracy": np.mean(np.array(test.classes, dtype=object)[test.copy] == problem.test.truth.astype(object)),
        "estimated_accuracy": original_accuracy * (1 - result.fidelity.error),
    }
    for metric in metrics_of(cell.metrics):
        shares[metric_column(metric)] = metric.score(attrs.evolve(evaluation, real=test)).value
    if result.score_fidelity:
        found = _score_fidelity(result.model, problem)
        errors = (found.error, found.constant_error, found.rank_correlation, result.score_fidelity.error)
        shares |= dict(zip(SCORE_ERRORS, errors, strict=True))
    counts = (result.queries, result.history[-1].points, result.model.size)
    figures = {**dict(zip(COUNTS, counts, strict=True)), **shares, **dict(zip(TIMES, times, strict=True))}
    return {name: float(value) for name, value in figures.items()}


def metric_column(metric: Metric) -> str:
    """The name of a metric's column in cells.csv."""
    return f"metric:{name_of(metric)}"


def _score_fidelity(model: Model, problem: Problem) -> ScoreFidelity:
    assert isinstance(problem.original, FittedOriginal)
    rows = problem.space.decode(problem.test.points)
    with warnings.catch_warnings(action="ignore"):  # test rows may lie outside the range of the training rows
        return ScoreFidelity.between(
            problem.original.scores(rows).to_numpy(), model.predict_scores(rows, guess=True), "test rows"
        )


def _compared(evaluation: Evaluation, rows: AnsweredRows, where: str) -> Compared:
    classes = Classes(evaluation.synthetic.classes)  # the run's codes, and then any class that it never met
    theirs, ours = classes.codes(rows.answers), evaluation.copy.predict(rows.points)
    return Compared(
        points=rows.points, original=theirs, copy=ours, classes=classes.labels, measured_on=where, truth=rows.truth
    )
