"""References: distributions that stand in for real traffic."""

from collections.abc import Iterator

from copista.plugin import Component, hookimpl

_REFERENCES = {
    "independent": ("Each column by itself.", "independent:Independent"),
    "correlated": ("The space's columns, tied by correlations of every kind.", "correlated:Correlated"),
    "near-rows": ("Points made from the real rows.", "near_rows:NearRows"),
}


@hookimpl
def copista_components() -> Iterator[Component]:
    for name, (summary, target) in _REFERENCES.items():
        yield Component("reference", name, summary, f"{__name__}.{target}")
