"""The figures of a comparison as text."""

import math
import textwrap
from collections.abc import Sequence

from copista import ScoreFidelity
from copista.features import percent, printable, quoted
from copista.plugin import Score
from copista_plugins.readable.text.words import table


def paragraph(text: str) -> str:
    """The text in lines. A path or a hyphenated name stays on one line."""
    return textwrap.fill(text, 100, break_long_words=False, break_on_hyphens=False)


def amount(value: float) -> str:
    """A score, or an error in one, to three digits."""
    return f"{value:,.0f}" if abs(value) >= 1_000 else f"{value:.3g}"


def rate(share: Score) -> str:
    """A share with its number of rows and its bound, as in "1.20% of 500 (at most 2.35%)"."""
    if not share.size or share.upper is None:
        return "no rows"
    bound = "" if share.upper == share.value else f" (at most {percent(share.upper)})"
    return f"{percent(share.value)} of {share.size:,}{bound}"


def measured(value: str, upper: str, figure: Score, exact: bool) -> str:
    """A figure with its bound, and what it was measured on."""
    if exact:
        return f"{value} (exact) on {figure.measured_on}"
    return f"{value} (at most {upper}, with 95% confidence) on {figure.size:,} {figure.measured_on}"


def score_errors(names: Sequence[str], figure: ScoreFidelity) -> str:
    """A paragraph on how far the two sides' scores lie apart."""
    mean = measured(amount(figure.error), amount(figure.upper), figure, figure.exact)
    text = (
        f"Mean absolute difference in the scores of {names[0]} and {names[1]}: {mean}. "
        f"Always giving the mean score would have {amount(figure.constant_error)}. "
        f"The 99th percentile is {amount(figure.percentile_99)}."
    )
    if not math.isnan(figure.rank_correlation):
        text += f" Spearman's rank correlation is {figure.rank_correlation:.4f}."
    return paragraph(text)


def band_names(edges: Sequence[float]) -> list[str]:
    """A name for each band of scores. An edge belongs to the band above it."""
    if not edges:
        return ["any"]
    shown = [amount(edge) for edge in edges]
    if len(set(shown)) < len(shown):
        shown = [f"{edge:.10g}" for edge in edges]
    return [f"below {shown[0]}", *map("{} to {}".format, shown, shown[1:]), f"from {shown[-1]}"]


def band_moves(names: Sequence[str], figure: ScoreFidelity) -> str:
    """A table of the rows by each side's band."""
    bands = band_names(figure.bands)
    rows = [["", *bands]]
    rows += [[band, *(f"{count:,}" for count in counts)] for band, counts in zip(bands, figure.moves, strict=True)]
    lead = f"{percent(figure.moved)} of the rows change their score band. Down: {names[0]}. Across: {names[1]}."
    return "\n".join([paragraph(printable(lead)), *(f"  {line}" for line in table(rows, words=1))])


def listed(labels: Sequence[object]) -> str:
    """Labels or names, quoted and separated by commas."""
    return ", ".join(map(quoted, labels))
