"""A copy as a scikit-learn classifier."""

from collections.abc import Iterator

from copista.plugin import Feature, hookimpl


@hookimpl
def copista_features() -> Iterator[Feature]:
    yield Feature("CopyClassifier", f"{__name__}.classifier:CopyClassifier")


@hookimpl
def copista_needs() -> tuple[str, ...]:
    return ("tables",)
