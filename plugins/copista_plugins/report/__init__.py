"""The report: a run's figures as plain values, and one HTML page that is made from those alone."""

from collections.abc import Iterator

from copista.plugin import Command, Feature, hookimpl


@hookimpl
def copista_commands() -> Iterator[Command]:
    yield Command(
        "report", "Write a run's report, as one HTML file that needs no network.", f"{__name__}.command:report"
    )


@hookimpl
def copista_features() -> Iterator[Feature]:
    yield Feature("report", f"{__name__}.api:report")
    yield Feature("_repr_html_", f"{__name__}.page:notebook_html", on="Result")


@hookimpl
def copista_needs() -> tuple[str, ...]:
    return ("audit", "compare", "readable", "shadow")
