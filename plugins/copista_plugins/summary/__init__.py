"""`result.summary()`: a run's figures in words."""

from collections.abc import Iterator

from copista.plugin import Feature, hookimpl


@hookimpl
def copista_features() -> Iterator[Feature]:
    yield Feature("summary", f"{__name__}.text:summary", on="Result")
