"""Spend a round's queries, though a sampler may repeat itself."""

from copista.plugin import Run, Sampler

_TRIES = 12


def spend(run: Run, size: int, sampler: Sampler | None = None, least_yield: float = 0.0) -> bool:
    """Sample until there are `size` new points. False if the sampler ran dry well short of that.

    It is not asked again once under `least_yield` of the points that it was asked for are new.
    """
    lacking = size
    for _ in range(_TRIES):
        if not lacking or not (new := run.sample(lacking, sampler)):
            break
        asked, lacking = lacking, lacking - new
        if new < int(least_yield * asked):
            break
    return lacking <= size // 10
