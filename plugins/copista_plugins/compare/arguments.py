"""Check the arguments of a comparison before any query, and find its two sides and its rows."""

import os
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from copista import InputError, Model, Space
from copista.features import Faults, RunFolder, as_space, suggestion
from copista.plugin import Evidence, Reference, UnknownComponentError, resolve, setting
from copista_plugins.compare.logs import is_log, read_log
from copista_plugins.compare.rows import ComparedRows, absent_columns, space_of
from copista_plugins.compare.seeds import generator_for
from copista_plugins.compare.sides import CopySide, FolderSide, OriginalSide, Side
from copista_plugins.compare.table import Table


@attrs.frozen(kw_only=True)
class Options:
    """The settings of a comparison that can be checked each by itself."""

    budget: int | None = setting(None, help="the most rows to send to each side", least=1)
    seed: int = setting(attrs.Factory(lambda: secrets.randbits(32)), help="fixes every random choice", least=0)
    batch_size: int | None = setting(None, help="the most rows in one call", least=1)
    reference: Reference | None = None
    scores: bool | None = None


def sides_and_rows(
    given: Mapping[str, Any], space: Any, rows: Any, options: Options
) -> tuple[list[Side], ComparedRows]:
    """`given` has the two sides, under the names of their arguments."""
    faults = Faults()
    stored: dict[str, Side | None] = {}
    for key, side in given.items():
        with faults.under(key):
            stored[key] = FolderSide.read(Path(side)) if RunFolder.exists(side) else CopySide.of(side)
    copies = [side.model for side in stored.values() if isinstance(side, CopySide)]
    folders = [side for side in stored.values() if isinstance(side, FolderSide)]
    if len(folders) > 1 or (folders and (rows is not None or space is not None)):
        faults.add("a run's folder brings its own space and rows: give neither, and no second folder")
    with faults.under("space"):
        space = space_of(copies) if space is None else as_space(space)
    faults.raise_any()

    space = folders[0].space if folders else space
    table = Table(space.decode(folders[0].recorded.points)) if folders else None
    if rows is not None:
        with faults.under("rows"):
            table = Table.of(rows, space, [side for side in given.values() if isinstance(side, str)])
        faults.raise_any()
    sides = _sides(given, stored, table, bool(options.scores), faults)
    faults.add(*_conflicts(sides, space, table, options))
    faults.raise_any()

    if table is None:
        assert options.budget
        reference = options.reference or _default_reference(copies, space)
        return sides, ComparedRows.drawn(space, reference, options.budget, options.seed)
    chosen = ComparedRows.of_table(table.frame, space, sides, options.budget, generator_for("rows", options.seed))
    recorded = folders[0].recorded if folders else None
    if recorded and (len(chosen) == len(table) or not recorded.exact):
        chosen = attrs.evolve(chosen, measured_on=recorded.measured_on, exact=recorded.exact)
    return sides, chosen


def original_side(given: Any, table: Table | None) -> OriginalSide:
    """An original, in any form that `copista.copy` takes. The table is for the hint after a misspelled column."""
    name = os.fspath(given) if isinstance(given, str | os.PathLike) else "the original"
    try:
        return OriginalSide(name, resolve("oracle", given))
    except UnknownComponentError:
        if not isinstance(given, str):
            raise
        hint = "" if table is None else suggestion(given, map(str, table.frame.columns))
        raise InputError(f'"{given}" is no model file, no module:attribute, and no column of the rows.{hint}') from None


def _sides(
    given: Mapping[str, Any], stored: Mapping[str, Side | None], table: Table | None, scores: bool, faults: Faults
) -> list[Side]:
    """A log is read last, since the other side shows whether it holds labels or scores."""
    found = {key: side for key, side in stored.items() if side}
    logs = [key for key in given if key not in found and is_log(given[key], table)]
    for key in given:
        if key not in found and key not in logs:
            with faults.under(key):
                found[key] = original_side(given[key], table)
    other = next(iter(found.values()), None)
    for key in logs:
        with faults.under(key):
            found[key] = read_log(given[key], table, other, scores)
    return [found[key] for key in given if key in found]


def _conflicts(sides: Sequence[Side], space: Space | None, table: Table | None, options: Options) -> Iterator[str]:
    if table is not None:
        if options.reference:
            yield "reference: has no use with rows, since no point is drawn"
    elif space is None:
        yield "space: is required, unless rows are given or one side is a copy"
    elif options.budget is None:
        yield "budget: is required, to say how many points to draw; or else give rows to compare on"
    if space and (absent := absent_columns(space, sides)):
        listed = ", ".join(f'"{name}"' for name in absent)
        yield f"space: give one that has {listed}, as the space from which the copy was made had"
    for side in sides:
        if options.scores and isinstance(side, CopySide) and side.model.learned_from == "labels":
            yield f'scores: {side.name} was made from labels. To compare scores, copy again with learn_from="scores".'


def _default_reference(copies: Sequence[Model], space: Space) -> Reference:
    """The one on which a copy was judged, unless that took real rows or a plugin that is not here."""
    for model in copies:
        stored = model.provenance["settings"]["reference"]
        if ":" not in stored["name"]:  # a name from a file must not choose a module to import
            with suppress(InputError):
                reference: Reference = resolve("reference", stored)
                reference.build(Evidence(space, np.empty((0, len(space.columns))), np.random.default_rng(0)))
                return reference
    default: Reference = resolve("reference", "correlated")
    return default
