"""The monthly round of a copy that runs in shadow: measure it on a new log, and repair it from that log."""

from collections.abc import Iterator

from copista.plugin import Command, Feature, hookimpl


@hookimpl
def copista_commands() -> Iterator[Command]:
    yield Command("shadow", "Measure a run's copy on a new log, and repair it.", f"{__name__}.command:shadow")


@hookimpl
def copista_features() -> Iterator[Feature]:
    yield Feature("shadow", f"{__name__}.api:shadow")
    yield Feature("ShadowRound", f"{__name__}.outcome:ShadowRound")


@hookimpl
def copista_needs() -> tuple[str, ...]:
    return ("compare",)
