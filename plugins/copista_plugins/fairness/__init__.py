"""Copies that leave protected columns out (`exclude`), and that even out selection rates over one (`parity`)."""

from copista.plugin import Fitter, Points, Settings, hookimpl


@hookimpl
def copista_fitter(fitter: Fitter, settings: Settings, rows: Points) -> Fitter | None:
    if not settings.exclude and settings.parity is None:
        return None
    from copista_plugins.fairness.exclusion import ExcludingFitter

    return ExcludingFitter.checked(fitter, settings, rows)


@hookimpl
def copista_needs() -> tuple[str, ...]:
    return ("capacity", "hypotheses")
