"""`copista bench`: a grid of problems, originals, methods, budgets and seeds."""

from collections.abc import Iterator

from copista.plugin import Command, hookimpl


@hookimpl
def copista_commands() -> Iterator[Command]:
    yield Command("bench", "Compare methods over problems, originals, budgets and seeds.", f"{__name__}.command:bench")


@hookimpl
def copista_needs() -> tuple[str, ...]:
    return ("tables",)
