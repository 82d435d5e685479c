"""Find out whether an original takes amounts as the table writes them, such as "$1,200", or as plain numbers."""

import warnings
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import attrs
import pandas as pd

from copista import CopistaWarning
from copista.plugin import RejectedError
from copista_plugins.tables.amounts import read_amounts
from copista_plugins.tables.grid import listed


@attrs.define
class AmountSender:
    """Sends text first. If the original refuses that and answers to numbers, it gets numbers from then on."""

    _submit: Callable[[pd.DataFrame], "Future[Any]"]
    _count_call: Callable[[], None]
    _as_numbers: dict[Any, str] | None = attrs.field(default=None, init=False)
    """The format of each column that is sent as numbers. None until the original has answered."""

    def __call__(self, frame: pd.DataFrame) -> "Future[Any]":
        formats = frame.attrs.get("number_formats")
        if self._as_numbers is not None or not formats:
            return self._submit(_with_numbers(frame, self._as_numbers or {}))

        as_text = self._submit(frame.copy())  # an original may change the frame that it gets
        if as_text.exception() is None:
            self._as_numbers = {}
        if not isinstance(as_text.exception(), RejectedError):
            return as_text

        self._count_call()
        as_numbers = self._submit(_with_numbers(frame, formats))
        if as_numbers.exception() is not None:
            return as_text
        self._as_numbers = formats
        if percentages := [label for label, picture in formats.items() if "%" in picture]:
            message = (
                f"the original refuses text in {listed(percentages)}, so it gets 17.35 for 17.35%. "
                "If it takes 0.1735, turn the table's percentages into such numbers, and make the space again."
            )
            warnings.warn(message, CopistaWarning, stacklevel=2)
        return as_numbers


def _with_numbers(frame: pd.DataFrame, formats: dict[Any, str]) -> pd.DataFrame:
    if not formats:
        return frame
    frame = frame.copy()
    for label, picture in formats.items():
        frame[label] = read_amounts(frame[label], picture)
    return frame
