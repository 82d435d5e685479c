"""The check of an exporter."""

import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from copista import CopistaWarning, InputError, Model, Space
from copista.forms import (
    Block,
    Cutoffs,
    Derived,
    Encoder,
    Fitted,
    FittedRegressor,
    Form,
    Indicators,
    Kernel,
    Linear,
    Link,
    Lookup,
    Network,
    Rules,
    Scaled,
    Trees,
)
from copista.plugin import Array, Exporter
from copista.programs import (
    ByBand,
    ByLevel,
    Cell,
    Expression,
    If,
    In,
    Output,
    Plain,
    Program,
    ProgrammedOutputs,
    ProgrammedRegressor,
    Round,
    Step,
    call,
)
from copista_plugins.checks.trial import FaultError, blaming, built, require

_FORMS = ("linear", "trees", "rules", "network", "kernel")
_SUPPORTS = ("programs", "original scores", "derived columns")
_LABELS = ("approve", "decline", "refer")
_ODD_TEXTS = ("it's", 'say "hi" */ --', "<b> & größe\\")
_RATIO = Derived("ratio", ("/", ("number", 0.01), ("column", 0)), -0.05, 0.05)
_CURVE = np.array([[-1.0, 0.0, 2.0], [-2.0, 0.5, 1.0]])

_SCORES: dict[str, tuple[int, Link, Cutoffs, int]] = {  # the form's outputs, what follows them, and the labels
    "a rounded and clipped number": (1, Link(low=-1, high=1, step=0.05), Cutoffs((), decides=False), 0),
    "a calibrated probability in bands": (1, Link("logistic", _CURVE), Cutoffs((0.3, 0.6)), 3),
    "two probabilities from one output": (1, Link("logistic", complement=True), Cutoffs(), 2),
    "three probabilities": (3, Link("softmax"), Cutoffs(), 3),
}


def check_exporter(exporter: Any) -> None:
    """Check that an exporter's files agree with copies of every form that it writes, and of all that it supports.

    The exporter must have a `run` method, and its runtime must be at hand.
    """
    exporter = built("exporter", exporter)
    with blaming("exporter", exporter, "its declarations"):
        require(exporter.forms, f"has no forms. List some of: {', '.join(_FORMS)}.")
        for words, known in ((exporter.forms, _FORMS), (exporter.supports, _SUPPORTS)):
            require(set(words) <= set(known), f"lists {words!r:.80}. It may list: {', '.join(known)}.")

    for title, model, may_refuse in _copies(exporter):
        with blaming("exporter", exporter, title), tempfile.TemporaryDirectory() as folder:
            try:
                with warnings.catch_warnings(action="error", category=CopistaWarning):
                    model.export(Path(folder, "copy"), name=exporter)
            except CopistaWarning as warning:
                raise FaultError(f"could not be run: {warning}") from warning
            except InputError:
                if not may_refuse:
                    raise


def _copies(exporter: Exporter) -> Iterator[tuple[str, Model, bool]]:
    """Each with a title, and with whether the exporter may refuse it."""
    kinds = list(exporter.forms)
    if "trees" in kinds and "rules" not in kinds:  # it is given them as trees
        kinds.append("rules")
    for kind in kinds:
        yield f"a {kind} copy", _Copies().from_labels(kind), False
    odd = _Copies(names=_ODD_TEXTS, levels=_ODD_TEXTS, labels=_ODD_TEXTS)
    yield f"a {kinds[0]} copy with quotes and markup in its names", odd.from_labels(kinds[0]), True
    if "linear" in kinds:
        yield "a copy with one class", _Copies(labels=("yes",)).model(Fitted.constant()), False
    has_programs = "programs" in exporter.supports
    if has_programs:
        yield "a formula with tables and rounding", _Copies(labels=()).model(_formula()), False
        yield "a copy with several outputs", _Copies(labels=()).model(_several_outputs()), False
    if has_programs or "derived columns" in exporter.supports:
        for kind in kinds:
            yield f"a {kind} copy with a ratio", _Copies(derived=(_RATIO,)).from_labels(kind), False
    if has_programs or "original scores" in exporter.supports:
        scored = [kind for kind in kinds if kind != "rules"]
        for turn, (title, (outputs, link, cutoffs, classes)) in enumerate(_SCORES.items()):
            kind = scored[turn % len(scored)]
            copies = _Copies(labels=_LABELS[:classes])
            yield f"a {kind} copy of {title}", copies.from_scores(kind, outputs, link, cutoffs), False


def _premium() -> Expression:
    income, age, job = map(Cell, range(3))
    base = Step("base", call("max", income * 120 + 200, 150) + call("log", age))
    factors = ByBand(age, [25, 65], [1.5, 1, 1.25], closed=[False, True]) * ByLevel(job, [0, 1], [0.9, 1.1], 1)
    return Round(base * factors, 0.01)


