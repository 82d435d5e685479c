"""From a form's outputs to the scores and the label."""

from collections.abc import Sequence

from copista_plugins.exporters.scoring import Curve, Scoring
from copista_plugins.exporters.sql.dialects import Dialect, grouped
from copista_plugins.exporters.sql.stages import Stage

_LARGEST_EXPONENT = 600  # PostgreSQL stops at an exp() that overflows or underflows


def highest(dialect: Dialect, scores: Sequence[str], labels: Sequence[str]) -> str:
    """The label of the first of the highest scores."""
    whens = "".join(f" WHEN {score} THEN {label}" for score, label in zip(scores, labels, strict=True))
    return f"CASE {grouped(scores, ', ', dialect.greatest)}{whens} END"


def label_of(dialect: Dialect, scoring: Scoring, scores: Sequence[str], labels: Sequence[str]) -> str:
    """The label that the original's rule gives to these scores."""
    if scoring.thresholds is None:
        return highest(dialect, scores, labels)
    bands = zip(map(float, scoring.thresholds), labels, strict=False)
    whens = "".join(f" WHEN {scores[-1]} < {dialect.threshold(end)} THEN {label}" for end, label in bands)
    return f"CASE{whens} ELSE {labels[-1]} END" if whens else labels[0]


def linked(dialect: Dialect, scoring: Scoring, outputs: Sequence[str]) -> tuple[list[Stage], list[str]]:
    """The stages that follow the one with these `outputs`, and the scores as expressions over the last of them."""
    stages: list[Stage] = []

    def staged(name: str, expressions: Sequence[str], keeps_earlier: bool = False) -> list[str]:
        columns = {f"{name}_{at}": expression for at, expression in enumerate(expressions)}
        stages.append(Stage(f"copista_{name}", columns, keeps_earlier))
        return list(columns)

    link, values = scoring.link, list(outputs)
    if scoring.curve:
        values = staged("calibrated", [_on_curve(dialect, scoring.curve, value) for value in values])
    if link.function == "logistic":
        values = [f"1 / (1 + {_exp(dialect, f'-{value}')})" for value in values]
    elif link.function == "softmax":
        (top,) = staged("highest", [grouped(values, ", ", dialect.greatest)], keeps_earlier=True)
        values = staged("weight", [_exp(dialect, f"{value} - {top}") for value in values])
        (total,) = staged("total", [grouped(values, " + ")], keeps_earlier=True)
        values = [f"{value} / {total}" for value in values]

    scores = staged("score", [_clipped_and_rounded(dialect, scoring, value) for value in values])
    if link.complement:
        scores.insert(0, f"(1 - {scores[0]})" if link.function == "logistic" else f"(-{scores[0]})")
    return stages, scores


def _on_curve(dialect: Dialect, curve: Curve, value: str) -> str:
    number = dialect.number
    pieces = [
        f"{number(slope)} * ({value} - {number(start)}) + {number(height)}" if slope else number(height)
        for slope, start, height in zip(curve.slopes, curve.starts, curve.heights, strict=True)
    ]
    ends = zip(curve.knots, pieces, strict=False)
    whens = "".join(f"\n      WHEN {value} < {number(end)} THEN {piece}" for end, piece in ends)
    return f"CAST(CASE{whens}\n      ELSE {pieces[-1]} END AS DOUBLE PRECISION)"


def _exp(dialect: Dialect, exponent: str) -> str:
    return f"exp({dialect.least}({dialect.greatest}({exponent}, -{_LARGEST_EXPONENT}), {_LARGEST_EXPONENT}))"


def _clipped_and_rounded(dialect: Dialect, scoring: Scoring, value: str) -> str:
    link, number = scoring.link, dialect.number
    if link.low is not None:
        value = f"{dialect.greatest}({value}, {number(link.low)})"
    if link.high is not None:
        value = f"{dialect.least}({value}, {number(link.high)})"
    if link.step:
        operator, operand = scoring.rounding
        value = f"floor(({value}) / {number(link.step)} + 0.5) {operator} {number(operand)}"
    return value
