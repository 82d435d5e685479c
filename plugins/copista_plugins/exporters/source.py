"""What the Python and the C exporter share: steps as assignments, and forms as flat arrays."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, TypeAlias

import attrs
import numpy as np

from copista.forms import Linear, Network, Trees
from copista.plugin import Array, Export
from copista.programs import Apply, Call, Cell, Expression, Part, Step
from copista_plugins.exporters.activations import activation
from copista_plugins.exporters.printer import Printer
from copista_plugins.exporters.results import results_of
from copista_plugins.exporters.rewriting import chained, simplified, tabulated, with_steps
from copista_plugins.exporters.values import Names, inputs

Filter: TypeAlias = Callable[..., str]

FORMS = ("linear", "trees", "rules", "network")
LARGEST = float(np.finfo(np.float32).max)
_ARITHMETIC = ("+", "-", "*", "/")


class Source(Printer):
    """A language with doubles, in which NaN stands for missing and a level is read as its position."""

    finite: str
    """The function that makes NaN of an infinite value."""

    def __init__(self, export: Export) -> None:
        self.model = export.model
        self.program = with_steps(chained(simplified(export.program(tabulated(export, lambda apply: True)))))
        self.inputs, self.results = inputs(self.model), results_of(self.model, self.program)
        self.forms = [node for node in self.program.nodes if isinstance(node, Apply)]
        names = Names()
        self.columns = [names.identifier("in_", source.name) for source in self.inputs]
        self._steps = {step: names.identifier("step_", name) for step, name in self.program.steps.items()}

    def written(self, node: Expression) -> str:
        if isinstance(node, Part):
            return f"scores_{self.forms.index(node.apply) + 1}[{node.index}]"
        # An infinite term makes a sum or a product infinite or NaN, so only the result needs a look.
        return f"{self.finite}({super().written(node)})" if self._is_operator(node) else super().written(node)

    def operand(self, node: Expression, function: str, is_right: bool = False) -> str:
        if not self._is_operator(node):
            return super().operand(node, function, is_right)
        return f"({super().written(node)})" if self.is_checked_later(node, function, is_right) else self.written(node)

    def is_checked_later(self, node: Expression, function: str, is_right: bool) -> bool:
        """Whether the function's own result is not finite if this operand is not."""
        return function in _ARITHMETIC and not (function == "/" and is_right)

    def name(self, node: Cell | Step) -> str:
        return self.columns[node.column] if isinstance(node, Cell) else self._steps[node]

    def write(self, export: Export, template: str, literal: Filter, array: Filter, /, **names: Any) -> None:
        """Fill in a template, in which the filters `literal` and `array` write values in the format's own way."""
        *scores, prediction = self.results
        names |= {
            "source": self,
            "names": tuple(self.model.space.names),
            "written": lambda nodes: ", ".join(map(self.written, nodes)),
            "outputs": list(zip(self.model.outputs, self.results, strict=False)),
            "read": [(self.columns[at], self.inputs[at]) for at in self.program.columns],
            "statements": [node for node in self.program.nodes if isinstance(node, Step | Apply)],
            "values": [self.written(value) for result in self.results for value in result.values],
            "forms": {apply: _flat_form(apply) for apply in self.forms},
            "several": bool(self.model.outputs),
            "prediction": prediction,
            "score_count": len(scores) or int(prediction.type == "number"),
            "largest": LARGEST,
        }
        text = _environment(literal, array).get_template(template).render(names)
        export.path.write_text(text, encoding="utf-8")

    def _is_operator(self, node: Expression) -> bool:
        return isinstance(node, Call) and node.function in _ARITHMETIC and node.function in self.operators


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
    return environment


def _flat_form(apply: Apply) -> dict[str, Any]:
    form = apply.form
    sizes = {"width": apply.encoder.width, "outputs": len(apply.parts())}
    if isinstance(form, Trees):
        return sizes | {"trees": _flat_trees(form), "leaf_width": form.values.shape[1]}
    network = Network((form,)) if isinstance(form, Linear) else form
    assert isinstance(network, Network)
    return sizes | {"layers": network.layers, "activation": activation(network)}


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
