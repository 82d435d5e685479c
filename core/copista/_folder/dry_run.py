"""What a run would send, found without opening the original or writing to the folder."""

import json
import math
from typing import Any

import attrs
import pandas as pd

from copista._base.words import wrapped
from copista._folder.history import History, taken_together
from copista._folder.resuming import settled
from copista._run.budget import PROBE
from copista._run.conditioning import build_reference
from copista._run.generators import Generators
from copista._run.plan import Plan

_SHOWN = 5


@attrs.frozen(kw_only=True, eq=False)
class DryRun:
    sample: pd.DataFrame
    queries: int
    held: int
    """The queries that the folder has already."""
    batch_size: int
    calls: int
    seconds: float | None
    """How long the rate limit makes them take."""
    calls_allowed: int | None

    def to_dict(self) -> dict[str, Any]:
        sample = json.loads(self.sample.to_json(orient="records", date_format="iso", double_precision=15))
        return {**attrs.asdict(self, recurse=False), "sample": sample}

    def __str__(self) -> str:
        words = [f"The run would send up to {self.queries:,} rows"]
        words += [f"beside the {self.held:,} that its folder holds"] * bool(self.held)
        words += [f"in {self.calls:,} calls of up to {self.batch_size:,} rows."]
        if self.batch_size > 1:
            words += ["Each round ends on a part-filled call, so expect some more; retries add to them too."]
        if self.seconds:
            words += [f"At the rate limit they take {pd.Timedelta(seconds=math.ceil(self.seconds))}."]
        if self.calls_allowed is not None and self.calls_allowed < self.calls:
            words += [f"max_calls would stop the run after {self.calls_allowed:,}."]
        rows = self.sample.to_string(index=False)
        return f"Nothing was sent. The rows would be like these:\n\n{rows}\n\n{wrapped(' '.join(words))}"


def dry_run(plan: Plan) -> DryRun:
    held, made = 0, 0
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
    return DryRun(
        sample=plan.space.decode(plan.space.snap(reference.draw(_SHOWN, generators("probe")))),
        queries=queries,
        held=held,
        batch_size=plan.batch_size,
        calls=calls,
        seconds=calls / rate if rate else None,
        calls_allowed=None if plan.max_calls is None else max(plan.max_calls - made, 0),
    )
