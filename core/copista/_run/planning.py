"""Make a plan from a user's settings, and report all of their faults at once, before any query."""

import os
import secrets
import warnings
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import attrs

from copista._base.errors import CopistaWarning, InputError, suggestion
from copista._base.settings import Faults, checked_settings, converter
from copista._contracts.components import default_name, resolve
from copista._contracts.oracle import Decision, Manners, Oracle
from copista._registry.arguments import Settings
from copista._registry.plugins import first_answer, implementations, run_settings
from copista._run.caller import BATCH_SIZE, batch_size_for
from copista._run.conditioning import IndependentColumns
from copista._run.conflicts import conflicts
from copista._run.plan import Options, Plan
from copista._run.rows import Rows, column_names, logged_fields
from copista._run.workers import supplied_workers
from copista._space.frames import as_frame
from copista._space.space import Space

_SHARED_BATCH_SIZE = 1_000  # small enough for a round to keep many workers busy


def make_plan(settings: Settings, has_history: bool = False) -> Plan:
    """`has_history` says that the run's folder holds a journal, whose answers can stand in for the original."""
    faults = Faults()
    settings = settings.changed(added=_added(settings, faults))
    with faults.under():
        given = {name: getattr(settings, name) for name in attrs.fields_dict(Options)}
        options = checked_settings(Options, {name: value for name, value in given.items() if value is not None})
        settings = settings.changed(learn_from=options.learn_from)
    space = oracle = None
    with faults.under("space"):
        space = as_space(settings.space)
    settings = settings.changed(space=space)
    with faults.under("oracle"):
        oracle = _oracle(settings)
    if oracle and settings.executor is not None:
        with faults.under("executor"):
            supplied_workers(oracle, settings.executor)
    extensions = []
    for extension_for in implementations("copista_extension"):
        with faults.under():
            extensions.append(extension_for(settings=settings))
    components = _components(settings, faults)
    tables = _tables(settings, faults)
    faults.raise_any()

    assert space is not None
    default_size = BATCH_SIZE if settings.executor is None else _SHARED_BATCH_SIZE
    chosen: dict[str, Any] = {
        "seed": secrets.randbits(32) if options.seed is None else options.seed,
        "threads": options.threads or usable_cores(),
        "batch_size": batch_size_for(oracle.manners if oracle else Manners(), options.batch_size, default_size),
    }
    parts: dict[str, Any] = {**attrs.asdict(options, recurse=False), **chosen, **components, **tables}
    plan = Plan(
        **parts,
        settings=settings,
        space=space,
        oracle=oracle,
        extensions=tuple(filter(None, extensions)),
        decision=(oracle and oracle.decision) or (Decision() if options.learn_from == "scores" else None),
        executor=settings.executor,
        progress=settings.progress,
    )
    faults.add(*conflicts(plan, has_history))
    faults.raise_any()
    _warn_of_test_rows(plan)
    return plan


def chosen_components(settings: Settings) -> list[object]:
    """The components that a run with these settings would use. It raises their faults, and opens and asks nothing."""
    plan = make_plan(settings)
    parts = [plan.oracle, plan.reference, plan.sampler, plan.hypothesis, plan.capacity, plan.loop, plan.target]
    return [part for part in (*parts, *plan.metrics) if part is not None]


def as_space(given: Any) -> Space:
    """The space that `copista.copy` would take this for: a `Space`, a mapping of columns, or a space file's path."""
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


def usable_cores() -> int:
    """The number of cores that this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _added(settings: Settings, faults: Faults) -> dict[str, Any]:
    """Every setting that a plugin adds, checked or at its default."""
    known = {record.name: record for record in run_settings()}
    added = {name: record.default for name, record in known.items()}
    for name, value in settings.added.items():
        if value is None:
            continue
        with faults.under(name):
            if name not in known:
                near = suggestion(name, [*attrs.fields_dict(Settings), *known])
                raise InputError(f"no such setting, in copista or in an installed plugin.{near}")
            added[name] = converter.structure(value, known[name].type)
    return added


def _oracle(settings: Settings) -> Oracle | None:
    if settings.original is None:
        return None
    oracle: Oracle = resolve("oracle", settings.original)
    oracle = oracle if settings.space is None else oracle.for_space(settings.space)
    if isinstance(settings.outputs, Mapping) and settings.outputs:
        return oracle.with_outputs(list(settings.outputs))
    return oracle.scoring() if settings.learn_from == "scores" else oracle


def _components(settings: Settings, faults: Faults) -> dict[str, Any]:
    """Each is the user's choice, or else the loop's, or else the one that ranks itself highest as the default."""
    components: dict[str, Any] = {}
    for kind in ("loop", "sampler", "hypothesis", "capacity", "reference"):
        chosen = getattr(settings, kind)
        if chosen is None and "loop" in components:
            chosen = components["loop"].defaults.get(kind)
        if chosen is None:
            chosen = default_name(kind, settings) or (IndependentColumns() if kind == "reference" else None)
        with faults.under(kind):
            if chosen is None:
                raise InputError("is required, since no installed plugin offers a default")
            components[kind] = resolve(kind, chosen)
    return components


def _tables(settings: Settings, faults: Faults) -> dict[str, Rows]:
    space, are_scores, tables = settings.space, settings.learn_from == "scores", {}
    for key, table in (("answers", "rows"), ("test_answers", "test_rows"), ("test_labels", "test_rows")):
        if getattr(settings, key) is not None and getattr(settings, table) is None:
            faults.add(f"{key}: needs {table}, the rows that they belong to")
    if space is None:
        return {}
    with faults.under("rows"):
        tables["rows"] = _rows(settings, settings.rows, settings.answers, None)
    with faults.under("test_rows"):
        tables["test_rows"] = _rows(settings, settings.test_rows, settings.test_answers, settings.test_labels)
    for key in ("answers", "test_answers"):
        for logged in set(column_names(getattr(settings, key), are_scores)) & set(space.names):
            faults.add(
                f'{key}: "{logged}" is also a column of the space, so the copy would read its answer there. '
                "Take it out of the space (copista space --drop)."
            )
    return tables


def _rows(settings: Settings, table: Any, answers: Any, truth: Any) -> Rows:
    space, are_scores = settings.space, settings.learn_from == "scores"
    if isinstance(table, str | os.PathLike):
        read_table = partial(first_answer, "copista_read_table", path=Path(table))
        table = read_table(space=space)
        names = dict.fromkeys(
            [*column_names(answers, are_scores or bool(settings.outputs)), *column_names(truth, False)]
        )
        if found := [name for name in names if name in table]:  # as numbers or booleans, where that is what they are
            table[found] = read_table(space=None)[found]
    if settings.outputs and answers is not None and table is not None:
        answers = logged_fields(as_frame(table, space.names), answers, settings.outputs)
    return Rows.of(space, table, answers, truth, are_scores)


def _warn_of_test_rows(plan: Plan) -> None:
    if plan.affordable_test_rows < len(plan.test_rows):
        warnings.warn(
            f"labelling all {len(plan.test_rows):,} test_rows would take over half of the budget of {plan.budget:,}, "
            f"so the copy is judged on a random sample of {plan.affordable_test_rows:,}.",
            CopistaWarning,
            stacklevel=4,
        )
    plan.test_rows.warn_if_among(plan.rows)
