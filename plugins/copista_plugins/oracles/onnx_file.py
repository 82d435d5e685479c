"""An ONNX file, run by onnxruntime."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import attrs
import numpy as np
import pandas as pd

from copista import OracleError
from copista.plugin import Array, setting
from copista_plugins.oracles.base import InFile, Predict
from copista_plugins.oracles.onnx_inputs import Inputs


@attrs.frozen(kw_only=True)
class Onnx(InFile):
    """Runs a file that has one matrix input, or one input for each column."""

    output: str | None = setting(None, help="the output to take; by default the first, or the last for scores")
    missing_text: str = setting("", help="what a text input receives for a missing value, as ONNX has no null")

    @contextmanager
    def _connection(self) -> Iterator[Predict]:
        import onnxruntime  # type: ignore[import-untyped, unused-ignore]

        try:
            session = onnxruntime.InferenceSession(self.path, providers=["CPUExecutionProvider"])
        except Exception as error:
            raise OracleError(f"cannot open {self.path}: {error}") from error
        outputs = [output.name for output in session.get_outputs()]
        output = self.output or outputs[-1 if self._takes_scores else 0]
        if output not in outputs:
            raise OracleError(f'output: {self.path} has no "{output}". It has: {", ".join(outputs)}')
        inputs = Inputs.of(session, self.missing_text)
        classes = _recorded_classes(session) if self._takes_scores else []

        def predict(frame: pd.DataFrame) -> Any:
            batches = _batches(inputs.tensors(frame), len(frame), inputs.fixed_rows)
            parts = [session.run([output], batch)[0] for batch in batches]
            if isinstance(parts[0], list):  # a ZipMap: for each row, a score by class
                return pd.DataFrame([row for part in parts for row in part][: len(frame)])
            answer = np.concatenate([np.atleast_1d(part) for part in parts])
            # An answer of another length than the padded batches is left whole, for the core to refuse.
            if len(answer) == len(parts) * (inputs.fixed_rows or 0):
                answer = answer[: len(frame)]
            return pd.DataFrame(answer, columns=classes) if answer.shape[1:] == (len(classes),) else answer

        yield predict


def _recorded_classes(session: Any) -> list[Any]:
    """The label of each column of scores, where one of our exports records them."""
    about = session.get_modelmeta()
    return list(json.loads(about.custom_metadata_map.get("labels", "[]"))) if about.producer_name == "copista" else []


def _batches(tensors: dict[str, Array], rows: int, size: int | None) -> Iterator[dict[str, Array]]:
    """The rows in batches of exactly `size`, if that is set. The last batch is padded by repeating its last row."""
    if size is None:
        yield tensors
        return
    for start in range(0, rows, size):
        chosen = np.minimum(np.arange(start, start + size), rows - 1)
        yield {name: tensor[chosen] for name, tensor in tensors.items()}
