"""Compare two classifiers, or one with a log: how often they differ, and where."""

from collections.abc import Iterator

from copista.plugin import Command, Feature, hookimpl


@hookimpl
def copista_commands() -> Iterator[Command]:
    yield Command("compare", "Say how often two classifiers differ, and where.", f"{__name__}.command:compare")


@hookimpl
def copista_features() -> Iterator[Feature]:
    yield Feature("compare", f"{__name__}.api:compare")
    yield Feature("Comparison", f"{__name__}.comparison:Comparison")


@hookimpl
def copista_needs() -> tuple[str, ...]:
    return ("readable", "tables")
