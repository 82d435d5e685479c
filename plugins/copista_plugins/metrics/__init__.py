"""Metrics: the paper's equations 10 to 13."""

from collections.abc import Iterator

from copista.plugin import Component, hookimpl

_METRICS = {
    "fidelity": ("Disagreement on fresh synthetic points, also by class (eq. 10).", "fidelity:Synthetic"),
    "balanced-fidelity": ("The same, with every class counting alike.", "fidelity:Balanced"),
    "real-fidelity": ("Disagreement on real test rows (eq. 11).", "fidelity:Real"),
    "accuracy": ("The copy's accuracy against the true labels of the test rows (eq. 12).", "accuracy:Measured"),
    "estimated-accuracy": ("The copy's accuracy, estimated from the original's (eq. 13).", "accuracy:Estimated"),
}


@hookimpl
def copista_components() -> Iterator[Component]:
    for name, (summary, target) in _METRICS.items():
        yield Component("metric", name, summary, f"{__name__}.{target}")
