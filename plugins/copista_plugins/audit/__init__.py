"""An audit of a copy on real rows: proxies for protected columns, figures by group, and flips."""

from collections.abc import Iterator

from copista.plugin import Command, Feature, hookimpl


@hookimpl
def copista_commands() -> Iterator[Command]:
    yield Command(
        "audit", "Find proxies for protected columns, and say how each group is treated.", f"{__name__}.command:audit"
    )


@hookimpl
def copista_features() -> Iterator[Feature]:
    yield Feature("audit", f"{__name__}.api:audit")
    yield Feature("Audit", f"{__name__}.findings:Audit")


@hookimpl
def copista_needs() -> tuple[str, ...]:
    return ("compare", "readable", "tables")
