"""The flags that turn a comparison into a gate, and the messages for limits that are exceeded."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeAlias, TypeVar

import click

from copista.features import canonical_text, quoted
from copista.plugin import Score
from copista_plugins.compare import words
from copista_plugins.compare.comparison import Comparison, class_error

OVER_THE_LIMIT = 3
"""The exit status."""

ErrorLimit: TypeAlias = tuple[str | None, float]
"""A label as it was typed, or None for all rows, and the share that may differ."""

_Command = TypeVar("_Command", bound=Callable[..., Any])


class _ErrorLimitType(click.ParamType):  # type: ignore[type-arg]  # click 8.2 takes no type argument
    name = "[label=]share"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> ErrorLimit:
        label, equals, share = str(value).rpartition("=")
        with suppress(ValueError):
            if 0 <= float(share) <= 1:
                return (label if equals else None), float(share)
        raise click.BadParameter(f"must be a share from 0 to 1, such as 0.02 or decline=0.05; got {value!r}")


def _checked_amount(ctx: click.Context, param: click.Parameter, value: float | None) -> float | None:
    if value is not None and not 0 <= value < math.inf:
        raise click.BadParameter(f"must be 0 or more, in the units of the scores; got {value!r}")
    return value


def limit_options(command: _Command) -> _Command:
    """Add --max-error and --max-score-error to a command, as its arguments `limits` and `score_limit`."""
    on_labels = click.option(
        "--max-error",
        "limits",
        type=_ErrorLimitType(),
        multiple=True,
        help=f"Exit with status {OVER_THE_LIMIT} if the 95% bound on the disagreement is above this share: overall, "
        "or on the rows to which the first side gave a label. With 0, if any row differs. Repeatable.",
    )
    on_scores = click.option(
        "--max-score-error",
        "score_limit",
        type=float,
        metavar="AMOUNT",
        callback=_checked_amount,
        help=f"Exit with status {OVER_THE_LIMIT} if the 95% bound on the mean absolute difference in scores is above "
        "this amount.",
    )
    return on_labels(on_scores(command))


def exceeded(comparison: Comparison, limits: Sequence[ErrorLimit], score_limit: float | None) -> list[str]:
    """A sentence for each limit that the comparison does not keep."""
    failures = [_label_failure(comparison, label, share) for label, share in limits]
    if score_limit is not None:
        failures.append(_score_failure(comparison, score_limit))
    return [failure for failure in failures if failure]


def _label_failure(comparison: Comparison, typed: str | None, share: float) -> str | None:
    classes, first = comparison.fidelity.classes, comparison.names[0]
    if not classes:
        return "the two sides give plain numbers, so there are no labels for --max-error. Use --max-score-error."
    by_spelling = {canonical_text(label): label for label in classes}
    label = None if typed is None else by_spelling.get(canonical_text(typed), typed)
    if comparison.within(share, label):
        return None
    error = class_error(comparison.fidelity, label)
    if not error.size:
        return f"{first} gave {quoted(label)} to no row. The labels seen are {words.listed(classes)}."
    rows = "" if label is None else f" where {first} says {quoted(label)}"
    return f"the disagreement{rows} is {words.rate(error)}, and the limit is {share * 100:g}%.{_advice(error, share)}"


def _score_failure(comparison: Comparison, limit: float) -> str | None:
    error = comparison.score_fidelity
    if comparison.undecided:
        return f"{comparison.undecided:,} rows got no decision, so their scores are within no limit."
    if error is None:
        return "no scores were compared, so --max-score-error cannot be checked. Both sides need scores."
    if comparison.scores_within(limit):
        return None
    mean = f"{words.amount(error.value)} on average (at most {words.amount(error.upper)})"
    return f"the scores differ by {mean}, and the limit is {limit:g}.{_advice(error, limit)}"


def _advice(error: Score, limit: float) -> str:
    return " Only the bound is over it: more rows could settle it." if error.value <= limit else ""
