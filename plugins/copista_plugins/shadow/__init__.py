"""The monthly round of a copy that runs in shadow: measure it on a new log, and repair it from that log."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from copista.plugin import Command, Feature, hookimpl


@hookimpl
def copista_commands() -> Iterator[Command]:
    yield Command("shadow", "Measure a run's copy on a new log, and repair it.", f"{__name__}.command:shadow")


@hookimpl
def copista_features() -> Iterator[Feature]:
    yield Feature("shadow", f"{__name__}.api:shadow")
    yield Feature("ShadowRound", f"{__name__}.outcome:ShadowRound")


@hookimpl
def copista_kept_log(folder: Path, learn_from: str) -> tuple[Any, Any] | None:
    if not (folder / "shadow").is_dir():
        return None
    from copista_plugins.shadow.repair import logs_behind_repairs

    return logs_behind_repairs(folder, learn_from == "scores")


@hookimpl
def copista_needs() -> tuple[str, ...]:
    return ("compare",)
