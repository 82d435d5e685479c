"""The checks of `copista.testing`, with which an author tries a component."""

from collections.abc import Iterator

from copista.plugin import Feature, hookimpl

_MODULES = {
    "check_capacity_controller": "fitting",
    "check_exporter": "exporters",
    "check_hypothesis": "fitting",
    "check_loop": "querying",
    "check_metric": "judging",
    "check_oracle": "oracles",
    "check_recoverer": "recovering",
    "check_reference": "references",
    "check_sampler": "querying",
}


@hookimpl
def copista_features() -> Iterator[Feature]:
    for name, module in _MODULES.items():
        yield Feature(name, f"{__name__}.{module}:{name}", on="copista.testing")


@hookimpl
def copista_needs() -> tuple[str, ...]:
    return ("references",)
