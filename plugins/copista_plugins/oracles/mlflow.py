from collections.abc import Mapping
from typing import Any

import attrs
import pandas as pd

from copista import OracleError
from copista.plugin import setting
from copista_plugins.oracles.cells import as_answer, plain_rows, shown
from copista_plugins.oracles.remote import Remote


@attrs.frozen(kw_only=True)
class Mlflow(Remote):
    """Uses /invocations and no other route, since a gateway often exposes that alone."""

    output: str | None = setting(None, help="the column to take, from a model that gives several")

    def _request(self, frame: pd.DataFrame) -> Any:
        return {"dataframe_split": {"columns": list(frame.columns), "data": plain_rows(frame)}}

    def _answer(self, reply: Any, rows: int) -> Any:
        if not isinstance(reply, Mapping) or "predictions" not in reply:
            raise OracleError(f'the reply is {shown(reply)}, with no "predictions": for that, use the oracle "http"')
        items = reply["predictions"]
        if isinstance(items, Mapping) and all(isinstance(cells, list) for cells in items.values()):  # a dict of arrays
            items = [dict(zip(items, row, strict=True)) for row in zip(*items.values(), strict=True)]
        if self.output is not None and isinstance(items, list):
            for item in items:
                if not isinstance(item, Mapping) or self.output not in item:
                    raise OracleError(f'output: the model gave {shown(item)} for a row, with no "{self.output}"')
            items = [item[self.output] for item in items]
        return as_answer(items, bool(self.decision), "output")
