"""Copy a black-box classifier from its hard labels, and say how faithful the copy is."""

from copista._api import copy, load
from copista._errors import CopistaError, CopistaWarning, InputError, OracleError
from copista._model import Model
from copista._result import Result
from copista._score import Fidelity
from copista._space.space import Space

__all__ = [
    "CopistaError",
    "CopistaWarning",
    "Fidelity",
    "InputError",
    "Model",
    "OracleError",
    "Result",
    "Space",
    "copy",
    "load",
]
