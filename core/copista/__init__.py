"""Copy a black-box classifier from its hard labels, and say how faithful the copy is."""

from typing import TYPE_CHECKING

from copista._api import copy, load, read_answers
from copista._audit.api import audit
from copista._audit.findings import Audit
from copista._compare.api import compare
from copista._compare.comparison import Comparison
from copista._errors import CopistaError, CopistaWarning, InputError, OracleError
from copista._model import Model
from copista._registry import imported as _imported
from copista._result import Result
from copista._score import Fidelity
from copista._space.space import Space

__all__ = [
    "Audit",
    "Comparison",
    "CopistaError",
    "CopistaWarning",
    "CopyClassifier",
    "Fidelity",
    "InputError",
    "Model",
    "OracleError",
    "Result",
    "Space",
    "audit",
    "compare",
    "copy",
    "load",
    "read_answers",
    "report",
]

# Loaded at first use, so that importing copista loads no ML or plotting library.
_IN_PLUGINS = {"CopyClassifier": "copista_plugins.scikit", "report": "copista_plugins.report.api"}

if TYPE_CHECKING:
    from copista_plugins.report.api import report
    from copista_plugins.scikit import CopyClassifier
else:

    def __getattr__(name: str) -> object:
        if name not in _IN_PLUGINS:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return _imported(f"{_IN_PLUGINS[name]}:{name}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
