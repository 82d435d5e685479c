"""References: distributions that stand in for real traffic."""

from collections.abc import Callable, Iterator

from copista.plugin import Component, Settings, hookimpl

_REFERENCES = {
    "independent": ("Each column by itself.", "independent:Independent"),
    "correlated": ("The space's columns, tied by correlations of every kind.", "correlated:Correlated"),
    "near-rows": ("Points made from the real rows.", "near_rows:NearRows"),
}
_DEFAULT_RANKS: dict[str, Callable[[Settings], float]] = {
    "correlated": lambda settings: 1,
    "near-rows": lambda settings: 0 if settings.rows is None else 2,
}


@hookimpl
def copista_components() -> Iterator[Component]:
    """Announce the references."""
    for name, (summary, target) in _REFERENCES.items():
        yield Component("reference", name, summary, f"{__name__}.{target}", default=_DEFAULT_RANKS.get(name))
