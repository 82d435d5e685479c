"""What the Python and the C exporter share: a form as flat arrays, and a template that walks them."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, TypeAlias

import attrs
import numpy as np

from copista.forms import Form, Linear, Network, Rules, Trees
from copista.plugin import Array, Export
from copista_plugins.exporters.activations import activation
from copista_plugins.exporters.features import LARGEST, Number, steps
from copista_plugins.exporters.scoring import Scoring, output_count
from copista_plugins.exporters.trees import decided

Filter: TypeAlias = Callable[..., str]

FORMS = ("linear", "trees", "rules", "network")


@attrs.frozen
class Numbers:
    """An array as source code holds it: in the narrowest of three types that loses nothing."""

    type: str
    """Its code in Python's `array` module: "l", "f" or "d"."""
    words: list[str]


def numbers(given: Any) -> Numbers:
    """An array of any shape, flattened."""
    array = np.ravel(given)
    if array.dtype.kind != "f":
        return Numbers("l", list(map(str, array.astype(int).tolist())))
    with np.errstate(over="ignore"):
        if np.array_equal(array.astype(np.float32), array, equal_nan=True):
            return Numbers("f", [f"{value:.9g}" for value in array.tolist()])
    return Numbers("d", list(map(repr, array.tolist())))


def lines(words: Sequence[str], separator: str) -> Iterable[str]:
    """The words in lines of about 110 characters."""
    count = max(110 // (max(map(len, words), default=0) + len(separator)), 1)
    return (separator.join(words[at : at + count]) for at in range(0, len(words), count))


def write_program(export: Export, template: str, literal: Filter, array: Filter, /, **names: Any) -> None:
    """Fill in a template, in which the filters `literal` and `array` write values in the format's own way.

    It is given the copy's steps, form and scoring, beside the format's own `names`.
    """
    model, scoring = export.model, Scoring.of(export.model)
    names |= {
        "steps": steps(model),
        "width": model.fitted.encoder.width,
        "largest": LARGEST,
        "scoring": scoring,
        "output_count": output_count(model),
        **_form_names(model.fitted.form, has_scores=scoring is not None),
    }
    text = _environment(literal, array).get_template(template).render(names)
    export.path.write_text(text, encoding="utf-8")


@cache
def _environment(literal: Filter, array: Filter) -> Any:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(literal=literal, array=array)
    environment.tests["scaled"] = lambda step: isinstance(step, Number)
    return environment


def _form_names(form: Form, has_scores: bool) -> dict[str, Any]:
    if isinstance(form, Rules):
        return {"trees": _flat_rules(form), "leaf_width": form.classes}
    if isinstance(form, Trees):
        trees = form if has_scores else decided(form)
        return {"trees": _flat_trees(trees), "leaf_width": trees.values.shape[1]}
    network = Network((form,)) if isinstance(form, Linear) else form
    assert isinstance(network, Network)
    return {"layers": network.layers, "activation": activation(network)}


def _flat_trees(trees: Trees) -> dict[str, Array]:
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


def _flat_rules(rules: Rules) -> dict[str, Array]:
    """The same arrays for a rule list, with a split for each condition and a leaf for each class.

    A condition that holds leads to the next of its rule, or to the rule's leaf. One that fails leads to the next rule.
    """
    leaves = -1 - rules.outcomes
    rule_starts = np.append(rules.starts[:-1], leaves[-1])
    if_failed = np.repeat(rule_starts[1:], np.diff(rules.starts))
    if_held = np.arange(1, len(rules.feature) + 1)
    if_held[rules.starts[1:] - 1] = leaves[:-1]
    return {
        "roots": rule_starts[:1],
        "outputs": np.zeros(1, dtype=int),
        "feature": rules.feature,
        "threshold": rules.threshold,
        "missing_left": rules.missing != rules.above,
        "left": np.where(rules.above, if_failed, if_held),
        "right": np.where(rules.above, if_held, if_failed),
        "leaves": np.eye(rules.classes),
        "bias": np.zeros(rules.classes),
    }
