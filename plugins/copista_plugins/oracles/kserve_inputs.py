"""Give each tensor of an Open Inference request the type and the shape that the served model declares."""

import re
from collections.abc import Mapping
from typing import Any

import attrs

from copista import OracleError
from copista_plugins.oracles.http_session import Session

# Triton's words, for a gateway that does not pass on a request for the model's metadata.
_WRONG_TYPE = re.compile(r"input '(.+?)' data-type is '(\w+)', but .*?expects '(\w+)'")
_WRONG_SHAPE = re.compile(r"shape.*Expected \[-1, ?1\]|batch.size does not match")


@attrs.define
class DeclaredInputs:
    """What is known of the model's inputs. Nothing is asked until the server refuses a batch before any has passed."""

    _session: Session
    are_settled: bool = False
    _types: dict[str, str] = attrs.field(factory=dict)
    _as_columns: set[str] = attrs.field(factory=set)
    """The inputs whose shape is [n, 1], as it is where Triton batches."""
    _has_asked: bool = False

    def applied_to(self, tensors: list[dict[str, Any]]) -> list[dict[str, Any]]:
        typed = [in_type(tensor, self._types.get(tensor["name"], tensor["datatype"])) for tensor in tensors]
        return [
            {**one, "shape": [*one["shape"], 1][:2]} if one["name"] in self._as_columns else one  # a matrix stays
            for one in typed
        ]

    def learn_from(self, refusal: str, sent: list[dict[str, Any]]) -> None:
        """Read the model's metadata or, failing that, what the refusal itself says."""
        if self.are_settled:
            return
        if not self._has_asked:
            self._has_asked = True
            if self._read(self._session.get(re.sub(r"/infer(?=\?|$)", "", self._session.url))):
                return
        if _WRONG_SHAPE.search(refusal):
            self._as_columns.update(tensor["name"] for tensor in sent)
        if wrong := _WRONG_TYPE.search(refusal):
            # The other inputs of that type are likely to want the same. One that does not is refused in its turn.
            alike = {tensor["name"]: wrong[3] for tensor in sent if tensor["datatype"] == wrong[2]}
            self._types = {**alike, **self._types, wrong[1]: wrong[3]}

    def _read(self, metadata: Any) -> bool:
        inputs = metadata.get("inputs") if isinstance(metadata, Mapping) else None
        for declared in inputs if isinstance(inputs, list) else []:
            if isinstance(declared, Mapping) and {"name", "datatype", "shape"} <= set(declared):
                self._types[declared["name"]] = declared["datatype"]
                if declared["shape"] == [-1, 1]:
                    self._as_columns.add(declared["name"])
        return bool(self._types)


def in_type(tensor: dict[str, Any], datatype: str) -> dict[str, Any]:
    """The tensor with another type, if that can hold its values."""
    cells = tensor["data"]
    if datatype == tensor["datatype"]:
        return tensor
    if datatype == "BYTES":
        return {**tensor, "datatype": datatype, "data": [None if cell is None else str(cell) for cell in cells]}
    if tensor["datatype"] == "BYTES":
        raise OracleError(f'the input "{tensor["name"]}" is of {datatype}, and the space has text there')
    if "FP" in datatype or datatype == "BF16":
        return {**tensor, "datatype": datatype, "data": [None if cell is None else float(cell) for cell in cells]}
    if any(cell is None or cell % 1 for cell in cells):
        raise OracleError(f'datatype: {datatype} cannot hold the fractions or missing values of "{tensor["name"]}"')
    return {**tensor, "datatype": datatype, "data": [*map(bool if datatype == "BOOL" else int, cells)]}
