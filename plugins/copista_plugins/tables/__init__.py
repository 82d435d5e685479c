"""Tables: reading and writing their files as people save them, and describing their columns as a space."""

from collections.abc import Iterator

from copista.plugin import Command, Feature, hookimpl


@hookimpl
def copista_commands() -> Iterator[Command]:
    yield Command(
        "answers", "Print the original's answers in a run's folder, as CSV.", f"{__name__}.commands.answers:answers"
    )
    yield Command("predict", "Label the rows of a table with a saved copy.", f"{__name__}.commands.predict:predict")
    yield Command("space", "Describe the original's inputs, as TOML.", f"{__name__}.commands.space:space")


@hookimpl
def copista_features() -> Iterator[Feature]:
    yield Feature("Space.amount_sender", f"{__name__}.amount_sender:AmountSender")
    yield Feature("Space.from_table", f"{__name__}.describe.summary:summarise")
    yield Feature("Space.read_table", f"{__name__}.reading:read_table")
