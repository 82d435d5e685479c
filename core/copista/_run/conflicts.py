"""The faults that lie between two settings."""

import os
from collections.abc import Iterator

from copista._base.errors import InputError
from copista._base.limits import MOST_BYTES_WHERE_UNKNOWN
from copista._contracts.exporter import exportable_forms, unsupported
from copista._registry.plugins import name_of
from copista._run.plan import Plan

_LEAST_BUDGET = 20
_BYTES_FOR_EACH_CELL, _BYTES_FOR_EACH_ROW = 8, 32


def conflicts(plan: Plan, has_history: bool) -> Iterator[str]:
    yield from _of_fitter(plan)
    yield from _of_budget(plan, has_history)
    yield from _of_hypothesis(plan)
    yield from of_extensions(plan)
    yield from _of_outputs(plan)
    has = {"real rows": len(plan.test_rows) > 0, "true labels": plan.test_rows.truth is not None}
    for metric in plan.metrics:
        if lacking := [need for need in metric.needs if not has.get(need)]:
            yield f'metrics: "{name_of(metric)}" needs {" and ".join(lacking)}: give test_rows and test_labels'


def of_extensions(plan: Plan) -> Iterator[str]:
    """It is asked again once the original is open, when more may be known of it."""
    if plan.oracle:
        yield from (fault for extension in plan.extensions for fault in extension.faults(plan.oracle))


def _of_outputs(plan: Plan) -> Iterator[str]:
    if bool(plan.outputs) != ("outputs" in plan.loop.needs):
        yield f'loop: "{name_of(plan.loop)}" {"cannot copy several" if plan.outputs else "needs"} outputs'
    if plan.outputs and (plan.learn_from == "scores" or plan.metrics):
        yield "outputs: says what each output is and gives its figure, so leave out learn_from and metrics"


def _of_fitter(plan: Plan) -> Iterator[str]:
    try:
        fitter = plan.new_fitters()[1]
    except InputError as error:
        yield from error.faults
        return
    yield from (f"hypothesis.{fault}" for fault in plan.hypothesis.faults(fitter.space))


def _of_budget(plan: Plan, has_history: bool) -> Iterator[str]:
    if plan.oracle is None and has_history:
        return  # the folder is checked when it is opened
    if plan.oracle is None:
        if not plan.rows.has_answers:
            yield "original: is required, unless rows and answers give a log of its decisions"
        if plan.budget or plan.unlabelled_test_rows:
            yield "original: is required to spend a budget or to label test_rows; for a log alone, set budget to 0"
        return
    if plan.budget < _LEAST_BUDGET and not plan.lists_space:
        yield f"budget: must be at least {_LEAST_BUDGET}, to fit a copy and judge it; got {plan.budget}"
    each = _BYTES_FOR_EACH_CELL * len(plan.space.columns) + _BYTES_FOR_EACH_ROW
    if min(plan.budget, plan.space.count) > (most := _memory() // each):
        yield (
            f"budget: a run keeps its answers in memory, and this machine has room for under {most:,} of them, at "
            f"{each:,} bytes each; got {plan.budget:,}. Most copies need 100,000 queries or fewer."
        )


def _memory() -> int:
    if hasattr(os, "sysconf"):
        return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return MOST_BYTES_WHERE_UNKNOWN


def _of_hypothesis(plan: Plan) -> Iterator[str]:
    hypothesis, learns_scores = f'the hypothesis "{name_of(plan.hypothesis)}"', plan.learn_from == "scores"
    if learns_scores and "original scores" not in plan.hypothesis.offers:
        yield f"learn_from: {hypothesis} cannot be fitted to scores. Choose another, or learn from labels."
    for kind, part in (("loop", plan.loop), ("sampler", plan.sampler)):
        if "real rows" in part.needs and not len(plan.rows):
            yield f'{kind}: "{name_of(part)}" needs rows'
        if lacking := sorted(set(part.needs) - {"real rows", "outputs", *plan.hypothesis.offers}):
            yield f'{kind}: "{name_of(part)}" needs {" and ".join(lacking)}, which {hypothesis} does not offer'
    if plan.folder and not plan.hypothesis.forms:
        yield f"hypothesis: {hypothesis} has no plain form, so its copy could not be saved in {plan.folder}"
    if plan.target:
        if not set(exportable_forms(plan.target)) & set(plan.hypothesis.forms):
            yield f'target: "{name_of(plan.target)}" cannot hold a copy from {hypothesis}'
        faults = unsupported(plan.target, original_scores=learns_scores, derived_columns=bool(plan.space.derived))
        yield from (f"target: {fault}" for fault in faults)
