"""Capacity controllers: how complex the copy may be."""

from collections.abc import Iterator

from copista.plugin import Component, hookimpl


@hookimpl
def copista_components() -> Iterator[Component]:
    yield Component(
        "capacity",
        "none",
        "As complex as the hypothesis's settings allow.",
        f"{__name__}.none:Unconstrained",
        default=lambda settings: 1,
    )
    yield Component(
        "capacity",
        "tolerance",
        "The least capacity whose error is within epsilon of the unconstrained copy's (eq. 9).",
        f"{__name__}.tolerance:Tolerance",
    )
