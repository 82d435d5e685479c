"""Recover an original that computes a number from a few lines of arithmetic and some tables."""

from collections.abc import Iterator

from copista.plugin import Component, hookimpl


@hookimpl
def copista_components() -> Iterator[Component]:
    summary = "Recovers a tariff, a tax, a score or a limit from its numbers."
    yield Component("recoverer", "formula", summary, f"{__name__}.recoverer:Formula")


@hookimpl
def copista_needs() -> tuple[str, ...]:
    return ("readable",)
