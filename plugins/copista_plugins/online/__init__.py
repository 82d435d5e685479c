"""Changes to a finished copy. After one, the fidelity that its run measured no longer applies."""

from collections.abc import Iterator

from copista.plugin import Feature, hookimpl


@hookimpl
def copista_features() -> Iterator[Feature]:
    yield Feature("partial_fit", f"{__name__}.api:partial_fit", on="Model")
    yield Feature("set_operating_point", f"{__name__}.api:set_operating_point", on="Model")
