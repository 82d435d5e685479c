"""An ONNX graph with one input for each column."""

from collections.abc import Collection
from typing import Any

import attrs
import numpy as np

from copista.plugin import Array, Export, Exporter, Trial, TrialResult
from copista_plugins.exporters.runtimes import library, reported
from copista_plugins.exporters.values import Input, inputs, spelled


@attrs.frozen
class Onnx(Exporter):
    @property
    def forms(self) -> Collection[str]:
        return ("linear", "trees", "network", "kernel")

    def write(self, export: Export) -> None:
        from copista_plugins.exporters.onnx_graph import serialised

        export.path.write_bytes(serialised(export.model))

    def run(self, trial: Trial) -> TrialResult:
        onnxruntime = library("onnxruntime", "onnx")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        feed = {source.name: _tensor(source, trial.columns[source.name])[:, None] for source in inputs(trial.model)}
        with reported(Exception, "onnxruntime"):  # its errors have no class in common
            session = onnxruntime.InferenceSession(trial.path, options, providers=["CPUExecutionProvider"])
            (labels,) = session.run(None, feed)
        return TrialResult(f"onnxruntime {onnxruntime.__version__}", labels.tolist())


def _tensor(source: Input, cells: Any) -> Array:
    if source.kind != "text":
        return np.array(source.doubles(cells))
    levels = set(map(spelled, getattr(source.column, "values", ())))
    absent = max(levels) + "?" if "" in levels and source.column.type != "constant" else ""
    return np.array([absent if text is None else text for text in source.texts(cells)], dtype=object)
