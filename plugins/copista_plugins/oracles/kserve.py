"""The Open Inference (v2) protocol, over REST."""

from collections.abc import Mapping
from typing import Any, Literal

import attrs
import numpy as np
import pandas as pd

from copista import OracleError
from copista.plugin import setting
from copista_plugins.oracles.cells import plain_cells, shown
from copista_plugins.oracles.remote import Remote

_DATATYPES = {"boolean": "BOOL", "integer": "INT64", "floating": "FP64", "mixed-integer-float": "FP64"}


@attrs.frozen(kw_only=True)
class Kserve(Remote):
    matrix: str | None = setting(None, help="the name of one input that takes all columns; by default each is its own")
    datatype: Literal["FP32", "FP64", "INT32", "INT64"] = setting("FP32", help="the type of that one input")
    output: str | None = setting(None, help="the output to ask for; by default the first that the server gives")

    def _request(self, frame: pd.DataFrame) -> Any:
        outputs = {"outputs": [{"name": self.output}]} if self.output else {}
        if self.matrix is None:
            inputs = [_tensor(str(name), column) for name, column in frame.items()]
            return {"parameters": {"content_type": "pd"}, "inputs": inputs, **outputs}
        try:
            numbers = frame.astype(float).to_numpy().ravel()
        except (TypeError, ValueError) as error:
            raise OracleError(f"matrix: takes numbers only, and the space has others: {error}") from error
        if self.datatype.startswith("INT") and np.any(numbers % 1 != 0):
            raise OracleError(f"datatype: {self.datatype} cannot hold the space's fractions or missing values")
        data = plain_cells(pd.Series(numbers.astype(np.int64) if self.datatype.startswith("INT") else numbers))
        return {
            "inputs": [{"name": self.matrix, "shape": frame.shape, "datatype": self.datatype, "data": data}],
            **outputs,
        }

    def _answer(self, reply: Any, rows: int) -> Any:
        outputs = reply.get("outputs") if isinstance(reply, Mapping) else None
        if not outputs or not isinstance(outputs, list) or not all(isinstance(o, Mapping) for o in outputs):
            raise OracleError(f'the reply is {shown(reply)}, with no "outputs": for that, use the oracle "http"')
        chosen = next((output for output in outputs if self.output in (None, output.get("name"))), None)
        if chosen is None:
            names = ", ".join(str(output.get("name")) for output in outputs)
            raise OracleError(f'output: the server gave no "{self.output}". It gave: {names}')
        data = np.array(chosen.get("data"), dtype=object)
        return data.reshape(rows, -1) if data.size and data.size % rows == 0 else data


def _tensor(name: str, column: "pd.Series[Any]") -> dict[str, Any]:
    cells = plain_cells(column)
    typed = column.dtype.categories if isinstance(column.dtype, pd.CategoricalDtype) else column
    datatype = _DATATYPES.get(pd.api.types.infer_dtype(typed), "BYTES")
    if datatype != "BYTES" and None in cells:  # only floats and text can be missing
        datatype, cells = "FP64", [None if cell is None else float(cell) for cell in cells]
    tensor: dict[str, Any] = {"name": name, "shape": [len(cells)], "datatype": datatype, "data": cells}
    if datatype == "BYTES":
        tensor |= {
            "data": [None if cell is None else str(cell) for cell in cells],
            "parameters": {"content_type": "str"},
        }
    return tensor
