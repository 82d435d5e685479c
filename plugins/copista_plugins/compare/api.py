"""`copista.compare`."""

import secrets
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from os import PathLike
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import pandas as pd

from copista import CopistaWarning, InputError, Model, Space
from copista.features import Classes, Faults, Generators, RunFolder, as_space, ask_labels, structure
from copista.plugin import Array, Compared, Evidence, Reference, resolve, setting
from copista_plugins.compare.change import change_since_copied
from copista_plugins.compare.comparison import Comparison
from copista_plugins.compare.ground import Ground, absent_columns, space_of, table_of
from copista_plugins.compare.recorded import Recorded, read_recorded
from copista_plugins.compare.regions import find_regions
from copista_plugins.compare.sides import Copied, Log, Original, Side, as_copy, respelled, side_of

_PROBE = 8


@attrs.frozen(kw_only=True)
class _Options:
    budget: int | None = setting(None, help="the most rows to send to each side", least=1)
    seed: int = setting(attrs.Factory(lambda: secrets.randbits(32)), help="fixes every random choice", least=0)
    batch_size: int | None = setting(None, help="the most rows in one call", least=1)
    reference: Reference | None = None


def compare(
    first: Any,
    second: Any,
    space: Space | Mapping[str, Any] | str | PathLike[str] | None = None,
    *,
    budget: int | None = None,
    rows: Any = None,
    reference: Any = None,
    seed: int | None = None,
    batch_size: int | None = None,
) -> Comparison:
    """Measure how often two classifiers differ, and find where.

    Args:
        first: An original, as `copista.copy` takes it; a copy, or the path of one; the name of a column of `rows`
            that logs decisions; those decisions; or a run's folder, for what its original said then. Figures by class
            go by this side's labels.
        second: Any of the same.
        space: The inputs. The default is a copy's own space, or else the columns of `rows`.
        budget: The most rows to send to each side. Without `rows`, this many are drawn.
        rows: A frame or a file to compare on, in place of drawn points.
        reference: The distribution to draw from. The default is the one on which a copy was judged.
        seed: Fixes every random choice. Without it one is drawn, and the result gives it.
        batch_size: The most rows in one call to an original.

    Raises:
        InputError: Before any query.
        OracleError: If an original fails, or does not give one label for each row.
    """
    given = {"budget": budget, "seed": seed, "batch_size": batch_size, "reference": reference}
    options = structure(_Options, {name: value for name, value in given.items() if value is not None})
    generators = Generators(options.seed)
    sides, ground = _prepared({"first": first, "second": second}, space, rows, options, generators)

    classes = Classes()
    labels = _labels(sides, ground, options.batch_size)
    codes = [classes.codes(said) for said in labels]
    names = (sides[0].name, sides[1].name) if sides[0].name != sides[1].name else ("the first", "the second")
    if not set(codes[0]) & set(codes[1]):
        examples = " and ".join(f"{name} gave {said[0]!r}" for name, said in zip(names, labels, strict=True))
        warnings.warn(f"the two share no label: {examples}. Do they name their classes alike?", CopistaWarning, 2)
    # Sorted, so that the order of the classes does not depend on the first row drawn.
    ordered = sorted(classes.labels, key=lambda label: (isinstance(label, str), label))
    places = np.array([ordered.index(label) for label in classes.labels])
    compared = Compared(
        points=ground.points,
        original=places[codes[0]],
        copy=places[codes[1]],
        classes=ordered,
        measured_on=ground.measured_on,
        exact=ground.exact,
    )
    changed, remark = change_since_copied(sides, compared.fidelity())
    return Comparison(
        names=names,
        fidelity=compared.fidelity(),
        regions=find_regions(ground.space, compared, names[0], generators("regions")),
        changed=changed,
        remark=remark,
        differences=_differences(ground.table, labels, codes[0] != codes[1]),
        seed=options.seed,
    )


def _prepared(
    given: Mapping[str, Any], space: Any, rows: Any, options: _Options, generators: Generators
) -> tuple[list[Side], Ground]:
    faults, loaded = Faults(), {}
    for key, side in given.items():
        with faults.under(key):
            loaded[key] = read_recorded(Path(side)) if RunFolder.exists(side) else as_copy(side)
    copies = [side.model for side in loaded.values() if isinstance(side, Copied)]
    runs = [side for side in loaded.values() if isinstance(side, Recorded)]
    if len(runs) > 1 or (runs and (rows is not None or space is not None)):
        faults.add("a run's folder brings its own space and rows: give neither, and no second folder")
    with faults.under("space"):
        space = runs[0].space if runs else space_of(copies) if space is None else as_space(space)
    faults.raise_any()

    table = runs[0].table if runs else None
    if rows is not None:
        with faults.under("rows"):
            table = table_of(rows, space, [side for side in given.values() if isinstance(side, str)])
        faults.raise_any()
    sides = []
    for key, side in given.items():
        with faults.under(key):
            sides.append(loaded[key] or side_of(side, table))
    faults.add(*_conflicts(sides, space, table, options))
    faults.raise_any()

    if table is None:
        assert options.budget
        return sides, Ground.drawn(space, options.reference or _reference(copies, space), options.budget, generators)
    ground = Ground.of_table(table, space, sides, options.budget, generators("rows"))
    if runs and (len(ground.index) == len(table) or not runs[0].exact):
        ground = attrs.evolve(ground, measured_on=runs[0].measured_on, exact=runs[0].exact)
    return sides, ground


def _conflicts(sides: Sequence[Side], space: Space | None, table: Any, options: _Options) -> Iterator[str]:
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


def _reference(copies: Sequence[Model], space: Space) -> Reference:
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


def _labels(sides: Sequence[Side], ground: Ground, batch_size: int | None) -> list[Array]:
    """What each side says. Both answer a few rows first, so that a fault in one costs the other next to nothing."""
    said = {at: side.model.predict(ground.table) for at, side in enumerate(sides) if isinstance(side, Copied)}
    with ExitStack() as stack:
        asked = {at: stack.enter_context(s.oracle.opened()) for at, s in enumerate(sides) if isinstance(s, Original)}
        probes = {at: ask_labels(oracle, ground.frame[:_PROBE], batch_size) for at, oracle in asked.items()}
        for at, oracle in asked.items():
            said[at] = np.concatenate([probes[at], ask_labels(oracle, ground.frame[_PROBE:], batch_size)])
    for at, side in enumerate(sides):
        if isinstance(side, Log):
            other = sides[1 - at]
            known = other.model.labels if isinstance(other, Copied) else pd.unique(said.get(1 - at, np.empty(0)))
            said[at] = respelled(side.labels[ground.index], known)
    return [said[at].astype(object) for at in range(2)]


def _differences(table: pd.DataFrame, labels: Sequence[Array], differ: Array) -> pd.DataFrame:
    headings = ["first", "second"]
    while any(heading in table for heading in headings):
        headings = [f"{heading}_" for heading in headings]
    said = pd.DataFrame(dict(zip(headings, labels, strict=True)), index=table.index)
    return pd.concat([table[differ], said[differ].infer_objects()], axis=1)
