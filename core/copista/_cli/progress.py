"""The progress bar."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

from copista._registry.arguments import Progress


@contextmanager
def progress_bar() -> Iterator[Callable[[Progress], None]]:
    """A listener for a run. It draws on standard error, and only if that is a terminal."""
    console = Console(stderr=True)
    count = bars.TextColumn("{task.completed:,} of {task.total:,} queries")
    columns = (bars.SpinnerColumn(), "{task.description:9}", bars.BarColumn(), count, bars.TimeElapsedColumn())
    with bars.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("starting", total=0)
        yield lambda now: bar.update(task, description=now.stage, completed=now.queries, total=now.budget)
