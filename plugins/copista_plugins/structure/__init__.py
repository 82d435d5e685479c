"""Find out whether the original is a rule list, a tree, a points card or a linear model, and recover it if it is."""

from collections.abc import Iterator

from copista.plugin import Command, Component, hookimpl


@hookimpl
def copista_components() -> Iterator[Component]:
    module = f"{__name__}.recoverer"
    summary = "Recovers a rule list, a tree, a points card or a linear model from its labels."
    yield Component("recoverer", "structure", summary, f"{module}:Structure")
    summary = 'The recovering loop, with the recoverer "structure" alone.'
    yield Component("loop", "structure", summary, f"{module}:StructureLoop")


@hookimpl
def copista_commands() -> Iterator[Command]:
    yield Command("cases", "Print the test cases of a recovered form, as CSV.", f"{__name__}.command:cases")


@hookimpl
def copista_needs() -> tuple[str, ...]:
    return ("loops", "readable", "tables")
