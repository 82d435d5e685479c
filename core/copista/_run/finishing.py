"""Turn a run's last candidate into a model, and its evaluation into a result."""

import importlib.metadata
import platform
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import attrs
import numpy as np

from copista._base.arrays import Array, Labels, Points
from copista._base.errors import CopistaWarning
from copista._contracts.capacity import Candidate
from copista._contracts.extension import Outcome
from copista._contracts.metric import Compared, Evaluation
from copista._contracts.score import Fidelity
from copista._contracts.score_fidelity import ScoreFidelity
from copista._forms.cutoffs import Cutoffs
from copista._forms.fitted import Copy, Plain
from copista._forms.programmed import ProgrammedOutputs, ProgrammedRegressor
from copista._forms.regressor import FittedRegressor, Regressor
from copista._model.model import Model
from copista._registry.plugins import name_of, registry
from copista._run.ledger import Ledger
from copista._run.plan import Plan
from copista._run.rechecks import Rechecks
from copista._run.result import CapacityTrial, Result
from copista._run.run import LiveRun
from copista._space.space import Space

_ROUNDED_SUM = 0.005  # by how much each rounded probability may move their sum from 1


def finished_model(candidate: Candidate, space: Space, ledger: Ledger) -> Model:
    """The model, before it has been judged."""
    copy, labels = candidate.copy.finished(), candidate.task.labels
    labels, provenance = () if isinstance(copy, ProgrammedOutputs) else labels, {}
    if (scores := ledger.training.original_scores) is not None:
        assert isinstance(copy, Regressor)
        cutoffs, labels = ledger.labeller.finished_rule
        copy = recut(copy, cutoffs)
        provenance["probabilities"] = _are_probabilities(scores)
    return Model(space=space, copy=copy, labels=labels, fidelity=None, real_fidelity=None, provenance=provenance)


def recut(copy: Copy, cutoffs: Cutoffs) -> Copy:
    """A copy of scores under another rule. A copy of labels stays as it is."""
    if isinstance(copy, FittedRegressor | ProgrammedRegressor):
        return attrs.evolve(copy, cutoffs=cutoffs)
    return _Recut(copy, cutoffs) if isinstance(copy, Regressor) else copy


def result_of(
    model: Model,
    evaluation: Evaluation,
    plan: Plan,
    ledger: Ledger,
    run: LiveRun,
    *,
    calls: int,
    rechecks: Rechecks,
    findings: Mapping[str, Any],
    tried: Sequence[Candidate],
    reused: bool,
) -> Result:
    """Give the model its figures, and put it in a result."""
    _warn_if_constant(ledger)
    has_labels = model.labels or model.outputs
    model.fidelity = _label_fidelity(evaluation.synthetic, model)
    model.real_fidelity = _label_fidelity(evaluation.real, model) if evaluation.real and has_labels else None
    model.score_fidelity = _score_fidelity(evaluation.synthetic, model)
    model.real_score_fidelity = _score_fidelity(evaluation.real, model)
    stopped = _withdraw_if_refuted(model) or run.stopped or "finished"
    feedback = run.feedback(evaluation.copy, tuple(evaluation.synthetic.classes), "findings")
    outcome, found = Outcome(model=model, evaluation=evaluation, feedback=feedback, reused=reused), dict[str, Any]()
    for extension in plan.extensions:
        found.update(extension.findings(outcome))
        for warning in extension.warnings(outcome):
            ledger.warn(warning)
    origin = {"settings": plan.stored_settings(), "queries": ledger.spent, "versions": _versions()}
    model.provenance = {**origin, **model.provenance}
    ladder = [CapacityTrial._of(candidate) for candidate in tried] if len(tried) > 1 else []
    return Result(
        model=model,
        queries=ledger.spent,
        rejected=ledger.rejected,
        calls=calls,
        rechecks=rechecks,
        fidelity=model.fidelity,
        real_fidelity=model.real_fidelity,
        score_fidelity=model.score_fidelity,
        real_score_fidelity=model.real_score_fidelity,
        findings={**found, **findings},
        scores={name_of(metric): metric.score(evaluation) for metric in plan.metrics},
        details=_details(model, run),
        warnings=tuple(ledger.warnings),
        stopped=stopped,
        history=tuple(run.history),
        ladder=tuple(sorted(ladder, key=lambda trial: trial.size)),
        seconds=run.seconds,
        rows=len(plan.rows),
        reused=reused,
        from_loop=run.is_own_copy,
        could_use_scores=plan.learn_from == "labels" and bool(plan.oracle and plan.oracle.offers_scores),
    )


