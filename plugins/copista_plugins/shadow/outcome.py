"""The result of a shadow round, and its summary."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

import attrs

from copista.features import percent, printable, quoted
from copista_plugins.compare.comparison import Comparison
from copista_plugins.compare.words import amount, paragraph

_MOST_NAMED = 5


@attrs.frozen(kw_only=True, eq=False, repr=False)
class ShadowRound:
    """What a round found, and what it did. `print(round)` gives the summary."""

    number: int
    """Rounds count from 1 in each folder."""
    comparison: Comparison
    """The whole log against the copy as it was, before it learned from that log."""
    traffic: Literal["stable", "moved", "moved far"]
    """By the highest population stability index, against the rows for which the copy was made."""
    original_changed: bool | None
    """None if the round could not tell."""
    replaced: bool
    """Whether the repaired copy is now the folder's model.copista."""
    _figures: Mapping[str, Any]
    _old_copy: Path
    _was_finished: bool

    def to_dict(self) -> dict[str, Any]:
        """Every figure, as values that JSON can hold."""
        return dict(self._figures)

    def __repr__(self) -> str:
        title = f"Shadow round {self.number}, on {self._figures['rows']:,} rows."
        if self._was_finished:
            title += " It had been finished before, so nothing was changed now."
        if repeated := self._figures["repeated"]:
            title += f" The copy may have learned from {repeated:,} of them already, which would flatter it."
        findings = (self._traffic(), self._figures["grounds"], " ".join(self._repair()))
        return "\n\n".join([paragraph(title), str(self.comparison), *map(paragraph, findings)])

    def _traffic(self) -> str:
        stability = self._figures["stability"]
        indices = [(quoted(one["name"]), one) for one in stability["columns"]]
        if output := stability["output"]:
            indices.insert(0, (f"the copy's {output['name']}", output))
        moved = [f"{name} {one['psi']:.2f}" for name, one in indices if one["verdict"] in ("moved", "moved far")]
        against = f"against {stability['baseline']}"
        if not moved:
            return f"The traffic is stable, {against}: no population stability index reaches 0.10 by more than chance."
        more = f", and {len(moved) - _MOST_NAMED} more" if moved[_MOST_NAMED:] else ""
        listed = ", ".join(moved[:_MOST_NAMED]) + more
        return f"The traffic has {self.traffic}, {against}. Population stability index: {listed}."

    def _repair(self) -> Iterator[str]:
        figures = self._figures
        if figures["repaired"]:
            yield f"The repair took {figures['queries']:,} queries."
            yield f"It was judged on {figures['held_out']:,} held-out rows of the log."
            for key, name, shown in (("fidelity", "disagreement", percent), ("score_fidelity", "score error", amount)):
                if old := figures["old"][key]:
                    yield f"The {name} went from {shown(old['error'])} to {shown(figures['repaired'][key]['error'])}."
        yield figures["reason"]
        if self.replaced:
            yield f"The old copy is kept as {printable(str(self._old_copy))}"
