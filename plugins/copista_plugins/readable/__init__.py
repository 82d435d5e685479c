"""Hypotheses whose copies a person can read, and the words for any copy's decisions."""

from collections.abc import Iterator

from copista.plugin import Component, Feature, hookimpl


@hookimpl
def copista_components() -> Iterator[Component]:
    yield Component(
        "hypothesis",
        "small-tree",
        "The most faithful tree of a given size that a search can find.",
        f"{__name__}.small_tree:SmallTree",
    )
    yield Component(
        "hypothesis", "large-tree", "One tree of any size, fitted to a strong copy.", f"{__name__}.large_tree:LargeTree"
    )
    yield Component(
        "hypothesis", "scorecard", "Whole points for ranges and levels, added up.", f"{__name__}.scorecard:Scorecard"
    )
    yield Component("hypothesis", "rules", "A short ordered list of if-then rules.", f"{__name__}.rules:RuleList")
    yield Component(
        "capacity",
        "curve",
        "Fits every capacity, for the curve of size against fidelity, and keeps the unconstrained copy.",
        f"{__name__}.curve:Curve",
    )


@hookimpl
def copista_features() -> Iterator[Feature]:
    yield Feature("readable", f"{__name__}.text.api:readable", on="Model")
    yield Feature("describe", f"{__name__}.text.api:describe", on="Model")
    yield Feature("explain", f"{__name__}.text.api:explain", on="Model")
    yield Feature("top_reasons", f"{__name__}.text.api:top_reasons")


@hookimpl
def copista_needs() -> tuple[str, ...]:
    return ("hypotheses",)