def _formula() -> ProgrammedRegressor:
    return ProgrammedRegressor(Program([Output("score", "number", [_premium()])]), cutoffs=Cutoffs((), decides=False))


def _several_outputs() -> ProgrammedOutputs:
    faults = [call("<", Cell(1), 21), call("or", In(Cell(2), [2]), call("missing", Cell(0)))]
    outputs = [
        Output("decision", "label", [If(faults, [1, 2], 0)], _LABELS),
        Output("reasons", "set", faults, ("too young", "no job")),
        Output("price", "number", [If([call("or", *faults)], [None], _premium())]),
    ]
    return ProgrammedOutputs(Program(outputs))


@attrs.frozen(kw_only=True)
class _Copies:
    """Makes small random copies, which have every kind of block and read every common type of column."""

    names: tuple[str, ...] = ("income", "age", "job")
    levels: tuple[str, ...] = ("clerk", "cook", "NA")
    labels: tuple[str, ...] = _LABELS
    derived: tuple[Derived, ...] = ()
    rng: np.random.Generator = attrs.field(factory=lambda: np.random.default_rng(0))

    @property
    def space(self) -> Space:
        income, age, job = self.names
        return Space.from_dict(
            {
                income: {"type": "real", "min": -1, "max": 1, "missing": 0.1},
                age: {"type": "integer", "min": 18, "max": 90, "special": [999]},
                job: {"type": "categorical", "levels": list(self.levels), "missing": 0.1},
                "owner": {"type": "boolean"},
                "since": {"type": "date", "min": "2020-01-01", "max": "2024-12-31"},
            }
        )

    def model(self, fitted: Plain) -> Model:
        return Model(
            space=self.space, copy=fitted, labels=self.labels, fidelity=None, real_fidelity=None, provenance={}
        )

    def from_labels(self, kind: str) -> Model:
        encoder = self._encoder(kind)
        return self.model(Fitted(encoder, self._form(kind, encoder, len(self.labels))))

    def from_scores(self, kind: str, outputs: int, link: Link, cutoffs: Cutoffs) -> Model:
        encoder = self._encoder(kind)
        return self.model(FittedRegressor(encoder, self._form(kind, encoder, outputs), link=link, cutoffs=cutoffs))

    def _encoder(self, kind: str) -> Encoder:
        keep_missing = kind in ("trees", "rules")
        blocks: tuple[Block, ...] = (
            *(Scaled(5 + at, 0, 0.02, keep_missing=keep_missing) for at in range(len(self.derived))),
            Scaled(0, keep_missing=keep_missing),
            Scaled(1, 54, 20, blank=(999,)),
            Indicators(1, (999,)),
            Indicators(2, (0, 1, None)),
            Lookup(2, self.rng.normal(size=(4, 1)).astype(np.float32)),
            Indicators(3, (1,)),
            Scaled(4, 1.65e9, 4e7, keep_missing=keep_missing),
        )
        return Encoder(blocks, self.derived)

    def _form(self, kind: str, encoder: Encoder, outputs: int) -> Form:
        features = encoder.encode(self.space.draw(10, self.rng))
        if kind == "linear":
            return self._layer(encoder.width, outputs)
        if kind == "network":
            return Network((self._layer(encoder.width, 8), self._layer(8, outputs)))
        if kind == "kernel":
            return Kernel(features.astype(float), 0.2, self._layer(len(features), outputs))
        # A test of each feature, at a value that it takes.
        thresholds = np.nanquantile(features, 0.4, axis=0, method="lower")
        if kind == "trees":
            return Trees.joined([self._tree(first, thresholds, outputs) for first in range(encoder.width - 2)])
        above, missing = self.rng.random((2, encoder.width)) < 0.5
        starts = np.append(np.arange(0, encoder.width, 2), encoder.width)
        outcomes = np.arange(len(starts)) % outputs
        return Rules(np.arange(encoder.width), thresholds, above, missing, starts, outcomes, outputs)

    def _layer(self, inputs: int, outputs: int) -> Linear:
        weights = self.rng.normal(size=(inputs, outputs)) / 2
        return Linear(weights.astype(np.float32), self.rng.normal(0, 0.1, outputs).astype(np.float32))

    def _tree(self, first: int, thresholds: Array, outputs: int) -> Trees:
        """Three splits, on the features from `first` on."""
        feature = np.array([first, first + 1, first + 2, 0, 0, 0, 0])
        return Trees(
            feature=feature,
            threshold=thresholds[feature],
            left=np.array([1, 3, 5, -1, -1, -1, -1]),
            right=np.array([2, 4, 6, -1, -1, -1, -1]),
            missing_left=self.rng.random(7) < 0.5,
            values=self.rng.normal(0, 0.5, (7, outputs)).astype(np.float32),
            roots=np.zeros(1, dtype=int),
            outputs=np.zeros(1, dtype=int),
            bias=np.zeros(outputs),
            link="softmax",
        )
