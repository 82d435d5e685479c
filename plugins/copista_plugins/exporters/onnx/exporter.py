"""The ONNX exporter."""

from collections.abc import Collection
from typing import Any

import attrs
import numpy as np

from copista.plugin import Array, Export, Exporter, Trial, TrialResult
from copista_plugins.exporters.runtimes import library, reported
from copista_plugins.exporters.scoring import SUPPORTED
from copista_plugins.exporters.values import Input, inputs, spelled


@attrs.frozen
class Onnx(Exporter):
    """Writes a graph with the output "prediction" and, for a copy made from scores, "scores"."""

    @property
    def forms(self) -> Collection[str]:
        """Every form."""
        return ("linear", "trees", "rules", "network", "kernel")

    @property
    def supports(self) -> Collection[str]:
        """Scores and derived columns."""
        return SUPPORTED

    def write(self, export: Export) -> None:
        """Write the graph."""
        from copista_plugins.exporters.onnx.document import serialised

        export.path.write_bytes(serialised(export.model))

    def run(self, trial: Trial) -> TrialResult:
        """Run the graph in onnxruntime."""
        onnxruntime = library("onnxruntime", "onnx")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        feed = {source.name: _tensor(source, trial.columns[source.name])[:, None] for source in inputs(trial.model)}
        with reported(Exception, "onnxruntime"):  # its errors have no class in common
            session = onnxruntime.InferenceSession(trial.path, options, providers=["CPUExecutionProvider"])
            outputs = session.run(None, feed)
        return TrialResult(f"onnxruntime {onnxruntime.__version__}", *(output.tolist() for output in outputs))


def _tensor(source: Input, cells: Any) -> Array:
    if source.kind != "text":
        return np.array(source.doubles(cells))
    levels = set(map(spelled, getattr(source.column, "values", ())))
    absent = max(levels) + "?" if "" in levels and source.column.type != "constant" else ""
    return np.array([absent if text is None else text for text in source.texts(cells)], dtype=object)
