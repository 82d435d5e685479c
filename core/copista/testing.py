"""Checks for a component of your own.

Each takes a name, a mapping of "name" and settings, a class or an object, and raises an AssertionError that says what
is wrong and how to mend it. They need no test framework.
"""

from copista._testing.exporters import check_exporter
from copista._testing.fitting import check_capacity_controller, check_hypothesis
from copista._testing.judging import check_metric
from copista._testing.oracles import check_oracle
from copista._testing.querying import check_loop, check_sampler
from copista._testing.recovering import check_recoverer
from copista._testing.references import check_reference

__all__ = [
    "check_capacity_controller",
    "check_exporter",
    "check_hypothesis",
    "check_loop",
    "check_metric",
    "check_oracle",
    "check_recoverer",
    "check_reference",
    "check_sampler",
]
