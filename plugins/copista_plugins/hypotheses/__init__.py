"""Hypotheses: the families of copies."""

from collections.abc import Iterator
from typing import Any

from copista.plugin import Component, hookimpl

_FAMILIES = {
    "auto": ("Races the families on synthetic points, and keeps the most faithful.", "auto:Auto"),
    "tree": ("One CART tree, as in the paper.", "cart:Tree"),
    "forest": ("A random forest.", "cart:Forest"),
    "boosted": ("Gradient-boosted trees (xgboost).", "boosted:Boosted"),
    "gp-trees": ("Boosted trees taught by a Gaussian process. For a few thousand scores.", "gp_trees:GpTrees"),
    "logistic": ("Logistic regression.", "logistic:Logistic"),
    "relu-net": ("One wide hidden layer, fitted hard. Needs no torch.", "nets:ReluNet"),
    "rbf-net": ("Gaussian bumps with learned centres. Needs no torch.", "nets:RbfNet"),
    "rbf-svm": ("A support vector machine with a Gaussian kernel.", "rbf_svm:RbfSvm"),
}


def _claims_estimator(given: Any) -> dict[str, Any] | None:
    return {"estimator": given} if hasattr(given, "fit") and hasattr(given, "get_params") else None


@hookimpl
def copista_components() -> Iterator[Component]:
    """Announce the hypotheses."""
    for name, (summary, target) in _FAMILIES.items():
        default = (lambda settings: 1) if name == "auto" else None
        yield Component("hypothesis", name, summary, f"{__name__}.{target}", default=default)
    yield Component(
        "hypothesis",
        "mlp",
        "A neural network of any depth (torch).",
        f"{__name__}.mlp:Mlp",
        requires=("torch",),
        install="copista[torch]",
    )
    yield Component(
        "hypothesis",
        "sklearn",
        "Any scikit-learn classifier, passed as an object. Its copy cannot be saved.",
        f"{__name__}.estimator:Estimator",
        claims=_claims_estimator,
    )


@hookimpl
def copista_libraries() -> tuple[str, ...]:
    """The libraries that fit copies, whose versions a run records."""
    return ("scikit-learn", "torch", "xgboost")
