"""The Open Inference (v2) protocol, over REST."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import attrs
import numpy as np
import pandas as pd

from copista import OracleError
from copista.plugin import Array, BusyError, RejectedError, setting
from copista_plugins.oracles.base import Predict
from copista_plugins.oracles.cells import as_answer, number_matrix, outline, plain_cells
from copista_plugins.oracles.fields import as_outputs, label_field, scores_among, with_numbered_classes
from copista_plugins.oracles.http_session import Session
from copista_plugins.oracles.kserve_inputs import DeclaredInputs, in_type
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
    output: str | None = setting(None, help="the output to ask for; by default the first, or those that hold scores")

    def _for_labels(self) -> Self:
        return self._changed(output=None)

    def _asking(self, session: Session) -> Predict:
        """Triton takes an input only in its configured type and shape, which are looked up if it refuses a batch."""
        declared = DeclaredInputs(session)

        def predict(frame: pd.DataFrame) -> Any:
            request = self._request(frame)
            sent = declared.applied_to(request["inputs"])
            try:
                reply = session.post({**request, "inputs": sent})
            except RejectedError as error:
                declared.learn_from(str(error), sent)
                if declared.applied_to(request["inputs"]) == sent:
                    raise
                # The core then sends the batch again, and counts the call.
                raise BusyError(str(error), seconds=0) from None
            declared.are_settled = True
            return self._answer(reply, len(frame))

        return predict

    def _request(self, frame: pd.DataFrame) -> Any:
        outputs = {"outputs": [{"name": self.output}]} if self.output else {}
        if self.matrix is None:
            inputs = [_tensor(str(name), column) for name, column in frame.items()]
            return {"parameters": {"content_type": "pd"}, "inputs": inputs, **outputs}
        numbers = plain_cells(pd.Series(number_matrix(frame, f'matrix: the input "{self.matrix}"').ravel()))
        tensor = {"name": self.matrix, "shape": list(frame.shape), "datatype": "FP64", "data": numbers}
        return {"inputs": [in_type(tensor, self.datatype)], **outputs}

    def _answer(self, reply: Any, rows: int) -> Any:
        outputs = reply.get("outputs") if isinstance(reply, Mapping) else None
        if not outputs or not isinstance(outputs, list) or not all(isinstance(o, Mapping) for o in outputs):
            raise OracleError(
                f'the reply is {outline(reply)}, with no "outputs". For such a server, use the oracle "http".'
            )
        chosen = [output for output in outputs if self.output in (None, output.get("name"))]
        if not chosen:
            names = ", ".join(str(output.get("name")) for output in outputs)
            raise OracleError(f'output: the server gave no "{self.output}". It gave: {names}')
        tensors = {str(output.get("name")): self._cells(output, rows) for output in chosen}
        if self._use.outputs:
            return as_outputs(tensors, self._use.outputs)
        if self._takes_scores:
            tensors = scores_among(tensors)
        elif label := label_field(tensors) or _first_of_labels(chosen):
            return tensors[label]
        if len(tensors) == 1:
            return next(iter(tensors.values()))
        # KServe and MLServer give one output for each column of a model's frame.
        return with_numbered_classes(as_outputs(tensors, ()))

    def _cells(self, output: Mapping[str, Any], rows: int) -> Array:
        data = np.array(as_answer(output.get("data"), self._takes_scores), dtype=object)
        return data.reshape(rows, -1) if data.size and data.size % rows == 0 else np.atleast_1d(data)


def _first_of_labels(outputs: list[Mapping[str, Any]]) -> str | None:
    """The first output's name, unless its type is that of scores."""
    return None if str(outputs[0].get("datatype")).startswith("FP") else str(outputs[0].get("name"))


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
