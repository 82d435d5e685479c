"""The ONNX exporter."""

from typing import Any

import attrs
import numpy as np

from copista.plugin import Array, Export, Exporter, Trial, TrialResult
from copista.programs import Output
from copista_plugins.exporters.results import trial_result
from copista_plugins.exporters.runtimes import library, reported
from copista_plugins.exporters.values import Input, inputs, missing_text, no_answer, typed_labels


@attrs.frozen
class Onnx(Exporter):
    """Writes a graph with the output "prediction" and, for a copy made from scores, "scores"."""

    forms = ("linear", "trees", "rules", "network", "kernel")
    supports = ("programs",)

    def write(self, export: Export) -> None:
        """Write the graph."""
        from copista_plugins.exporters.onnx.document import serialised

        export.path.write_bytes(serialised(export))

    def run(self, trial: Trial) -> TrialResult:
        """Run the graph in onnxruntime."""
        onnxruntime = library("onnxruntime", "onnx")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        feed = {source.name: _tensor(source, trial.columns[source.name])[:, None] for source in inputs(trial.model)}
        with reported(Exception, "onnxruntime"):  # its errors have no class in common
            session = onnxruntime.InferenceSession(trial.path, options, providers=["CPUExecutionProvider"])
            outputs = session.run(None, feed)
        runtime, model = f"onnxruntime {onnxruntime.__version__}", trial.model
        if model.outputs:
            return trial_result(runtime, model, list(zip(*map(_answers, model.program.outputs, outputs), strict=True)))
        scores = outputs[1].tolist() if len(outputs) > 1 else None
        return TrialResult(runtime, _answers(model.program.outputs[-1], outputs[0]), scores)


def _answers(output: Output, tensor: Array) -> list[Any]:
    if output.type == "set":
        members = [[label for label, flag in zip(output.labels, row, strict=True) if flag] for row in tensor]
        return [None if -1 in row else own for row, own in zip(tensor, members, strict=True)]
    none = no_answer(typed_labels(output.labels)) if output.labels else None
    return [None if value == none else value for value in tensor.tolist()]


def _tensor(source: Input, cells: Any) -> Array:
    if source.kind != "text":
        return np.array(source.doubles(cells))
    return np.array([missing_text(source) if text is None else text for text in source.texts(cells)], dtype=object)
