"""What a run would send, found without opening the original or writing to the folder."""

import math
from typing import Any

from copista._folder.history import History, has_journal, taken_together
from copista._folder.resuming import settled
from copista._registry.arguments import Settings
from copista._run.budget import PROBE
from copista._run.conditioning import build_reference
from copista._run.generators import Generators
from copista._run.planning import make_plan

_SHOWN = 5


def dry_run(settings: Settings) -> dict[str, Any]:
    """What a run with these settings would send, under the keys of `copista run --dry-run --json`.

    "sample" is a frame. It raises the faults of the settings, and opens and asks nothing.
    """
    plan, held, made = make_plan(settings, has_journal(settings.folder)), 0, 0
    if plan.folder:
        history = History.read(plan.folder)
        plan = settled(plan, history, plan.folder)
        held, made = taken_together(history.segments).queries, history.calls
    rows, held_out = plan.divided_rows()
    generators = Generators(plan.seed)
    reference = build_reference(plan.reference, plan.space, generators, rows.points)
    total = len(plan.space._listing()) + len(held_out) if plan.lists_space else plan.budget
    queries = max(min(total, plan.budget) - held, 0) if plan.oracle else 0
    calls = sum(math.ceil(rows / plan.batch_size) for rows in (min(queries, PROBE), max(queries - PROBE, 0)))
    rate = plan.oracle.manners.rate if plan.oracle else None
    return {
        "sample": plan.space.decode(plan.space.snap(reference.draw(_SHOWN, generators("probe")))),
        "queries": queries,
        "held": held,
        "batch_size": plan.batch_size,
        "calls": calls,
        "seconds": calls / rate if rate else None,
        "calls_allowed": None if plan.max_calls is None else max(plan.max_calls - made, 0),
    }
