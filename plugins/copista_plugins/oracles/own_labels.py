"""Find how an original's own labels follow from its scores, by asking for the labels of a few scored rows."""

import itertools
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import attrs
import numpy as np
import pandas as pd

from copista import OracleError
from copista.plugin import Array, Decision, LabelCheck, Manners, Oracle, RejectedError
from copista_plugins.oracles.fields import as_frame, label_field
from copista_plugins.oracles.in_process.targets import several_targets

_NO_LABEL = "(no label)"
# Where the two highest scores nearly tie, a model may break the tie in its own way, as scikit-learn's SVC does with
# its votes. The closest calls are therefore passed over, up to this share of the rows.
_CLOSEST_CALLS = 0.03
_ROUNDED_SUM = 0.05  # by what share rounding may move the sum of a row's probabilities


@attrs.frozen
class OwnLabels(Oracle):
    """Asks an original that may have labels. One that turns out to have none gives `_NO_LABEL` for each row."""

    source: Oracle

    @contextmanager
    def opened(self) -> Iterator[Oracle]:
        with self.source.opened() as opened:
            yield OwnLabels(opened)

    @property
    def manners(self) -> Manners:
        return self.source.manners

    def predict(self, frame: pd.DataFrame) -> Any:
        with suppress(RejectedError, NotImplementedError):
            if (labels := _labels_in(self.source.predict(frame))) is not None:
                return labels
        return [_NO_LABEL] * len(frame)


def _labels_in(answer: Any) -> Array | None:
    fields = as_frame(answer)
    if fields.shape[1] > 1 and fields.isin([0, 1]).all(axis=None):
        if (fields.sum(axis=1) != 1).any():
            raise OracleError(several_targets(list(fields), "label"))
        return fields.idxmax(axis=1).to_numpy()
    name = fields.columns[0] if fields.shape[1] == 1 else label_field(fields)
    if name is None:
        return None
    labels = fields[name].to_numpy()
    cells: list[Any] = list(labels)
    is_label = (
        isinstance(one, str) or (isinstance(one, int | float | np.generic) and np.mod(one, 1) == 0) for one in cells
    )
    return labels if all(is_label) else None


def own_decision(check: LabelCheck) -> Decision | None:
    """The rule that gives the original's own labels. With None, the rule in force stays."""
    if check.scores.shape[1] < 2:
        return None
    check.ask(_clearest_rows(check)[:2])
    if not check.labels or _NO_LABEL in check.labels.values():
        _refuse_unless_class_scores(check)
        return None
    has_two = check.scores.shape[1] == 2
    check.ask(_rows_across_the_score(check) if has_two else _clearest_rows(check) + _close_calls(check))
    decision = _by_highest_score(check) or (_by_cut_offs(check) if has_two else None)
    if decision is None:
        _report_mismatch(check)
    return decision


def _leads(scores: Array) -> Array:
    """For each row, how far the highest score is above the next."""
    ranked = np.sort(scores, axis=1)
    return np.asarray(ranked[:, -1] - ranked[:, -2])


def _clearest_rows(check: LabelCheck) -> list[int]:
    """For each column that wins somewhere and whose label is not known yet, the row where it wins most clearly."""
    winners = check.scores.argmax(axis=1)
    rows = pd.Series(_leads(check.scores)).groupby(winners).idxmax()
    return [int(row) for row in rows.drop(winners[list(check.labels)])]


def _close_calls(check: LabelCheck) -> list[int]:
    order = np.argsort(_leads(check.scores), kind="stable")
    shares = np.geomspace(_CLOSEST_CALLS, 0.5, check.most)
    return [int(order[min(int(np.ceil(share * len(order))), len(order) - 1)]) for share in shares]


