"""Fast labels from a large ensemble of trees, by tables of bits or by xgboost's compiled predictor."""

from collections.abc import Iterator

from copista.plugin import Feature, hookimpl


@hookimpl
def copista_features() -> Iterator[Feature]:
    yield Feature("Model.predict", f"{__name__}.compiled:predict")
