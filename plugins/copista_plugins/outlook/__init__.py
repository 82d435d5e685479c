"""`result.outlook`: the error to expect on real traffic, in a run that has no real rows."""

from copista.plugin import Extension, Settings, hookimpl


@hookimpl
def copista_extension(settings: Settings) -> Extension:
    from copista_plugins.outlook.estimate import WithOutlook

    return WithOutlook(has_real_rows=settings.rows is not None or settings.test_rows is not None)


@hookimpl
def copista_needs() -> tuple[str, ...]:
    """It takes its populations from there."""
    return ("references",)
