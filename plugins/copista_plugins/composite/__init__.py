"""Copy a system that has several parts: rules before a model, a card for each segment, or several outputs."""

from collections.abc import Iterator

from copista.plugin import Component, Extension, Settings, hookimpl


def _rank_of_outputs(settings: Settings) -> float:
    return 3 if settings.outputs else 0


@hookimpl
def copista_components() -> Iterator[Component]:
    summary = "Recovers the rules that stand before a model, and then copies the model."
    yield Component("recoverer", "gate", summary, f"{__name__}.gate:Gate")
    summary = "Finds the condition that chooses between two cards or linear models, and recovers each."
    yield Component("recoverer", "segments", summary, f"{__name__}.segments:Segments")
    summary = "Copies each of several outputs in turn, from answers that they share."
    yield Component("loop", "outputs", summary, f"{__name__}.outputs:Outputs", default=_rank_of_outputs)


@hookimpl
def copista_extension(settings: Settings) -> Extension:
    from copista_plugins.composite.findings import WithParts

    return WithParts()


@hookimpl
def copista_needs() -> tuple[str, ...]:
    return ("loops", "structure")
