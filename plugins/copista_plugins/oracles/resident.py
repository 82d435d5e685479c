"""Runs in the user's other environment, which has nothing of ours, and may be as old as Python 3.6.

The first line of input says what to load, and each later one is a batch. Each gets one line in reply.
"""

import importlib
import json
import os
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any


def _load(settings: Any) -> Any:
    sys.path.insert(0, settings["modules"])
    if settings["main"]:
        names = vars(importlib.import_module(settings["main"]))
        vars(sys.modules["__main__"]).update({name: names[name] for name in names if not name.startswith("__")})
    # joblib reads plain pickles too, and scikit-learn carried its own until 0.23.
    for name in ("joblib", "sklearn.externals.joblib", "pickle"):
        with suppress(ImportError):
            loader = importlib.import_module(name)
            break
    with Path(settings["path"]).open("rb") as file:
        return loader.load(file)


def _cells(column: Any) -> Any:
    return [float("nan") if cell is None else cell for cell in column["cells"]]


def _frame(columns: Any) -> Any:
    pd = importlib.import_module("pandas")
    frame = pd.DataFrame()
    for column in columns:
        if column["dtype"] == "category":
            series = pd.Series(pd.Categorical(_cells(column), categories=column["levels"]))
        elif column["dtype"] in ("datetime", "date"):
            series = pd.Series(pd.to_datetime(column["cells"], utc=bool(column.get("zone"))))
            series = series.dt.tz_convert(column["zone"]) if column.get("zone") else series
            series = series.dt.date if column["dtype"] == "date" else series
        else:
            series = pd.Series(_cells(column), dtype=column["dtype"])
        frame[column["name"]] = series
    return frame


def _matrix(columns: Any) -> Any:
    has_text = any(isinstance(cell, str) for column in columns for cell in column.get("levels", column["cells"]))
    return importlib.import_module("numpy").array([_cells(c) for c in columns], object if has_text else float).T


def _answer(model: Any, settings: Any, columns: Any) -> Any:
    names = ("predict_proba", "decision_function", "predict") if settings["scores"] else ("predict",)
    function = next((getattr(model, name) for name in names if hasattr(model, name)), model)
    answer = function(_frame(columns) if settings["inputs"] == "frame" else _matrix(columns))
    return {"answer": answer, "classes": getattr(model, "classes_", None) if settings["scores"] else None}


def _plain(value: Any) -> Any:
    """Arrays, series, frames and numpy's scalars, for JSON."""
    return value.tolist() if hasattr(value, "tolist") else value.values.tolist()


def _serve() -> None:
    # What the model prints, from Python or from C, goes to standard error and not among the replies.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    model = settings = None
    for line in iter(sys.stdin.readline, ""):
        try:
            if settings is None:
                settings, reply = json.loads(line), {"loaded": True}
                model = _load(settings)
            else:
                reply = _answer(model, settings, json.loads(line))
            text = json.dumps({"copista": reply}, default=_plain)
        except Exception:
            text = json.dumps({"copista": {"error": traceback.format_exc(limit=-3).strip()[-2000:]}})
        replies.write("\n" + text + "\n")
        replies.flush()


if __name__ == "__main__":
    # The resident's names move aside, so that those which `main` brings to __main__ cannot replace them.
    _resident = sys.modules["__main__"]
    sys.modules["__main__"] = type(sys)("__main__")
    _serve()
