"""A result in words."""

from collections.abc import Iterator

from copista._base.words import percent, quoted, wrapped
from copista._contracts.score import Fidelity, Score
from copista._run.blinding import Floor
from copista._run.result import Result
from copista._run.rows import LEAST_TO_JUDGE

_STOPS = {
    "budget": "the budget was spent",
    "time": "the time limit was reached",
    "target": "the target error was reached",
    "plateau": "more queries had stopped helping",
    "exhausted": "the sampler found no new point",
    "every row": "every possible row was asked",
}


def summarise(result: Result) -> str:
    return "\n\n".join(_paragraphs(result))


def _paragraphs(result: Result) -> Iterator[str]:
    model, settings, real = result.model, result.model.provenance["settings"], result.real_fidelity
    family = settings["hypothesis"]["name"]
    if chosen := result.details.get("family"):
        family = f"{chosen} (chosen by {family})"
    yield wrapped(
        f"Copy: {family}, of size {model.size:,}. It took {result.queries:,} of {settings['budget']:,} queries and "
        f"{result.seconds:.1f} s, with seed {settings['seed']}. Stopped: {_STOPS.get(result.stopped, result.stopped)}. "
        + " ".join(result.details.get("notes", ()))
    )
    if model.provenance.get("changes"):
        yield wrapped("WARNING: the copy has been changed since this run. The figures below no longer hold for it.")
    if result._reused:
        yield wrapped("No query was left to spend: this copy is made from the answers that its folder already held.")
    if result.rejected:
        yield wrapped(
            f"The original rejected {result.rejected:,} of the {result.queries:,} rows. The copy did not learn from "
            "them and is not judged on them, but it will label such rows. Constraints keep them from being sent."
        )
    if len(result.fidelity.classes) == 1:
        yield "WARNING: the original gave one class only. The copy is a constant, and the space is probably wrong."
    if result.fidelity.size and result.fidelity != real:
        yield _figures(result.fidelity) + _floor(result.floor)
    elif not real and not result.fidelity.size:
        yield "WARNING: no point was left to judge the copy on. Give the original and a larger budget."
    if real:
        yield _figures(real) + _floor(result.real_floor)
    elif not result.fidelity.exact:
        advice = f"That takes {LEAST_TO_JUDGE} rows or more and, if they are unlabelled, a budget of 250 or more."
        lead = f"The {result._rows:,} real rows are too few to judge. {advice}" if result._rows else ""
        yield wrapped(lead or "Not measured on real rows, where the error can be several times as large: give some.")
    if excluded := ", ".join(map(quoted, settings["exclude"])):
        yield wrapped(f"The copy does not read {excluded}. That does not make it fair: see copista audit for proxies.")
    if price := result.parity:
        yield wrapped(
            f"Parity over {quoted(price.column)}, on {price.size:,} {price.measured_on}: selection rates differ by "
            f"{_points(price.gap)} in the copy, {_points(price.unconstrained_gap)} without the constraint, and "
            f"{_points(price.original_gap)} in the original. The price: a fidelity error of {percent(price.error)} "
            f"in place of {percent(price.unconstrained_error)}."
        )
    if result.scores:
        yield "\n".join(
            f"{name}: {percent(s.value)} on {s.size:,} {s.measured_on}" for name, s in result.scores.items()
        )


def _figures(fidelity: Fidelity) -> str:
    bound = "exact" if fidelity.exact else f"at most {percent(fidelity.upper)}, with 95% confidence"
    where = fidelity.measured_on if fidelity.exact else f"{fidelity.size:,} {fidelity.measured_on}"
    lead = wrapped(
        f"Fidelity error: {percent(fidelity.error)} ({bound}) on {where}. "
        f"A constant copy would have {percent(fidelity.constant_error)}."
    )
    rows = [("class", "recall", "precision")]
    pairs = zip(fidelity.recall.items(), fidelity.precision.values(), strict=True)
    rows += [(repr(label), _share(recall), _share(precision)) for (label, recall), precision in pairs]
    first, second, _ = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join([lead, *(f"  {label:{first}}   {recall:{second}}   {rest}" for label, recall, rest in rows)])


def _floor(floor: Floor | None) -> str:
    if floor is None:
        return ""
    return "\n" + wrapped(
        f"Floor: without the excluded columns, even a perfect copy would have about {percent(floor.value)}. This one "
        f"differs from that on about {percent(floor.own_error)}. Both are estimated with a copy that reads every "
        f"column, whose own error is {percent(floor.guide_error)}."
    )


def _points(gap: float) -> str:
    return f"{100 * gap:.1f} points"


def _share(score: Score) -> str:
    if not score.size or score.lower is None:
        return "no rows"
    return f"{percent(score.value)} of {score.size:,} (at least {percent(score.lower)})"
