"""`copista demo`: a first copy, of a model that is trained on the spot."""

from collections.abc import Iterator

from copista.plugin import Command, hookimpl


@hookimpl
def copista_commands() -> Iterator[Command]:
    yield Command(
        "demo", "Train a model on a real table, then copy it from its labels alone.", f"{__name__}.command:demo"
    )


@hookimpl
def copista_needs() -> tuple[str, ...]:
    return ("tables",)
