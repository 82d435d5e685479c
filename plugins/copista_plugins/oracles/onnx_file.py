"""An ONNX file, run by onnxruntime."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd

from copista import OracleError
from copista.plugin import Array, setting
from copista_plugins.oracles.base import InFile, Predict
from copista_plugins.oracles.fields import as_outputs
from copista_plugins.oracles.in_process.targets import several_targets
from copista_plugins.oracles.onnx_inputs import Inputs


@attrs.frozen(kw_only=True)
class Onnx(InFile):
    """Runs a file that has one matrix input, or one input for each column."""

    output: str | None = setting(None, help="the output to take; by default the first, or the last for scores")
    missing_text: str = setting("", help="what a text input receives for a missing value, as ONNX has no null")

    def _for_labels(self) -> Self:
        return self._changed(output=None)

    @contextmanager
    def _connection(self) -> Iterator[Predict]:
        import onnx
        import onnxruntime  # type: ignore[import-untyped, unused-ignore]

        try:
            session = onnxruntime.InferenceSession(self.path, providers=["CPUExecutionProvider"])
            model = onnx.load(self.path, load_external_data=False)
        except Exception as error:
            raise OracleError(f"cannot open {self.path}: {error}") from error
        chosen = self._chosen([output.name for output in session.get_outputs()])
        inputs, classes = Inputs.of(session, self.missing_text), _classes(model)
        is_regressor = len(model.graph.output) == 1 and any("Regressor" in node.op_type for node in model.graph.node)
        self._note_labels(classes or None)

        def predict(frame: pd.DataFrame) -> Any:
            batches = _batches(inputs.tensors(frame), len(frame), inputs.fixed_rows)
            runs = [session.run(chosen, batch) for batch in batches]
            found = [_joined(parts, len(frame), inputs.fixed_rows) for parts in zip(*runs, strict=True)]
            if self._use.outputs:
                return as_outputs(dict(zip(chosen, found, strict=True)), self._use.outputs)
            if is_regressor and found[0].shape[1:] > (1,):
                raise OracleError(several_targets(range(found[0].shape[1]), "number"))
            return _by_class(found[0], classes) if self._takes_scores else found[0]

        yield predict

    def _chosen(self, outputs: list[str]) -> list[str]:
        if self.output is None:
            return outputs if self._use.outputs else [outputs[-1 if self._takes_scores else 0]]
        if self.output not in outputs:
            raise OracleError(f'output: {self.path} has no "{self.output}". It has: {", ".join(outputs)}')
        return [self.output]


def _classes(model: Any) -> list[Any]:
    """The label of each column of scores, where the file has them."""
    import onnx

    if model.producer_name == "copista":
        return list(json.loads({entry.key: entry.value for entry in model.metadata_props}.get("labels", "[]")))

    def listed_by(nodes: Iterable[Any]) -> list[Any]:
        lists = [one for node in nodes for one in node.attribute if one.name.startswith("classlabels_")]
        return [onnx.helper.get_attribute_value(one) for one in lists if one.ints or one.strings]

    # A classifier node may be one of an ensemble, with codes for labels. So it is the last resort.
    lists = listed_by(node for node in model.graph.node if node.op_type == "ZipMap")
    lists += [onnx.numpy_helper.to_array(one).tolist() for one in model.graph.initializer if one.name == "classes"]
    lists += listed_by(reversed(model.graph.node))
    return [label.decode() if isinstance(label, bytes) else label for label in next(iter(lists), [])]


def _joined(parts: tuple[Any, ...], rows: int, fixed_rows: int | None) -> Any:
    """One output of every batch."""
    if isinstance(parts[0], list):  # a ZipMap: for each row, a score by class
        return pd.DataFrame([row for part in parts for row in part][:rows])
    joined = np.concatenate([np.atleast_1d(part) for part in parts])
    # An answer of another length than the padded batches is left whole, for the core to refuse.
    return joined[:rows] if len(joined) == len(parts) * (fixed_rows or 0) else joined


def _by_class(scores: Any, classes: list[Any]) -> Any:
    if isinstance(scores, pd.DataFrame):  # onnxruntime has sorted a ZipMap's classes
        return scores[classes] if set(scores.columns) == set(classes) else scores
    return pd.DataFrame(scores, columns=classes) if scores.shape[1:] == (len(classes),) else scores


def _batches(tensors: dict[str, Array], rows: int, size: int | None) -> Iterator[dict[str, Array]]:
    """The rows in batches of exactly `size`, if that is set. The last batch is padded by repeating its last row."""
    if size is None:
        yield tensors
        return
    for start in range(0, rows, size):
        chosen = np.minimum(np.arange(start, start + size), rows - 1)
        yield {name: tensor[chosen] for name, tensor in tensors.items()}
