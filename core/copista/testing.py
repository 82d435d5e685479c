"""Checks for a component of your own.

Each takes a name, a mapping of "name" and settings, a class or an object, and raises an AssertionError that says what
is wrong and how to mend it. They need no test framework.
"""

from functools import partial
from typing import TYPE_CHECKING

from copista._registry.plugins import module_attribute

if TYPE_CHECKING:
    from copista_plugins.checks.exporters import check_exporter
    from copista_plugins.checks.fitting import check_capacity_controller, check_hypothesis
    from copista_plugins.checks.judging import check_metric
    from copista_plugins.checks.oracles import check_oracle
    from copista_plugins.checks.querying import check_loop, check_sampler
    from copista_plugins.checks.recovering import check_recoverer
    from copista_plugins.checks.references import check_reference
else:
    __getattr__ = partial(module_attribute, __name__)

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
