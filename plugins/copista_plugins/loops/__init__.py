"""Loops: schedules for choosing points and fitting the copy."""

from collections.abc import Iterator

from copista.plugin import Component, Settings, hookimpl

_LEAST_CALLS = 1_000  # a search sends many small batches


def _rank_of_recovering(settings: Settings) -> float:
    """Above the alternating loop's, if the user has left the kind of copy open."""
    chosen = (settings.sampler, settings.hypothesis, settings.capacity)
    if any(one is not None for one in chosen) or settings.exclude:
        return 0
    has_few_calls = isinstance(settings.max_calls, int) and settings.max_calls < _LEAST_CALLS
    return 0 if has_few_calls else 2


_LOOPS = {
    "recovering": (
        "Offers the original to each recoverer, and otherwise goes on as alternating.",
        "recovering:Recovering",
        _rank_of_recovering,
    ),
    "alternating": ("Choose points for the current copy, refit, and repeat.", "alternating:Alternating", lambda _: 1),
    "single-pass": ("The paper's method: label all the points, then fit once.", "single_pass:SinglePass", None),
    "sequential": (
        "Drops the points that the copy has learned, to bound memory.",
        "sequential:Sequential",
        None,
    ),
}


@hookimpl
def copista_needs() -> tuple[str, ...]:
    return ("samplers",)


@hookimpl
def copista_components() -> Iterator[Component]:
    for name, (summary, target, rank) in _LOOPS.items():
        yield Component("loop", name, summary, f"{__name__}.{target}", default=rank)
