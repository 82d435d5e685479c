"""Find out whether the original is a rule list, a tree, a points card or a linear model, and recover it if it is."""

from collections.abc import Iterator
from numbers import Integral

from copista.plugin import Command, Component, Settings, hookimpl

_QUERIES_PER_COLUMN = 300
_LEAST_BUDGET, _AMPLE_BUDGET = 2_000, 5_000


def _rank(settings: Settings) -> float:
    """Above the alternating loop's, if nothing else has been chosen and the budget could recover a form."""
    chosen = (settings.sampler, settings.hypothesis, settings.capacity, settings.parity)
    if any(one is not None for one in chosen) or settings.exclude or settings.learn_from != "labels":
        return 0
    # The search needs an original to ask, and makes a few hundred small calls.
    if settings.original is None or settings.max_calls is not None:
        return 0
    columns = len(getattr(settings.space, "columns", ()))
    needed = min(max(_QUERIES_PER_COLUMN * columns, _LEAST_BUDGET), _AMPLE_BUDGET)
    return 2 if isinstance(settings.budget, Integral) and int(settings.budget) >= needed else 0


@hookimpl
def copista_components() -> Iterator[Component]:
    summary = "Recovers a rule list, a tree, a points card or a linear model, and otherwise goes on as alternating."
    yield Component("loop", "structure", summary, f"{__name__}.loop:Structure", default=_rank, interface=2)


@hookimpl
def copista_commands() -> Iterator[Command]:
    yield Command("cases", "Print the test cases of a recovered form, as CSV.", f"{__name__}.command:cases")


@hookimpl
def copista_needs() -> tuple[str, ...]:
    return ("loops", "readable", "tables")
