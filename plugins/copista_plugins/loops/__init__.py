"""Loops: schedules for choosing points and fitting the copy."""

from collections.abc import Iterator

from copista.plugin import Component, Settings, hookimpl

_LOOPS = {
    "alternating": ("Choose points for the current copy, refit, and repeat.", "alternating:Alternating"),
    "single-pass": ("The paper's method: label all the points, then fit once.", "single_pass:SinglePass"),
    "sequential": ("Drops the points that the copy has learned, to keep memory bounded.", "sequential:Sequential"),
}


def _rank(settings: Settings) -> float:
    return 1


@hookimpl
def copista_needs() -> tuple[str, ...]:
    return ("samplers",)


@hookimpl
def copista_components() -> Iterator[Component]:
    for name, (summary, target) in _LOOPS.items():
        yield Component("loop", name, summary, f"{__name__}.{target}", default=_rank if name == "alternating" else None)
