"""What an audit gives back, and its words."""

from collections.abc import Iterator, Mapping
from typing import Any

import attrs

from copista.features import for_json, percent, printable, quoted
from copista.plugin import Score
from copista_plugins.audit.leakage import LEAST_IN_GROUP, Leakage
from copista_plugins.compare.words import paragraph
from copista_plugins.readable.text.words import table

VERSION = 1
LEAST_FOR_A_GAP = 30
_SHOWN = 5


@attrs.frozen(kw_only=True)
class Group:
    """The rows that share a level, or a band of values, of a protected column."""

    name: str
    size: int
    original: Mapping[str, Score] | None
    """As `copy`; None if no original was given."""
    copy: Mapping[str, Score]
    """"selection_rate" and, with true labels, "accuracy", "false_positive_rate" and "false_negative_rate"."""


@attrs.frozen(kw_only=True)
class Protected:
    """The findings on one protected column."""

    name: str
    excluded: bool
    """Whether the copy goes without it."""
    leakage: Leakage | None
    """None if there are not two groups of 10 rows, or the copy reads no other column."""
    groups: tuple[Group, ...]
    original_flips: Score | None
    """As `copy_flips`; None if the original could not be asked."""
    copy_flips: Score | None
    """The share of decisions that change when the row takes another group's value; None if there is one group."""

    @property
    def gaps(self) -> dict[str, float | None]:
        """For "original" and "copy": the highest selection rate less the lowest, among groups of 30 rows or more."""
        large = [group for group in self.groups if group.size >= LEAST_FOR_A_GAP]
        sides = {side: [getattr(group, side) for group in large] for side in ("original", "copy")}
        rates = {side: [one["selection_rate"].value for one in found if one] for side, found in sides.items()}
        return {side: max(found) - min(found) if len(found) > 1 else None for side, found in rates.items()}

    @property
    def verdict(self) -> str:
        """Whether the copy can still tell the groups apart, in a sentence or two."""
        name, leakage = quoted(self.name), self.leakage
        if not self.excluded:
            return f"The copy reads {name}, and is free to decide by it."
        if leakage is None:
            return f"The copy does not read {name}. Proxies were not sought: that takes two groups of {LEAST_IN_GROUP}."
        if not leakage.remains:
            return f"The copy does not read {name}, and no proxy was found. That alone does not make it fair."
        through = ", ".join(map(quoted, leakage.proxies[:_SHOWN])) or "its other columns together"
        through += f" and {more} more" if (more := len(leakage.proxies[_SHOWN:])) else ""
        return f"Proxies remain: dropping {name} has not made the copy fair. It can still tell the groups by {through}."


@attrs.frozen(kw_only=True, eq=False, repr=False)
class Audit:
    """How a copy and its original treat each group. `print(audit)` gives the summary."""

    columns: Mapping[str, Protected]
    rows: int
    positive: Any
    """The label that counts as selected."""
    queries: int
    """Rows sent to the original."""
    seed: int

    def to_dict(self) -> dict[str, Any]:
        """Every figure, as values that JSON can hold."""
        columns = [for_json(one) | {"gaps": one.gaps, "verdict": one.verdict} for one in self.columns.values()]
        for column, one in zip(columns, self.columns.values(), strict=True):
            if one.leakage:
                column["leakage"]["remains"] = one.leakage.remains
        return {"version": VERSION, **attrs.asdict(self, recurse=False), "columns": columns}

    def __repr__(self) -> str:
        lead = paragraph(
            f"Audit on {self.rows:,} real rows, with {self.queries:,} queries and seed {self.seed}. "
            f"Selected means {quoted(self.positive)}. Each end of an interval is a 95% bound."
        )
        return "\n\n".join([lead, *(text for one in self.columns.values() for text in _paragraphs(one))])


def _paragraphs(column: Protected) -> Iterator[str]:
    yield paragraph(column.verdict)
    if leakage := column.leakage:
        strongest = ", ".join(f"{quoted(one.column)} {one.strength:.2f}" for one in leakage.associations[:_SHOWN])
        yield paragraph(
            f"Leakage: the copy's other columns predict it with a balanced accuracy of "
            f"{_interval(leakage.balanced_accuracy)}, and chance is {leakage.chance:.1%}. "
            f"Strongest associations (Cramér's V): {strongest}."
        )
    rows = [("group", "figure", "original", "copy")]
    for group in column.groups:
        for at, (figure, score) in enumerate(group.copy.items()):
            heading = "" if at else f"{printable(group.name)} ({group.size:,} rows)"
            theirs = _interval(group.original[figure]) if group.original else "not asked"
            rows.append((heading, figure.replace("_", " "), theirs, _interval(score)))
    yield "\n".join(f"  {line}" for line in table(rows, words=2))
    gaps = [f"{100 * gap:.1f} points in the {side}" for side, gap in column.gaps.items() if gap is not None]
    if gaps:
        yield paragraph(f"Selection rates differ by {' and '.join(gaps)}, among groups of {LEAST_FOR_A_GAP} or more.")
    sides = (("original", column.original_flips), ("copy", column.copy_flips))
    if flips := [f"{percent(share.value)} of the {side}'s {share.size:,}" for side, share in sides if share]:
        yield paragraph(f"Decisions that flip when only {quoted(column.name)} changes: {', and '.join(flips)}.")


def _interval(score: Score) -> str:
    return f"{score.value:.1%} ({score.lower:.1%} to {score.upper:.1%})" if score.size else "no rows"
