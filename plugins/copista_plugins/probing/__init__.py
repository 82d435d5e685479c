"""A library for asking an original pointed questions. Any plugin may use it, on labels and on numbers alike.

A search is written as a `Probe`: a generator that yields points and is sent their answers. `AnswerLog.run` advances
many probes in step, so that a hundred bisections take no more calls to the original than one.
"""

from copista_plugins.probing.answers import NO_ANSWER, AnswerLog, Probe, are_same, is_answered, together
from copista_plugins.probing.bisection import Edge, bisected, edge_between, sharpened
from copista_plugins.probing.cells import differ, keys, redrawn, with_value
from copista_plugins.probing.evidence import Case, Outcome
from copista_plugins.probing.round_numbers import Grid, looks_chosen, plain_values, roundness, simplest
from copista_plugins.probing.tester import Tester

__all__ = [
    "NO_ANSWER",
    "AnswerLog",
    "Case",
    "Edge",
    "Grid",
    "Outcome",
    "Probe",
    "Tester",
    "are_same",
    "bisected",
    "differ",
    "edge_between",
    "is_answered",
    "keys",
    "looks_chosen",
    "plain_values",
    "redrawn",
    "roundness",
    "sharpened",
    "simplest",
    "together",
    "with_value",
]
