"""A run's arguments, checked all at once and before any query."""

import importlib.util
import os
import secrets
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor
from pathlib import Path
from typing import Any, Literal

import attrs

from copista._base.errors import InputError, suggestion
from copista._base.settings import Faults, setting, structure
from copista._contracts.components import described, resolve
from copista._contracts.exporter import Exporter
from copista._contracts.interfaces import (
    CapacityController,
    CopyHypothesis,
    Loop,
    Metric,
    Reference,
    Sampler,
)
from copista._contracts.oracle import Decision, Manners, Oracle
from copista._folder.journal import FILE_NAME
from copista._registry.arguments import Progress
from copista._registry.plugins import feature, name_of
from copista._run.caller import BATCH_SIZE, batch_size_for
from copista._run.exclusion import View
from copista._run.parity import Parity
from copista._run.rows import Rows
from copista._space.space import Space

_LEAST_BUDGET = 20
_SHARED_BATCH_SIZE = 1_000  # small enough for a round to keep many workers busy


@attrs.frozen(kw_only=True)
class _Options:
    budget: int = setting(help="the most rows to send to the original", least=0)
    seed: int | None = setting(None, help="fixes every random choice", least=0)
    objective: Literal["overall", "balanced"] = "overall"
    exclude: tuple[str, ...] = ()
    batch_size: int | None = setting(None, help="the most rows in one call", least=1)
    max_calls: int | None = setting(None, help="the most attempts to reach the original", least=0)
    skip_rejected: bool = False
    threads: int | None = setting(None, help="cores to use", least=1)
    metrics: tuple[Metric, ...] = ()
    target: Exporter | None = None
    folder: Path | None = None


@attrs.frozen(kw_only=True, eq=False)
class Plan(_Options):
    seed: int
    threads: int
    batch_size: int
    oracle: Oracle | None
    decision: Decision | None
    executor: Executor | str | None
    parity: Parity | None
    space: Space
    reference: Reference
    loop: Loop
    sampler: Sampler
    hypothesis: CopyHypothesis
    capacity: CapacityController
    rows: Rows
    test_rows: Rows
    progress: Callable[[Progress], None] | None
    given: frozenset[str]
    """The arguments that were not left to their defaults."""
    split: tuple[int, int]
    """The seed by which `rows` are divided, and the most of them to label for judging."""

    @property
    def lists_space(self) -> bool:
        """Whether the budget pays for every possible row."""
        return self.oracle is not None and self.space.count + len(self.test_rows) <= self.budget

    def settings(self) -> dict[str, Any]:
        """What a saved copy keeps of the plan. Of the oracle, whose settings may be private, that is the name."""
        names = ("budget", "seed", "objective", "exclude", "reference", "loop", "sampler", "hypothesis", "capacity")
        oracle = self.oracle and name_of(self.oracle)
        decision = {"decision": described(attrs.asdict(self.decision))} if self.decision else {}
        optional = [name for name in ("target", "metrics", "skip_rejected") if getattr(self, name)]
        parity = {"parity": attrs.asdict(self.parity)} if self.parity else {}
        kept = {name: described(getattr(self, name)) for name in (*names, *optional)}
        return {"oracle": oracle, **decision, **kept, **parity}


