"""`copista.compare`."""

import warnings
from collections.abc import Iterator, Mapping
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from copista import CopistaWarning, Space
from copista.features import checked_settings
from copista.plugin import Array
from copista_plugins.compare.answers import PairedAnswers
from copista_plugins.compare.arguments import Options, sides_and_rows
from copista_plugins.compare.change import change_since_copied
from copista_plugins.compare.comparison import Comparison
from copista_plugins.compare.outputs import as_text
from copista_plugins.compare.regions import find_regions
from copista_plugins.compare.seeds import generator_for


def compare(
    first: Any,
    second: Any,
    space: Space | Mapping[str, Any] | str | PathLike[str] | None = None,
    *,
    budget: int | None = None,
    rows: Any = None,
    reference: Any = None,
    scores: bool | None = None,
    seed: int | None = None,
    batch_size: int | None = None,
) -> Comparison:
    """Measure how often two models differ, and find where.

    Args:
        first: One side. It can be an original, as `copista.copy` takes it, or a copy, or the path of a copy. It can
            be logged decisions or scores, or the name of the column of `rows` that holds them. It can also be a run's
            folder, which stands for what the original said then. Figures by class go by this side's labels.
        second: The other side, which can be any of the same.
        space: The inputs. The default is a copy's own space, or else the columns of `rows`.
        budget: The most rows to send to each side. Without `rows`, this many are drawn.
        rows: A frame or a file to compare on, in place of drawn points.
        reference: The distribution to draw from. The default is the one on which a copy was judged.
        scores: By default, scores are compared too if one side is known to have them and the other has them as
            well. With True, both sides must give scores. With False, only labels are compared.
        seed: Fixes every random choice. Without it one is drawn, and the result gives it.
        batch_size: The most rows in one call to an original.

    Raises:
        InputError: If an argument is wrong, or the two sides give answers of different kinds.
        OracleError: If an original fails, or does not give one answer for each row.
    """
    given = {"budget": budget, "seed": seed, "batch_size": batch_size, "reference": reference, "scores": scores}
    options = checked_settings(Options, {name: value for name, value in given.items() if value is not None})
    sides, chosen = sides_and_rows({"first": first, "second": second}, space, rows, options)
    answers = PairedAnswers.collect(sides, chosen, options.scores, options.batch_size)
    return comparison_of(answers, options.seed)


def comparison_of(answers: PairedAnswers, seed: int) -> Comparison:
    """The figures for answers that have been collected."""
    _warn_if_no_label_is_shared(answers)
    compared, names = answers.compared(), answers.names
    regions = find_regions(answers.rows.space, compared, names[0], generator_for("regions", seed)) if compared else ()
    changed, grounds = change_since_copied(answers)
    return Comparison(
        names=names,
        fidelity=answers.fidelity(),
        score_fidelity=answers.score_fidelity(),
        regions=regions,
        changed=changed,
        outputs=answers.output_errors(),
        undecided=int(answers.undecided.sum()),
        remarks=(*_undecided_rows(answers), answers.unread(), *_borrowed_rules(answers), grounds),
        differences=_differences(answers),
        seed=seed,
    )


def _warn_if_no_label_is_shared(answers: PairedAnswers) -> None:
    first, second = answers.first.labels, answers.second.labels
    if first is not None and second is not None and not set(first) & set(second) and not answers.undecided.all():
        examples = f"{answers.names[0]} gave {first[0]!r} and {answers.names[1]} gave {second[0]!r}"
        warnings.warn(f"the two share no label: {examples}. Do they name their classes alike?", CopistaWarning, 4)


def _undecided_rows(answers: PairedAnswers) -> Iterator[str]:
    if count := int(answers.undecided.sum()):
        yield (
            f"{count:,} of {len(answers.rows):,} rows got no decision: they have an unlisted level, or a missing value "
            "where the copy's space allows none. They count as disagreement"
            + (", and are left out of the error of the scores." if answers.first.scores is not None else ".")
        )


def _borrowed_rules(answers: PairedAnswers) -> Iterator[str]:
    for at, side in enumerate((answers.first, answers.second)):
        if side.borrowed:
            own, other = answers.names[at], answers.names[1 - at]
            yield f"The scores of {own} were turned into labels by the rule of {other}: {side.borrowed}."


def _differences(answers: PairedAnswers) -> pd.DataFrame:
    """The rows that differ, with both labels or, for plain numbers, both numbers."""
    table, first, second = answers.rows.table, answers.first, answers.second
    differ: Array
    if first.labels is not None and second.labels is not None:
        values, differ = (first.labels, second.labels), first.labels != second.labels
        if first.fields is not None and second.fields is not None:
            values = as_text(first.fields), np.where(answers.undecided, second.labels, as_text(second.fields))
    else:
        assert first.scores is not None
        assert second.scores is not None
        values, differ = (first.scores[:, -1], second.scores[:, -1]), answers.scores_differ()
    headings = ["first", "second"]
    while any(heading in table for heading in headings):
        headings = [f"{heading}_" for heading in headings]
    said = pd.DataFrame(dict(zip(headings, values, strict=True)), index=table.index)
    return pd.concat([table.loc[differ], said.loc[differ].infer_objects()], axis=1)
