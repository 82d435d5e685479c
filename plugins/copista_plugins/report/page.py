"""Figures as HTML. Every value from a run is escaped."""

from functools import cache
from typing import Any

import jinja2

import copista
from copista_plugins.compare.words import amount


def page(figures: dict[str, Any]) -> str:
    """The whole report."""
    from copista_plugins.report import plots  # it needs the extra, and a notebook's cell does not

    return _templates().get_template("page.html").render(figures, figures=figures, plots=plots)


def notebook_html(result: copista.Result) -> str:
    """The verdict and the figures by class, for a notebook's cell. It needs no folder and draws no plot."""
    return _templates().get_template("notebook.html").render(result=result.to_dict())


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": _percent, "count": "{:,}".format, "amount": amount}
    environment.filters |= {"quoted": _quoted, "cell": _cell, "in_full": _in_full}
    return environment


def _percent(share: float, digits: int = 2) -> str:
    """With as many digits as it takes for a flaw not to be rounded away."""
    while 0 < share < 1 and round(100 * share, digits) in (0, 100):
        digits += 1
    return f"{share:.{digits}%}"


def _quoted(label: Any) -> str:
    return f"“{label}”" if isinstance(label, str) else str(label)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1e4 else f"{value:.4g}"
    return "missing" if value is None else _quoted(value)


def _in_full(value: Any) -> str:
    """With every digit, since the two rows of a test case may differ only in the last."""
    return repr(value).removesuffix(".0") if isinstance(value, float) else _cell(value)
