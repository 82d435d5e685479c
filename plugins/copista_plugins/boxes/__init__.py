"""Recover an original whose score is a sum of boxes, such as a boosted ensemble."""

from collections.abc import Iterator

from copista.plugin import Component, Settings, hookimpl

_LEAST_CALLS = 1_000  # bisection sends many small batches


@hookimpl
def copista_components() -> Iterator[Component]:
    """Announce the loop."""
    yield Component(
        "loop",
        "boxes",
        "Recovers a boosted ensemble from its scores. For any other original it runs the alternating loop.",
        f"{__name__}.loop:Boxes",
        default=_rank,
    )


def _rank(settings: Settings) -> float:
    chosen = (settings.sampler, settings.hypothesis, settings.capacity)
    if settings.learn_from != "scores" or any(part is not None for part in chosen):
        return 0
    has_few_calls = isinstance(settings.max_calls, int) and settings.max_calls < _LEAST_CALLS
    return 0 if has_few_calls else 10


@hookimpl
def copista_needs() -> tuple[str, ...]:
    """The search reads the scale of the scores as the hypotheses do, and hands over to the alternating loop."""
    return ("hypotheses", "loops")
