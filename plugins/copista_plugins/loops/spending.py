"""Spend a round's queries, though a sampler may repeat itself."""

from copista.plugin import Run, Sampler

_TRIES = 12


def spend(run: Run, size: int, sampler: Sampler | None = None) -> bool:
    """Sample until there are `size` new points. False if the sampler ran dry well short of that."""
    lacking = size
    for _ in range(_TRIES):
        if not lacking or not (new := run.sample(lacking, sampler)):
            break
        lacking -= new
    return lacking <= size // 10
