"""What the Python and the C exporter share: a form as flat arrays, and a template that walks them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from copista.forms import Linear, Network, Trees
from copista.plugin import Array, Export
from copista_plugins.exporters.activations import activation
from copista_plugins.exporters.features import LARGEST, Number, steps
from copista_plugins.exporters.trees import decided

FORMS = ("linear", "trees", "network")


@attrs.frozen
class Numbers:
    """An array as source code holds it: in the narrowest of three types that loses nothing."""

    type: str
    """Its code in Python's `array` module: "l", "f" or "d"."""
    words: list[str]


def numbers(given: Any) -> Numbers:
    array = np.ravel(given)
    if array.dtype.kind != "f":
        return Numbers("l", list(map(str, array.astype(int).tolist())))
    with np.errstate(over="ignore"):
        if np.array_equal(array.astype(np.float32), array, equal_nan=True):
            return Numbers("f", [f"{value:.9g}" for value in array.tolist()])
    return Numbers("d", list(map(repr, array.tolist())))


def lines(words: Sequence[str], separator: str) -> Iterable[str]:
    count = max(110 // (max(map(len, words), default=0) + len(separator)), 1)
    return (separator.join(words[at : at + count]) for at in range(0, len(words), count))


def write_program(export: Export, template: str, filters: Mapping[str, Callable[..., Any]], **names: Any) -> None:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(filters)
    environment.tests["scaled"] = lambda step: isinstance(step, Number)
    model, form = export.model, export.model.fitted.form
    names |= {"steps": steps(model), "width": model.fitted.encoder.width, "largest": LARGEST}
    if isinstance(form, Trees):
        names |= {"trees": _flat(decided(form)), "leaf_width": decided(form).values.shape[1]}
    else:
        network = Network((form,)) if isinstance(form, Linear) else form
        assert isinstance(network, Network)
        names |= {"layers": network.layers, "activation": activation(network)}
    export.path.write_text(environment.get_template(template).render(names), encoding="utf-8")


def _flat(trees: Trees) -> dict[str, Array]:
    """Splits and leaves apart. A node is the position of a split, or -1 less the position of a leaf."""
    splits = trees.left >= 0
    renumbered = np.where(splits, np.cumsum(splits) - 1, -np.cumsum(~splits, dtype=np.intp))
    return {
        "roots": renumbered[trees.roots],
        "outputs": trees.outputs,
        "feature": trees.feature[splits],
        "threshold": trees.threshold[splits],
        "missing_left": trees.missing_left[splits],
        "left": renumbered[trees.left[splits]],
        "right": renumbered[trees.right[splits]],
        "leaves": trees.values[~splits].astype(float),
        "bias": trees.bias.astype(float),
    }
