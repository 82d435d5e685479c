"""A result in words."""

import math
from collections.abc import Iterator

from copista import Fidelity, Result, ScoreFidelity
from copista.features import percent, quoted, wrapped
from copista.plugin import Score
from copista_plugins.summary.forecast import forecast

_STOPS = {
    "budget": "the budget was spent",
    "time": "the time limit was reached",
    "target": "the target error was reached",
    "plateau": "more queries had stopped helping",
    "exhausted": "the sampler found no new point",
    "every row": "every possible row was asked",
}


def summary(result: Result) -> str:
    """The figures in words, each with what it was measured on."""
    parts = [_how_it_was_made(result), _cautions(result), _figures(result), _further(result)]
    return "\n\n".join(paragraph for part in parts for paragraph in part)


def _how_it_was_made(result: Result) -> Iterator[str]:
    model, settings = result.model, result.model.provenance["settings"]
    family = settings["hypothesis"]["name"]
    if chosen := result.details.get("family"):
        maker = "recovered" if result.from_loop else f"chosen by {family}"
        family = f"{chosen} ({maker})"
    source = ", made from the original's scores" if model.learned_from == "scores" else ""
    yield wrapped(
        f"Copy: {family}, of size {model.size:,}{source}. It took {result.queries:,} of {settings['budget']:,} queries "
        f"and {result.seconds:.1f} s, with seed {settings['seed']}. "
        f"Stopped: {_STOPS.get(result.stopped, result.stopped)}. " + " ".join(result.details.get("notes", ()))
    )


def _cautions(result: Result) -> Iterator[str]:
    if result.model.provenance.get("changes"):
        yield wrapped("WARNING: the copy has been changed since this run. The figures below no longer hold for it.")
    yield from (wrapped(f"WARNING: {warning}") for warning in result.warnings)
    if result.reused:
        yield wrapped("No query was left to spend: this copy is made from the answers that its folder already held.")
    if result.rejected:
        yield wrapped(
            f"The original rejected {result.rejected:,} of the {result.queries:,} rows. The copy did not learn from "
            "them and is not judged on them, but it will label such rows. Constraints keep them from being sent."
        )
    if len(result.fidelity.classes) == 1:
        yield "WARNING: the original gave one class only. The copy is a constant, and the space is probably wrong."


def _figures(result: Result) -> Iterator[str]:
    if outlook := result.findings.get("outlook"):
        yield wrapped(str(outlook))
    synthetic = [figure for figure in (result.fidelity, result.score_fidelity) if figure and figure.size]
    real = [figure for figure in (result.real_fidelity, result.real_score_fidelity) if figure]
    # A copy made from a log alone has the same rows for both.
    shown = real if synthetic[:1] == real[:1] else synthetic + real
    yield from (_of_labels(one) if isinstance(one, Fidelity) else _of_scores(one) for one in shown)
    if not shown:
        yield "WARNING: no point was left to judge the copy on. Give the original and a larger budget."
    if real or any(figure.exact for figure in synthetic):
        return
    if result.rows:
        yield wrapped(
            f"The {result.rows:,} real rows are too few to judge. That takes 100 rows or more and, if "
            "they are unlabelled, a budget of 250 or more."
        )
    elif not outlook:
        yield "Not measured on real rows, where the error can be several times as large: give some."


def _further(result: Result) -> Iterator[str]:
    if excluded := ", ".join(map(quoted, result.model.provenance["settings"].get("exclude", ()))):
        yield wrapped(f"The copy does not read {excluded}. That does not make it fair: other columns may be proxies.")
    yield from (wrapped(str(finding)) for name, finding in result.findings.items() if name != "outlook")
    if result.scores:
        yield "\n".join(
            f"{name}: {percent(score.value)} on {score.size:,} {score.measured_on}"
            for name, score in result.scores.items()
        )
    if expected := forecast(result):
        yield wrapped(expected)
    if result.could_use_scores:
        yield wrapped(
            'This copy was made from labels, and the original also offers scores. With learn_from="scores" a copy '
            "reproduces those too, and usually needs far fewer queries for the same fidelity."
        )


def _of_labels(fidelity: Fidelity) -> str:
    if not fidelity.classes:  # a copy of several outputs
        bound = _bound(fidelity, percent(fidelity.upper))
        return wrapped(
            f"Fidelity error: some output differs on {percent(fidelity.error)} ({bound}) of {_where(fidelity)}."
        )
    lead = wrapped(
        f"Fidelity error: {percent(fidelity.error)} ({_bound(fidelity, percent(fidelity.upper))}) on "
        f"{_where(fidelity)}. A constant copy would have {percent(fidelity.constant_error)}."
    )
    rows = [("class", "recall", "precision")]
    pairs = zip(fidelity.recall.items(), fidelity.precision.values(), strict=True)
    rows += [(repr(label), _share(recall), _share(precision)) for (label, recall), precision in pairs]
    first, second, _ = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join([lead, *(f"  {label:{first}}   {recall:{second}}   {rest}" for label, recall, rest in rows)])


def _of_scores(fidelity: ScoreFidelity) -> str:
    sentences = [
        f"Score error: {_amount(fidelity.error)} on average ({_bound(fidelity, _amount(fidelity.upper))}) on "
        f"{_where(fidelity)}. A constant copy would have {_amount(fidelity.constant_error)}.",
        f"99% of the rows are within {_amount(fidelity.percentile_99)}.",
    ]
    if (matching := fidelity.matching) and fidelity.worst is not None:
        least = "" if fidelity.exact or not matching.lower else f" (at least {percent(matching.lower)})"
        sentences.append(f"{percent(matching.value)} match exactly{least}.")
        sentences += [f"The worst miss is {_amount(fidelity.worst)}."] if matching.value < 1 else []
    if not math.isnan(fidelity.rank_correlation):
        sentences.append(f"The rank correlation is {fidelity.rank_correlation:.4f}.")
    if fidelity.bands:
        sentences.append(f"{percent(fidelity.moved)} of the rows fall in another of {len(fidelity.moves)} score bands.")
    return wrapped(" ".join(sentences))


def _bound(figure: Fidelity | ScoreFidelity, upper: str) -> str:
    return "exact" if figure.exact else f"at most {upper}, with 95% confidence"


def _where(figure: Fidelity | ScoreFidelity) -> str:
    return figure.measured_on if figure.exact else f"{figure.size:,} {figure.measured_on}"


def _amount(value: float) -> str:
    return f"{value:,.0f}" if value >= 1_000 else f"{value:.3g}"


def _share(score: Score) -> str:
    if not score.size or score.lower is None:
        return "no rows"
    return f"{percent(score.value)} of {score.size:,} (at least {percent(score.lower)})"