@attrs.frozen(eq=False)
class _Recut(Regressor):
    """A copy that has no plain form, under the finished rule."""

    inner: Regressor
    cutoffs: Cutoffs

    def original_scores(self, points: Points) -> Array:
        return self.inner.original_scores(points)

    @property
    def size(self) -> int:
        return self.inner.size


def _withdraw_if_refuted(model: Model) -> str | None:
    """A recovered form has not passed its tests if it fails on real rows. Returns the reason for stopping then."""
    copy: Any = model.copy
    evidence = copy.details.get("evidence", {}) if isinstance(copy, Plain) else {}
    labels, scores = model.real_fidelity, model.real_score_fidelity
    misses_scores = scores and (scores.worst or 0) > evidence.get("tolerance", np.inf)
    if not evidence.get("confirmed") or not ((labels and labels.error) or misses_scores):
        return None
    note = (
        f"This {evidence['form']} agreed with the original on the synthetic tests, but it fails on real rows, so the "
        "original has a part that the search missed. Judging rows never teach a copy: run again with rows like them as "
        "`rows`, and the search will follow up each miss."
    )
    details = {**copy.details, "notes": [note], "evidence": {**evidence, "confirmed": False, "hidden_share": 1.0}}
    model.copy = attrs.evolve(copy, details=details)
    return f"a {evidence['form']} that then failed on real rows"


def _details(model: Model, run: LiveRun) -> Mapping[str, Any]:
    details = model.copy.details if isinstance(model.copy, Plain) else {}
    return {**details, "notes": [*details.get("notes", ()), *run.notes]} if run.notes else details


def _are_probabilities(scores: Array) -> bool:
    columns = scores.shape[1]
    adds_up = columns == 1 or np.allclose(scores.sum(axis=1), 1, atol=_ROUNDED_SUM * columns + 1e-6)
    return bool(adds_up and scores.min() >= 0 and scores.max() <= 1)


def _label_fidelity(compared: Compared, model: Model) -> Fidelity:
    """A plain number has no labels to compare, so its figure is of no rows."""
    nothing: Labels = np.empty(0, dtype=np.intp)
    is_number = not (model.labels or model.outputs)
    return Fidelity.between(nothing, nothing, (), compared.measured_on) if is_number else compared.fidelity()


def _score_fidelity(compared: Compared | None, model: Model) -> ScoreFidelity | None:
    if compared is None or compared.original_scores is None or compared.copy_scores is None:
        return None
    assert isinstance(model.copy, Regressor)
    thresholds = model.copy.cutoffs.thresholds or ()
    bands = thresholds if len(thresholds) > 1 else None
    return ScoreFidelity.between(
        compared.original_scores, compared.copy_scores, compared.measured_on, compared.exact, bands
    )


def _warn_if_constant(ledger: Ledger) -> None:
    labels, scores = ledger.labeller.classes.labels, ledger.training.original_scores
    if len(labels) > 1 or (scores is not None and np.ptp(scores, axis=0).any()):
        return
    answer = f"ONE CLASS ONLY, {labels[0]!r}" if scores is None else f"ONE SCORE ONLY, {scores[0].tolist()}"
    warnings.warn(
        f"THE ORIGINAL GAVE {answer}, to every row. The copy is a constant, and its error says nothing. The space is "
        "probably wrong: check its ranges, units and level names, or give some real rows.",
        CopistaWarning,
        stacklevel=6,
    )


def _versions() -> dict[str, Any]:
    versions = {"python": platform.python_version()}
    libraries = sorted({name for names in registry().manager.hook.copista_libraries() for name in names})
    for package in ("copista", "numpy", "pandas", *libraries):
        with suppress(importlib.metadata.PackageNotFoundError):
            versions[package] = importlib.metadata.version(package)
    return versions
