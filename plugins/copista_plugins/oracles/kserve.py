"""The Open Inference (v2) protocol, over REST."""

from collections.abc import Mapping
from typing import Any, Literal

import attrs
import numpy as np
import pandas as pd

from copista import OracleError
from copista.plugin import setting
from copista_plugins.oracles.cells import as_answer, number_matrix, outline, plain_cells
from copista_plugins.oracles.remote import Remote

_BY_KIND = {"b": "BOOL", "i": "INT64", "u": "INT64", "f": "FP64"}
_BY_CONTENT = {
    "boolean": "BOOL",
    "integer": "INT64",
    "floating": "FP64",
    "mixed-integer-float": "FP64",
    "decimal": "FP64",
}


@attrs.frozen(kw_only=True)
class Kserve(Remote):
    """Posts one tensor for each column, or one matrix, to a server such as KServe, MLServer or Triton."""

    matrix: str | None = setting(None, help="the name of one input that takes all columns; by default each is its own")
    datatype: Literal["FP32", "FP64", "INT32", "INT64"] = setting("FP32", help="the type of that one input")
    output: str | None = setting(None, help="the output to ask for; by default the first that the server gives")

    def _request(self, frame: pd.DataFrame) -> Any:
        outputs = {"outputs": [{"name": self.output}]} if self.output else {}
        if self.matrix is None:
            inputs = [_tensor(str(name), column) for name, column in frame.items()]
            return {"parameters": {"content_type": "pd"}, "inputs": inputs, **outputs}
        numbers = number_matrix(frame, f'matrix: the input "{self.matrix}"').ravel()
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
            raise OracleError(
                f'the reply is {outline(reply)}, with no "outputs". For such a server, use the oracle "http".'
            )
        chosen = next((output for output in outputs if self.output in (None, output.get("name"))), None)
        if chosen is None:
            names = ", ".join(str(output.get("name")) for output in outputs)
            raise OracleError(f'output: the server gave no "{self.output}". It gave: {names}')
        data = np.array(as_answer(chosen.get("data"), self._takes_scores, "output"), dtype=object)
        return data.reshape(rows, -1) if data.size and data.size % rows == 0 else data


def _tensor(name: str, column: "pd.Series[Any]") -> dict[str, Any]:
    cells = plain_cells(column)
    # The type comes from the dtype where it can, so that it is the same in a batch of missing values.
    typed = column.cat.categories if isinstance(column.dtype, pd.CategoricalDtype) else column
    datatype = _BY_KIND.get(typed.dtype.kind) or _BY_CONTENT.get(pd.api.types.infer_dtype(typed), "BYTES")
    if datatype != "BYTES" and None in cells:  # only floats and text can be missing
        datatype, cells = "FP64", [None if cell is None else float(cell) for cell in cells]
    tensor: dict[str, Any] = {"name": name, "shape": [len(cells)], "datatype": datatype, "data": cells}
    if datatype == "BYTES":
        tensor |= {
            "data": [None if cell is None else str(cell) for cell in cells],
            "parameters": {"content_type": "str"},
        }
    return tensor
