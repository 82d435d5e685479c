"""All that a plugin needs, beside `copista.forms`: the interfaces, their contexts, and the hooks."""

from copista._base.arrays import Array, Labels, Points
from copista._base.labelled import Answers, Labelled
from copista._base.secrets import mark_secret
from copista._base.settings import setting
from copista._contracts.capacity import Candidate, CapacityController, Search
from copista._contracts.components import KINDS, UnknownComponentError, installed, resolve
from copista._contracts.exporter import Export, Exporter, NoRuntimeError, Trial, TrialResult
from copista._contracts.extension import Extension, Outcome
from copista._contracts.facts import Facts, Threshold
from copista._contracts.fields import Fields
from copista._contracts.fitter import Fitter
from copista._contracts.hypothesis import CopyHypothesis, Task
from copista._contracts.loop import Loop, Run, Step
from copista._contracts.metric import Compared, Evaluation, Metric
from copista._contracts.oracle import BusyError, Decision, LabelCheck, Manners, Oracle, RejectedError, TooLargeError
from copista._contracts.recoverer import Recoverer, Recovery
from copista._contracts.reference import Distribution, Evidence, Feedback, Reference
from copista._contracts.sampler import Round, Sampler
from copista._contracts.score import Score
from copista._forms.fitted import Copy, Scored
from copista._forms.regressor import Regressor
from copista._registry.arguments import Progress, Settings
from copista._registry.hooks import INTERFACE_VERSION, Command, Component, Feature, RunSetting, hookimpl
from copista._registry.plugins import imported, name_of
from copista._run.fitter import HypothesisFitter
from copista._run.workers import Workers
from copista._space.column import Column
from copista._space.levels import Leveled
from copista._space.numbers import Ordered

__all__ = [
    "INTERFACE_VERSION",
    "KINDS",
    "Answers",
    "Array",
    "BusyError",
    "Candidate",
    "CapacityController",
    "Column",
    "Command",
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
    "Extension",
    "Facts",
    "Feature",
    "Feedback",
    "Fields",
    "Fitter",
    "HypothesisFitter",
    "LabelCheck",
    "Labelled",
    "Labels",
    "Leveled",
    "Loop",
    "Manners",
    "Metric",
    "NoRuntimeError",
    "Oracle",
    "Ordered",
    "Outcome",
    "Points",
    "Progress",
    "Recoverer",
    "Recovery",
    "Reference",
    "Regressor",
    "RejectedError",
    "Round",
    "Run",
    "RunSetting",
    "Sampler",
    "Score",
    "Scored",
    "Search",
    "Settings",
    "Step",
    "Task",
    "Threshold",
    "TooLargeError",
    "Trial",
    "TrialResult",
    "UnknownComponentError",
    "Workers",
    "hookimpl",
    "imported",
    "installed",
    "mark_secret",
    "name_of",
    "resolve",
    "setting",
]