def _rows_across_the_score(check: LabelCheck) -> list[int]:
    """The rows on either side of the tie between two scores, and others from the lowest score to the highest."""
    order = np.argsort(check.scores[:, 1], kind="stable")
    below = int(np.sum(check.scores.argmax(axis=1) == 0))
    # The queries that are left go to the bisection, of which the last check does most.
    spread = np.linspace(0, len(order) - 1, 2 if check.is_last else check.most // 2).astype(int)
    return [int(row) for row in (*order[max(below - 1, 0) : below + 1], *order[spread])]


def _by_highest_score(check: LabelCheck) -> Decision | None:
    """The rule that the highest score wins, if it holds with some one label for each column."""
    found: dict[int, Any] = {}
    for row, label in check.labels.items():
        if found.setdefault(int(check.scores[row].argmax()), label) != label:
            return None
    if len(set(found.values())) < len(found):
        return None
    if len(check.names) == 2 and len(found) == 1 and check.names[1 - next(iter(found))] in found.values():
        return None  # every row has the other column's label: a cut-off beyond them is likelier than swapped names
    return Decision(labels=_completed(found, check.names))


def _completed(found: Mapping[int, Any], names: tuple[Any, ...]) -> tuple[Any, ...]:
    """A label for each column. One that has never won keeps its name, or takes a name that no other has."""
    are_text = all(isinstance(label, str) for label in found.values())
    unused = {at: str(name) if are_text else name for at, name in enumerate(names)}
    unused = {at: name for at, name in unused.items() if name not in found.values()}
    spare = iter([name for at, name in unused.items() if at in found])
    labels = {**unused, **found}
    return tuple(labels[at] if at in labels else next(spare) for at in range(len(names)))


def _by_cut_offs(check: LabelCheck) -> Decision | None:
    """The rule that cuts the second score, if each label keeps to one stretch of it. Each cut is bisected."""
    scores = check.scores[:, 1]
    while True:
        asked = len(check.labels)
        stretches = _stretches(scores, check.labels)
        labels = tuple(label for label, _, _ in stretches)
        gaps = [(below[2], above[1]) for below, above in itertools.pairwise(stretches)]
        if len(set(labels)) < len(labels) or any(low == high for low, high in gaps):
            return None
        inside = [np.flatnonzero((scores > low) & (scores < high)) for low, high in gaps]
        check.ask([int(rows[np.argsort(scores[rows])[len(rows) // 2]]) for rows in inside if len(rows)])
        if len(check.labels) == asked:
            break
    if gaps:
        cuts = tuple(_roundest(low, high) for low, high in gaps)
        return Decision(threshold=cuts if len(cuts) > 1 else cuts[0], labels=labels)
    if labels[0] not in check.names:
        return None
    # One label so far, so the cut-off lies beyond these scores. The run now looks for rows there.
    beyond = np.nextafter(scores.max(), np.inf) if labels[0] == check.names[0] else scores.min()
    return Decision(threshold=float(beyond), labels=check.names)


def _stretches(scores: Array, labels: Mapping[int, Any]) -> list[tuple[Any, float, float]]:
    """Each run of one label among the labelled rows, by rising score: the label, and its lowest and highest score."""
    stretches = []
    for label, group in itertools.groupby(sorted(labels, key=scores.__getitem__), labels.get):
        rows = list(group)
        stretches.append((label, float(scores[rows[0]]), float(scores[rows[-1]])))
    return stretches


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits above `low` and up to `high`, or 0 if that is among them."""
    candidates = (float(f"{(low + high) / 2:.{digits}g}") for digits in range(1, 17))
    return next((one for one in itertools.chain([0.0], candidates) if low < one <= high), high)


def _report_mismatch(check: LabelCheck) -> None:
    """Refuse early in a run. At its end the answers are paid for, so the copy is kept with a warning."""
    others = sum(check.names[check.scores[row].argmax()] != label for row, label in check.labels.items())
    finding = (
        "the original's own labels (its predict) do not follow from its scores by any cut-off or order of classes. Of "
        f"{len(check.labels)} rows, many of them close calls, {others} have another label than their highest score's."
    )
    remedy = (
        'To copy the labels, leave out learn_from="scores". To copy the scores and let the highest win, give the '
        "oracle argmax = true."
    )
    if not check.is_last:
        raise OracleError(f"{finding} {remedy}")
    check.warn(f"{finding} The copy and its figures follow the scores. {remedy}")


def _refuse_unless_class_scores(check: LabelCheck) -> None:
    """Probabilities have one sum in every row, and margins or logits go below 0. Other columns are amounts or flags."""
    sums = check.scores.sum(axis=1)
    are_shares = any(np.allclose(sums, whole, rtol=_ROUNDED_SUM) for whole in (1, 100))
    if check.is_last or check.scores.min() < 0 or are_shares or np.allclose(sums, sums[0], rtol=1e-3):
        return
    kind = "label" if np.isin(check.scores, [0, 1]).all() else "number"
    remedy = "If they are the scores of classes, and the highest wins, give the oracle argmax = true."
    raise OracleError(f"{several_targets(check.names, kind)} {remedy}")
