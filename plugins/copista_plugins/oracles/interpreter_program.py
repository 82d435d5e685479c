"""The program that the oracle `interpreter` runs in the other environment, which may be as old as Python 3.6.

The first line of input says what to load, and brings the source of the modules in `in_process`. Each later line is a
batch. Each line gets one line in reply.
"""

import importlib
import json
import os
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

_PACKAGE = "copista_in_process"


def _install(sources: Any) -> None:
    """Make modules of the sources that were sent, without writing a file."""
    sys.modules[_PACKAGE] = type(sys)(_PACKAGE)
    sys.modules[_PACKAGE].__path__ = []
    for name, source in sources:
        module = sys.modules[f"{_PACKAGE}.{name}"] = type(sys)(f"{_PACKAGE}.{name}")
        module.__package__ = _PACKAGE
        exec(compile(source, f"<copista {name}>", "exec"), vars(module))


def _installed(name: str) -> Any:
    return sys.modules[f"{_PACKAGE}.{name}"]


def _load(settings: Any) -> Any:
    sys.path.insert(0, settings["modules"])
    if settings["main"]:
        names = vars(importlib.import_module(settings["main"]))
        vars(sys.modules["__main__"]).update({name: names[name] for name in names if not name.startswith("__")})
    if settings["format"]:
        return _installed("model_files").load(Path(settings["path"]), settings["format"])
    # joblib reads plain pickles too, and scikit-learn carried its own until 0.23.
    for name in ("joblib", "sklearn.externals.joblib", "pickle"):
        with suppress(ImportError):
            loader = importlib.import_module(name)
            break
    with Path(settings["path"]).open("rb") as file:
        return loader.load(file)


class _Original:
    def __init__(self, settings: Any) -> None:
        _install(settings["sources"])
        self._settings = settings
        self._warnings: list[str] = []
        predictor = _installed("predictor").Predictor
        self._predictor = predictor(_load(settings), self._warnings.append, **settings["asking"])

    def reply(self, columns: Any) -> Any:
        rebuilt = _installed("rebuilt")
        data = rebuilt.frame_of(columns) if self._settings["inputs"] == "frame" else rebuilt.matrix_of(columns)
        try:
            answer = self._predictor(data)
        except _installed("columns").MismatchError as error:
            return {"mismatch": str(error)}
        warnings = self._warnings[:]
        del self._warnings[:]
        takes_scores = self._settings["asking"]["scores"]
        classes = self._predictor.classes if takes_scores else None
        if takes_scores and hasattr(answer, "columns"):
            classes = list(answer.columns) if answer.shape[1] > 1 else None
        elif hasattr(answer, "columns"):
            answer = answer.to_dict("records") if answer.shape[1] > 1 else answer
        return {"answer": answer, "classes": classes, "score_kind": self._predictor.score_kind, "warnings": warnings}


def _plain(value: Any) -> Any:
    """Arrays, series, frames, numpy's scalars and pd.NA, for JSON."""
    if type(value).__name__ == "NAType":
        return None
    return value.tolist() if hasattr(value, "tolist") else value.values.tolist()


def _serve() -> None:
    # What the model prints, from Python or from C, goes to standard error and not among the replies.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    original = None
    for line in iter(sys.stdin.readline, ""):
        try:
            if original is None:
                original, reply = _Original(json.loads(line)), {"loaded": True}
            else:
                reply = original.reply(json.loads(line))
            text = json.dumps({"copista": reply}, default=_plain)
        except Exception:
            text = json.dumps({"copista": {"error": traceback.format_exc(limit=-3).strip()[-2000:]}})
        replies.write("\n" + text + "\n")
        replies.flush()


if __name__ == "__main__":
    # This program's names move aside, so that those which `main` brings to __main__ cannot replace them.
    _program = sys.modules["__main__"]
    sys.modules["__main__"] = type(sys)("__main__")
    _serve()
