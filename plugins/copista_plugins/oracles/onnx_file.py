"""An ONNX file, run by onnxruntime."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import attrs
import numpy as np
import pandas as pd

from copista import OracleError
from copista.plugin import Array, setting
from copista_plugins.oracles.base import InFile, Predict
from copista_plugins.oracles.cells import plain_cells


@attrs.frozen(kw_only=True)
class Onnx(InFile):
    output: str | None = setting(None, help="the output to take; by default the first, or the last for scores")
    missing_text: str = setting("", help="what a text input receives for a missing value, as ONNX has no null")

    @contextmanager
    def _connection(self) -> Iterator[Predict]:
        import onnxruntime  # type: ignore[import-untyped, unused-ignore]

        try:
            session = onnxruntime.InferenceSession(self.path, providers=["CPUExecutionProvider"])
        except Exception as error:
            raise OracleError(f"cannot open {self.path}: {error}") from error
        inputs, outputs = session.get_inputs(), [output.name for output in session.get_outputs()]
        output = self.output or outputs[-1 if self.decision else 0]
        if output not in outputs:
            raise OracleError(f'output: {self.path} has no "{output}". It has: {", ".join(outputs)}')
        one_by_one = any(slot.shape[:1] == [1] for slot in inputs)

        def predict(frame: pd.DataFrame) -> Any:
            feed = self._feed(inputs, frame)
            feeds = ({name: feed[name][at : at + 1] for name in feed} for at in range(len(frame)))
            parts = [session.run([output], part)[0] for part in (feeds if one_by_one else [feed])]
            if isinstance(parts[0], list):  # a ZipMap: for each row, a score by class
                return pd.DataFrame([row for part in parts for row in part])
            return np.concatenate(parts)

        yield predict

    def _feed(self, inputs: list[Any], frame: pd.DataFrame) -> dict[str, Array]:
        if len(inputs) == 1 and inputs[0].name not in frame.columns:
            return {inputs[0].name: self._tensor(inputs[0], frame)}
        return {slot.name: self._tensor(slot, frame[[self._column(slot.name, frame)]]) for slot in inputs}

    def _column(self, name: str, frame: pd.DataFrame) -> str:
        if name in frame.columns:
            return name
        # Converters turn a column's name into an identifier.
        alike = [column for column in frame.columns if _letters(column) == _letters(name)]
        if len(alike) != 1:
            count = "several columns" if alike else "no column"
            raise OracleError(f'{self.path} has an input "{name}", and the space has {count} of that name')
        return str(alike[0])

    def _tensor(self, slot: Any, cells: pd.DataFrame) -> Array:
        kind = slot.type.removeprefix("tensor(").removesuffix(")")
        if len(slot.shape) == 2 and isinstance(slot.shape[1], int) and slot.shape[1] != cells.shape[1]:
            raise OracleError(f'the input "{slot.name}" takes {slot.shape[1]} columns, and got {cells.shape[1]}')
        if kind == "string":
            texts = [[self.missing_text if c is None else str(c) for c in plain_cells(cells[name])] for name in cells]
            tensor = np.array(texts, dtype=object).T
        else:
            try:
                tensor = cells.astype(float).to_numpy()
            except (TypeError, ValueError) as error:
                raise OracleError(
                    f'the input "{slot.name}" takes numbers, and the space has others: {error}'
                ) from error
            dtype = np.dtype({"float": "float32", "double": "float64"}.get(kind, kind))
            if dtype.kind != "f" and np.any(tensor % 1 != 0):
                raise OracleError(f'the input "{slot.name}" is of {kind}, and got a fraction or a missing value')
            tensor = tensor.astype(dtype)
        return np.ascontiguousarray(tensor[:, 0] if len(slot.shape) == 1 and tensor.shape[1] == 1 else tensor)


def _letters(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name).strip("_")
