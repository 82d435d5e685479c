"""Copies that leave protected columns out (`exclude`), and that even out selection rates over one (`parity`)."""

from collections.abc import Iterator, Mapping
from typing import Any

import attrs

from copista.plugin import Extension, Fitter, Outcome, Points, RunSetting, Settings, hookimpl


@hookimpl
def copista_settings() -> Iterator[RunSetting]:
    summary = "A column that the copy must not read. Repeatable."
    yield RunSetting("exclude", summary, type=tuple[str, ...], default=(), metavar="COLUMN")
    yield RunSetting("parity", "An excluded column to even selection rates over.", metavar="COLUMN")


@attrs.frozen
class _Recorded(Extension):
    """What every result has, with or without an excluded column. The fitter fills in the findings."""

    exclude: tuple[str, ...]

    @property
    def settings(self) -> Mapping[str, Any]:
        return {"exclude": list(self.exclude)}

    def findings(self, outcome: Outcome) -> Mapping[str, Any]:
        return dict.fromkeys(("floor", "real_floor", "parity"))


@hookimpl
def copista_extension(settings: Settings) -> Extension:
    return _Recorded(settings.exclude)


@hookimpl
def copista_fitter(fitter: Fitter, settings: Settings, rows: Points) -> Fitter | None:
    if not settings.exclude and settings.parity is None:
        return None
    from copista_plugins.fairness.exclusion import ExcludingFitter

    return ExcludingFitter.checked(fitter, settings, rows)


@hookimpl
def copista_needs() -> tuple[str, ...]:
    return ("capacity", "hypotheses")
