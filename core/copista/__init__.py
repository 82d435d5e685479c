"""Copy a black-box classifier from its answers, and say how faithful the copy is."""

from typing import TYPE_CHECKING

from copista._api import copy, load, read_answers
from copista._base.errors import CopistaError, CopistaWarning, InputError, OracleError
from copista._contracts.score import Fidelity
from copista._contracts.score_fidelity import ScoreFidelity
from copista._model.model import Model
from copista._registry import plugins as _plugins
from copista._run.result import Result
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
    "ScoreFidelity",
    "ShadowRound",
    "Space",
    "audit",
    "compare",
    "copy",
    "load",
    "read_answers",
    "report",
    "shadow",
    "top_reasons",
]

if TYPE_CHECKING:
    # Only type checkers and editors read these lines. A running program finds features through the registry.
    from copista_plugins.audit.api import audit
    from copista_plugins.audit.findings import Audit
    from copista_plugins.compare.api import compare
    from copista_plugins.compare.comparison import Comparison
    from copista_plugins.readable.text.api import top_reasons
    from copista_plugins.report.api import report
    from copista_plugins.scikit.classifier import CopyClassifier
    from copista_plugins.shadow.api import shadow
    from copista_plugins.shadow.outcome import ShadowRound
else:

    def __getattr__(name: str) -> object:
        return _plugins.module_attribute(__name__, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_plugins.feature_names()})
