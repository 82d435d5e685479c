"""Samplers: ways to choose the synthetic points."""

from collections.abc import Iterator

from copista.plugin import Component, hookimpl

_SAMPLERS = {
    "adaptive": ("Where the copy is in doubt, among points that look like real rows.", "adaptive:Adaptive"),
    "uniform": ("Every value in a column's range alike.", "plain:Uniform"),
    "normal": ("A normal distribution with each column's mean and deviation.", "plain:Normal"),
    "reference": ("The distribution that stands in for real traffic.", "plain:FromReference"),
    "balanced": ("Explores, then works around the rare classes (section 4.1.1).", "balanced:Balanced"),
    "boundary": ("Bisects between two labels, then walks along the boundary. Needs no copy.", "boundary:Boundary"),
    "bayesian": ("Where a Gaussian process is least sure of the label. Needs no copy.", "bayesian:Bayesian"),
    "jacobian": ("Steps along the copy's gradient, towards its boundary.", "jacobian:Jacobian"),
    "uncertainty": ("Where the copy's two best scores are closest.", "uncertainty:Uncertainty"),
    "disagreement": ("Where a committee of trees is split. Needs no copy.", "disagreement:Disagreement"),
    "autoencoder": ("Draws in a latent space that it learns from the real rows.", "autoencoder:Autoencoder"),
    "mixture": ("Shares each round among other samplers.", "mixture:Mixture"),
}


@hookimpl
def copista_components() -> Iterator[Component]:
    """Announce the samplers."""
    for name, (summary, target) in _SAMPLERS.items():
        default = (lambda settings: 1) if name == "reference" else None
        yield Component("sampler", name, summary, f"{__name__}.{target}", default=default)


@hookimpl
def copista_needs() -> tuple[str, ...]:
    """The adaptive sampler reads what the default hypothesis has learned."""
    return ("hypotheses",)
