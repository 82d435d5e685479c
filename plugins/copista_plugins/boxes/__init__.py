"""Recover an original whose score is a sum of boxes, such as a boosted ensemble."""

from collections.abc import Iterator

from copista.plugin import Component, Settings, hookimpl


@hookimpl
def copista_components() -> Iterator[Component]:
    yield Component(
        "loop",
        "boxes",
        "Recovers a boosted ensemble from its scores. For any other original it runs the alternating loop.",
        f"{__name__}.loop:Boxes",
        default=_rank,
    )


def _rank(settings: Settings) -> float:
    chosen = (settings.sampler, settings.hypothesis, settings.capacity)
    return 10 if settings.learn_from == "scores" and all(part is None for part in chosen) else 0


@hookimpl
def copista_needs() -> tuple[str, ...]:
    return ("hypotheses", "loops")
