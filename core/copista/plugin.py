"""All that a plugin needs, beside `copista.forms`: the interfaces, their contexts, and the hooks."""

from copista._arrays import Array, Labels, Points
from copista._exporter import Export, Exporter, NoRuntimeError, Trial, TrialResult
from copista._forms.fitted import Copy, Scored
from copista._hooks import INTERFACE_VERSION, Component, Progress, hookimpl
from copista._interfaces import (
    CapacityController,
    CopyHypothesis,
    Distribution,
    Loop,
    Metric,
    Reference,
    Sampler,
)
from copista._labelled import Answers, Labelled
from copista._oracle import BusyError, Decision, Manners, Oracle, RejectedError, TooLargeError
from copista._registry import imported, name_of, resolve
from copista._run.evaluation import Compared, Evaluation
from copista._run.fitting import Candidate, Search, Task
from copista._run.rows import Evidence
from copista._run.run import Run, Step
from copista._run.sampling import Round
from copista._score import Score
from copista._settings import setting
from copista._space.column import Column
from copista._space.levels import Leveled
from copista._space.numbers import Ordered

__all__ = [
    "INTERFACE_VERSION",
    "Answers",
    "Array",
    "BusyError",
    "Candidate",
    "CapacityController",
    "Column",
    "Compared",
    "Component",
    "Copy",
    "CopyHypothesis",
    "Decision",
    "Distribution",
    "Evaluation",
    "Evidence",
    "Export",
    "Exporter",
    "Labelled",
    "Labels",
    "Leveled",
    "Loop",
    "Manners",
    "Metric",
    "NoRuntimeError",
    "Oracle",
    "Ordered",
    "Points",
    "Progress",
    "Reference",
    "RejectedError",
    "Round",
    "Run",
    "Sampler",
    "Score",
    "Scored",
    "Search",
    "Step",
    "Task",
    "TooLargeError",
    "Trial",
    "TrialResult",
    "hookimpl",
    "imported",
    "name_of",
    "resolve",
    "setting",
]
