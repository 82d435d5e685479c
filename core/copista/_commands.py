"""What the commands of plugins share: the type of a component's flag, and the progress bar."""

import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click
from rich import progress as bars
from rich.console import Console

from copista._registry.arguments import Progress


class _Component(click.ParamType):  # type: ignore[type-arg]  # early releases of click take no type here
    """A name, or an inline TOML table that has the name and settings."""

    name = "name"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not str(value).lstrip().startswith("{"):
            return value
        try:
            return tomllib.loads(f"component = {value}")["component"]
        except tomllib.TOMLDecodeError:
            self.fail("settings are a TOML table, such as '{name = \"NAME\", SETTING = 32}'", param, ctx)


COMPONENT = _Component()
"""The click type of a component: its name, or an inline TOML table of its name and settings."""


@contextmanager
def progress_bar() -> Iterator[Callable[[Progress], None]]:
    """A listener for a run. It draws on standard error, and only if that is a terminal."""
    console = Console(stderr=True)
    count = bars.TextColumn("{task.completed:,} of {task.total:,} queries")
    columns = (bars.SpinnerColumn(), "{task.description:9}", bars.BarColumn(), count, bars.TimeElapsedColumn())
    with bars.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("starting", total=0)
        yield lambda now: bar.update(task, description=now.stage, completed=now.queries, total=now.budget)
