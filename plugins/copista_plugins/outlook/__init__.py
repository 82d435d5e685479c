"""`result.outlook`: the error to expect on real traffic, in a run that has no real rows."""

from collections.abc import Iterator

from copista.plugin import Feature, hookimpl


@hookimpl
def copista_features() -> Iterator[Feature]:
    """Announce the outlook."""
    yield Feature("Result.outlook", f"{__name__}.estimate:outlook")


@hookimpl
def copista_needs() -> tuple[str, ...]:
    """It takes its populations from there."""
    return ("references",)
