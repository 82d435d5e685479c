"""References: distributions that stand in for real traffic."""

from collections.abc import Callable, Iterator

from copista.plugin import Component, Ordered, Settings, hookimpl

_REFERENCES = {
    "independent": ("Each column by itself.", "independent:Independent"),
    "correlated": ("The space's columns, tied by correlations of every kind.", "correlated:Correlated"),
    "plausible": ("As correlated, with guessed shapes for bare ranges.", "plausible:Plausible"),
    "near-rows": ("Points made from the real rows.", "near_rows:NearRows"),
}
_DEFAULT_RANKS: dict[str, Callable[[Settings], float]] = {
    "correlated": lambda settings: 1,
    "plausible": lambda settings: 1.5 if _needs_guesses(settings) else 0,
    "near-rows": lambda settings: 0 if settings.rows is None else 2,
}


def _needs_guesses(settings: Settings) -> bool:
    """Levels and rescaled numbers are drawn evenly, unless shares say otherwise."""
    from copista_plugins.references.guesses import is_bare
    from copista_plugins.references.shapes import kind_of_range

    bare = list(filter(is_bare, settings.space.columns if settings.space else ()))
    if settings.shares is not None:
        return bool(bare)
    return any(isinstance(column, Ordered) and kind_of_range(column) != "rescaled" for column in bare)


@hookimpl
def copista_components() -> Iterator[Component]:
    """Announce the references."""
    for name, (summary, target) in _REFERENCES.items():
        yield Component("reference", name, summary, f"{__name__}.{target}", default=_DEFAULT_RANKS.get(name))
