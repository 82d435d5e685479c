"""Ask an original that takes one record at a time."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from copista import CopistaError, OracleError
from copista.plugin import RejectedError
from copista_plugins.oracles.cells import as_answer

_REMEDY = 'If the function takes one record, set per_row, as in {name = "python", model = ..., per_row = true}.'


def answers_by_row(function: Callable[[dict[Any, Any]], Any], scores: bool, frame: pd.DataFrame) -> Any:
    """A record for which the function raises is a rejected row, and the others keep their answers."""
    items, fault = list[Any](), ""
    for record in frame.astype(object).where(frame.notna(), None).to_dict("records"):
        try:
            items.append(function(dict(record)))
        except (OSError, MemoryError):  # a failing disk or network says nothing about the record
            raise
        except Exception as error:
            said = error if isinstance(error, RejectedError) else f"the original raised {type(error).__name__}: {error}"
            fault = fault or f"{said}, for the record {record!r:.400}"
            items.append(None)
    answer = as_answer([list(item) if isinstance(item, tuple) else item for item in items], True) if scores else items
    if fault:
        raise RejectedError(fault, answer)
    return answer


def answers_at_once(function: Callable[[pd.DataFrame], Any], frame: pd.DataFrame) -> Any:
    """Call a plain function with a table. If it fails as a function of one record would, name that setting."""
    try:
        answer = function(frame)
    except (CopistaError, OSError, MemoryError):
        raise
    except Exception as error:
        if type(error).__module__ != "builtins" or not _is_about_series(error):
            raise
        raise OracleError(f"the original raised {type(error).__name__}: {error}\n{_REMEDY}") from error
    values = answer.values() if isinstance(answer, Mapping) else [answer]
    if len(frame) > 1 and all(isinstance(value, str | int | float) for value in values):
        raise OracleError(f"the original gave the one answer {answer!r:.80} for {len(frame):,} rows. {_REMEDY}")
    return answer


def _is_about_series(error: Exception) -> bool:
    return any(word in str(error) for word in ("Series", "DataFrame", "truth value", "mapping"))
