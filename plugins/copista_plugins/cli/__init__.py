"""The command line: its shell, which finds every plugin's commands, and the commands `run` and `components`."""

from collections.abc import Iterator

from copista.plugin import Command, hookimpl


@hookimpl
def copista_commands() -> Iterator[Command]:
    summary = "List the installed components, with their settings."
    yield Command("components", summary, f"{__name__}.components:components")
    yield Command("run", "Copy an original, and say how faithful the copy is.", f"{__name__}.run:run")
