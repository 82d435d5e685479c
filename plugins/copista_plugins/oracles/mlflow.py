"""A model served by MLflow."""

import re
import warnings
from collections.abc import Mapping
from typing import Any, Self

import attrs
import pandas as pd

from copista import CopistaWarning, OracleError
from copista.plugin import BusyError, RejectedError, setting
from copista_plugins.oracles.base import Predict
from copista_plugins.oracles.cells import as_answer, outline, plain_rows, plain_value
from copista_plugins.oracles.http_session import Session
from copista_plugins.oracles.remote import Remote

_ABOUT_TIMES = re.compile(r"time.?zone|naive|datetime", re.IGNORECASE)


@attrs.frozen(kw_only=True)
class Mlflow(Remote):
    """Uses /invocations and no other route, since a gateway often exposes that alone."""

    output: str | None = setting(None, help="the column to take, from a model that gives several")

    def _asking(self, session: Session) -> Predict:
        """A signature's datetime takes no time zone, while a model without a signature may need it.

        No route tells the signature. So times keep their zone, unless the server refuses it before any has passed.
        """
        ask = super()._asking(session)
        takes_zones: bool | None = None

        def predict(frame: pd.DataFrame) -> Any:
            nonlocal takes_zones
            zoned = [label for label, column in frame.items() if _has_zoned_times(column)]
            if not zoned or takes_zones:
                return ask(frame)
            if takes_zones is False:
                return ask(_without_zones(frame, zoned))
            try:
                answer = ask(frame)
            except RejectedError as error:
                if takes_zones or not _ABOUT_TIMES.search(str(error)):
                    raise
                if takes_zones is None:
                    _warn_of_clock_times(zoned[0])
                takes_zones = False
                # The core then sends the batch again, and counts the call.
                raise BusyError(str(error), seconds=0) from None
            takes_zones = True
            return answer

        return predict

    def _request(self, frame: pd.DataFrame) -> Any:
        # MLflow builds a frame with these labels, so a whole number stays one.
        labels = [plain_value(label) for label in frame.columns]
        return {"dataframe_split": {"columns": labels, "data": plain_rows(frame)}}

    def _answer(self, reply: Any, rows: int) -> Any:
        if not isinstance(reply, Mapping) or "predictions" not in reply:
            advice = 'For such a server, use the oracle "http".'
            raise OracleError(f'the reply is {outline(reply)}, with no "predictions". {advice}')
        items = reply["predictions"]
        if isinstance(items, Mapping) and all(isinstance(cells, list) for cells in items.values()):  # a dict of arrays
            items = [dict(zip(items, row, strict=True)) for row in zip(*items.values(), strict=True)]
        if self.output is not None and isinstance(items, list):
            items = [None if item is None else self._output_of(item) for item in items]
        return items if self._use.outputs else as_answer(items, self._takes_scores)

    def _for_labels(self) -> Self:
        return self._changed(output=None)

    def _output_of(self, item: Any) -> Any:
        if not isinstance(item, Mapping) or self.output not in item:
            raise OracleError(f'output: the model gave {outline(item)} for a row, with no "{self.output}"')
        return item[self.output]


def _has_zoned_times(column: "pd.Series[Any]") -> bool:
    zone = getattr(getattr(column.dtype, "pyarrow_dtype", column.dtype), "tz", None)
    return zone is not None and bool(column.notna().any())


def _without_zones(frame: pd.DataFrame, zoned: list[Any]) -> pd.DataFrame:
    frame = frame.copy()
    for label in zoned:
        frame[label] = frame[label].dt.tz_localize(None)
    return frame


def _warn_of_clock_times(label: Any) -> None:
    warnings.warn(
        f'the MLflow model takes no time zone, so the column "{label}" is sent as the clock time in its own zone. '
        'If the model was trained on times in UTC, give the column timezone = "UTC".',
        CopistaWarning,
        stacklevel=2,
    )