def make_plan(arguments: Mapping[str, Any]) -> Plan:
    """From the arguments of `copista.copy`, where None stands for the default."""
    given = {name: value for name, value in arguments.items() if value is not None}
    faults = Faults()
    parts: dict[str, Any] = {"oracle": None, "given": frozenset(given)}
    parts |= {name: given.get(name) for name in ("progress", "executor")}
    faults.add(*_executor_faults(parts["executor"]))
    with faults.under():
        options = structure(_Options, {name: given[name] for name in attrs.fields_dict(_Options) if name in given})
        parts |= attrs.asdict(options, recurse=False)
    with faults.under("parity"):
        parts["parity"] = Parity.of(given["parity"]) if "parity" in given else None
    with faults.under("space"):
        parts["space"] = _space(given.get("space"))
    if "original" in given:
        with faults.under("oracle"):
            parts["oracle"] = resolve("oracle", given["original"])

    defaults = {"loop": "alternating", "sampler": "reference", "hypothesis": "auto", "capacity": "none"}
    defaults["reference"] = "near-rows" if "rows" in given else "correlated"
    for kind in defaults:
        with faults.under(kind):
            parts[kind] = resolve(kind, given.get(kind, defaults[kind]))
            defaults.update(parts[kind].defaults if kind == "loop" else {})

    for table, labels in (("rows", "answers"), ("test_rows", "test_labels")):
        if labels in given and table not in given:
            faults.add(f"{labels}: needs {table}, the rows that they belong to")
        elif "space" in parts:
            with faults.under(table):
                parts[table] = _rows(parts["space"], given.get(table), given.get(labels))
    if isinstance(logged := given.get("answers"), str) and "space" in parts and logged in parts["space"].names:
        faults.add(
            f'answers: "{logged}" is also a column of the space, so the copy would read its answer there. '
            "Take it out of the space (copista space --drop)."
        )
    faults.raise_any()

    parts["seed"] = secrets.randbits(32) if options.seed is None else options.seed
    parts["threads"] = options.threads or _cores()
    oracle = parts["oracle"]
    default = BATCH_SIZE if parts["executor"] is None else _SHARED_BATCH_SIZE
    parts["batch_size"] = batch_size_for(oracle.manners if oracle else Manners(), options.batch_size, default)
    plan = Plan(**parts, decision=oracle and oracle.decision, split=(parts["seed"], options.budget // 10))
    if plan.lists_space:
        plan = attrs.evolve(plan, split=(plan.seed, plan.budget - int(plan.space.count)))
    faults.add(*_conflicts(plan))
    faults.raise_any()
    plan.test_rows.warn_if_among(plan.rows)
    return plan


def _executor_faults(executor: Any) -> Iterator[str]:
    if not isinstance(executor, Executor | str | None):
        yield f"executor: must be a concurrent.futures executor or a Dask scheduler's address; got {executor!r:.80}"
    elif isinstance(executor, str) and not importlib.util.find_spec("distributed"):
        yield 'executor: a Dask cluster needs an extra. Install it with: pip install "copista[dask]"'


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _space(given: Any) -> Space:
    if given is None:
        raise InputError("is required: it describes the original's inputs. See: copista space --help")
    if isinstance(given, Space):
        return given
    if isinstance(given, str | os.PathLike):
        return Space.read(given)
    if isinstance(given, Mapping):
        inline = "columns" in given and "type" not in given["columns"]
        return Space._from_document(given) if inline else Space.from_dict(given)
    raise InputError(f"must be a Space (see Space.from_table), or a space file's path; got {type(given).__name__}")


def _rows(space: Space, table: Any, labels: Any) -> Rows:
    if isinstance(table, str | os.PathLike):
        read_table = feature("Space.read_table")
        path, table = table, read_table(table, space)
        if isinstance(labels, str) and labels in table:  # as numbers or booleans, where that is what they are
            table[labels] = read_table(path)[labels]
    return Rows.of(space, table, labels)


def _conflicts(plan: Plan) -> Iterator[str]:
    """Faults that lie between two arguments."""
    names = plan.space.names
    yield from (f'exclude: no column "{name}".{suggestion(name, names)}' for name in plan.exclude if name not in names)
    if set(names) <= set(plan.exclude):
        yield "exclude: leaves the copy no column to read"
    else:
        yield from (f"hypothesis.{fault}" for fault in plan.hypothesis.faults(View(plan.space, plan.exclude).space))
    if plan.parity:
        yield from plan.parity.faults(plan.space, plan.exclude, plan.rows.points)

    if plan.oracle is None and plan.folder and (plan.folder / FILE_NAME).exists():
        pass  # the folder is checked when it is opened
    elif plan.oracle is None:
        if plan.rows.labels is None:
            yield "original: is required, unless rows and answers give a log of its decisions"
        if plan.budget or len(plan.test_rows):
            yield "original: is required to spend a budget or to label test_rows; for a log alone, set budget to 0"
    elif plan.budget < _LEAST_BUDGET and not plan.lists_space:
        yield f"budget: must be at least {_LEAST_BUDGET}, to fit a copy and judge it; got {plan.budget}"
    elif len(plan.test_rows) > plan.budget / 2 and not plan.lists_space:
        yield f"test_rows: labelling {len(plan.test_rows):,} would take over half of the budget of {plan.budget:,}"

    hypothesis = f'the hypothesis "{name_of(plan.hypothesis)}"'
    for kind, part in (("loop", plan.loop), ("sampler", plan.sampler)):
        if "real rows" in part.needs and not len(plan.rows):
            yield f'{kind}: "{name_of(part)}" needs rows'
        if lacking := sorted(set(part.needs) - {"real rows", *plan.hypothesis.offers}):
            yield f'{kind}: "{name_of(part)}" needs {" and ".join(lacking)}, which {hypothesis} does not offer'
    if plan.folder and not plan.hypothesis.forms:
        yield f"hypothesis: {hypothesis} has no plain form, so its copy could not be saved in {plan.folder}"
    if plan.target and not set(plan.target.forms) & set(plan.hypothesis.forms):
        yield f'target: "{name_of(plan.target)}" cannot hold a copy from {hypothesis}'

    has = {"real rows": len(plan.test_rows) > 0, "true labels": plan.test_rows.labels is not None}
    for metric in plan.metrics:
        if lacking := [need for need in metric.needs if not has.get(need)]:
            yield f'metrics: "{name_of(metric)}" needs {" and ".join(lacking)}: give test_rows and test_labels'
