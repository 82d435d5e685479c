"""Tables: reading and writing their files as people save them, and describing their columns as a space."""

from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from copista import Space
from copista.plugin import Command, hookimpl


@hookimpl
def copista_commands() -> Iterator[Command]:
    yield Command(
        "answers", "Print the original's answers in a run's folder, as CSV.", f"{__name__}.commands.answers:answers"
    )
    yield Command("predict", "Label the rows of a table with a saved copy.", f"{__name__}.commands.predict:predict")
    yield Command("space", "Describe the original's inputs, as TOML.", f"{__name__}.commands.space:space")


@hookimpl
def copista_read_table(path: Path, space: Space | None) -> pd.DataFrame:
    from copista_plugins.tables.reading import read_table

    return read_table(path, space)


@hookimpl
def copista_describe_table(frame: pd.DataFrame, keep: Collection[str]) -> dict[str, Any]:
    from copista_plugins.tables.describe.summary import summarise

    return summarise(frame, keep)


@hookimpl
def copista_sender(submit: Callable[[pd.DataFrame], Any], count_call: Callable[[], None]) -> Any:
    """The original may take "$1,200" as text or as a number."""
    from copista_plugins.tables.amount_sender import AmountSender

    return AmountSender(submit, count_call)
