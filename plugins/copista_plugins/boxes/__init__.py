"""Recover an original whose score is a sum of boxes, such as a boosted ensemble."""

from collections.abc import Iterator

from copista.plugin import Component, hookimpl


@hookimpl
def copista_components() -> Iterator[Component]:
    """Announce the recoverer, and the loop that tries no other."""
    module = f"{__name__}.recoverer"
    yield Component("recoverer", "boxes", "Recovers a boosted ensemble from its scores.", f"{module}:Boxes")
    yield Component("loop", "boxes", 'The recovering loop, with the recoverer "boxes" alone.', f"{module}:BoxesLoop")


@hookimpl
def copista_needs() -> tuple[str, ...]:
    """The search reads the scale of the scores as the hypotheses do."""
    return ("hypotheses", "loops")
