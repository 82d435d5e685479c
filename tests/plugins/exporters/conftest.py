"""Copies built by hand, and the runtimes that run their exports."""

import functools
import os
import shutil
import subprocess
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path

import attrs
import numpy as np
import pandas as pd
import pytest

import copista
from copista.forms import (
    Cutoffs,
    Derived,
    Encoder,
    Fitted,
    FittedRegressor,
    Indicators,
    Kernel,
    Linear,
    Lookup,
    Network,
    Rules,
    Scaled,
    Trees,
)
from copista.plugin import Leveled
from copista_plugins.exporters.checking import rows as export_rows
from copista_plugins.exporters.pmml.exporter import Pmml, records
from copista_plugins.exporters.results import results_of, trial_result
from copista_plugins.exporters.sql import joins

EVERY_KIND = {
    "income": {"type": "real", "min": 0, "max": 1, "missing": 0.1, "special": [-1, -9.9]},
    "account": {"type": "integer", "min": 2**24, "max": 2**40, "missing": 0.1},
    "kids": {"type": "integer", "min": 0, "max": 5},
    "tiny": {"type": "real", "min": -1e-9, "max": 1e-9},
    "job": {"type": "categorical", "levels": ["NA", "None", "01", "cook", ""], "missing": 0.1},
    "grade": {"type": "categorical", "levels": [1, 2, 10, 0.1]},
    "mixed": {"type": "categorical", "levels": [1, "b", 2**60], "dtype": "plain"},
    "flag": {"type": "categorical", "levels": [True, False]},
    "owner": {"type": "boolean", "missing": 0.2},
    "opened": {"type": "date", "min": "1960-01-01", "max": "2030-01-01", "format": "%d/%m/%Y", "missing": 0.1},
    "seen": {"type": "date", "min": "2024-01-01T00:00:00", "max": "2024-12-01T00:00:00", "timezone": "Europe/Madrid"},
    "branch": {"type": "constant", "value": "x", "missing": 0.3},
    "blank": {"type": "constant"},
}

# Over the positions of those columns. Both "kids" and its difference from 2 are often zero.
DERIVED = (
    Derived("income per kid", ("/", ("column", 0), ("column", 2)), 0, 1),
    Derived("days", ("/", ("-", ("column", 10), ("column", 9)), ("number", 86400.0)), -2000, 20000),
    Derived("INCOME", ("/", ("*", ("column", 0), ("number", -3.3)), ("-", ("column", 2), ("number", 2.0))), -3, 3),
    Derived("prediction", ("/", ("number", 1.0), ("/", ("column", 0), ("column", 2))), 0, 20),
)


class Maker:
    """Random copies of each form, over every kind of block."""

    def __init__(self, seed=0, columns=EVERY_KIND, labels=("approve", "decline", "refer"), derived=(), scores=None):
        """With `derived=True`, those of DERIVED. `scores` is the number of the form's outputs, a link and cut-offs."""
        self.rng, self.space, self.labels = np.random.default_rng(seed), copista.Space.from_dict(columns), labels
        self.derived, self.scores = DERIVED if derived is True else derived, scores
        self.classes = scores[0] if scores else len(labels)

    def model(self, encoder, form):
        fitted = Fitted(encoder, form)
        if self.scores:
            _, link, thresholds = self.scores
            fitted = FittedRegressor(encoder, form, link=link, cutoffs=Cutoffs(thresholds, decides=bool(self.labels)))
        unjudged = {"fidelity": None, "real_fidelity": None, "provenance": {}}
        return copista.Model(space=self.space, copy=fitted, labels=self.labels, **unjudged)

    def encoder(self, for_trees):
        blocks = []
        for at, column in enumerate(Encoder((), self.derived).extended_space(self.space).columns):
            if isinstance(column, Leveled):
                codes = len(column.values)
                blocks.append(Indicators(at, (*map(float, range(codes)), None)))
                blocks.append(Lookup(at, self.rng.normal(size=(codes + 1, 2)).astype(np.float32)))
                blocks.append(Lookup(at, self.rng.integers(2, size=(codes + 1, 1)).astype(np.float32)))
            else:
                blocks.append(Scaled(at, column.centre, column.scale, column.line.special))
                blocks.append(Indicators(at, (*column.line.special, None)))
                blocks += [Scaled(at, keep_missing=True)] * for_trees
        return Encoder(tuple(blocks), self.derived)

    def layer(self, inputs, outputs):
        weights = self.rng.normal(size=(inputs, outputs)) / inputs**0.5
        return Linear(weights.astype(np.float32), self.rng.normal(0, 0.1, outputs).astype(np.float32))

    def centred(self, encoder, form, bias):
        """With each class's mean score at 0, so that all of them occur."""
        bias -= form.scores(encoder.encode(self.space.draw(200, self.rng))).mean(axis=0)
        return self.model(encoder, form)

    def linear(self):
        encoder = self.encoder(False)
        form = self.layer(encoder.width, self.classes)
        return self.centred(encoder, form, form.bias)

    def network(self, activation="relu", hidden=(9, 7)):
        encoder = self.encoder(False)
        layers = tuple(map(self.layer, (encoder.width, *hidden), (*hidden, self.classes)))
        return self.centred(encoder, Network(layers, activation), layers[-1].bias)

    def kernel(self, hidden=False):
        encoder = self.encoder(False)
        centres = encoder.encode(self.space.draw(20, self.rng)).astype(float)
        last = self.layer(6 if hidden else 20, self.classes)
        output = Network((self.layer(20, 6), last)) if hidden else last
        return self.centred(encoder, Kernel(centres, 0.03, output), last.bias)

    def grown(self, features, splits, values, output=0, link="softmax"):
        """A tree that splits the nodes `splits` in turn, each so that it parts the rows of `features` that reach it."""
        nodes, reaching = 2 * len(splits) + 1, {0: features}
        left, feature, threshold = np.full(nodes, -1), np.zeros(nodes, int), np.zeros(nodes, features.dtype)
        missing_left = self.rng.random(nodes) < 0.5
        for order, node in enumerate(splits):
            rows = reaching[node] if len(reaching[node]) > 1 else features
            few = np.nan_to_num(rows[self.rng.integers(len(rows), size=4)], nan=np.inf, posinf=np.inf)
            feature[node] = np.argmax(self.rng.random(features.shape[1]) + (few != few[0]).any(axis=0))
            cells, threshold[node] = rows[:, feature[node]], few[:, feature[node]].min()
            goes_left = np.where(np.isnan(cells), missing_left[node], cells <= threshold[node])
            left[node] = 2 * order + 1
            reaching |= {left[node]: rows[goes_left], left[node] + 1: rows[~goes_left]}
        return Trees(
            feature=feature,
            threshold=threshold,
            left=left,
            right=np.where(left < 0, -1, left + 1),
            missing_left=missing_left,
            values=values(nodes),
            roots=np.zeros(1, int),
            outputs=np.array([output]),
            bias=np.zeros(self.classes),
            link=link,
        )

    def trees(self, count, splits, values, link="softmax"):
        encoder = self.encoder(True)
        features = encoder.encode(self.space.draw(300, self.rng))
        outputs = self.classes - values(1).shape[1] + 1
        parts = [self.grown(features, splits, values, at % outputs, link) for at in range(count)]
        form = Trees.joined(parts)
        return self.model(encoder, form) if outputs == 1 else self.centred(encoder, form, form.bias)

    def shares(self, nodes):
        """Thirds and halves, so that many leaves tie."""
        votes = self.rng.integers(1, 3, size=(nodes, self.classes))
        return votes / votes.sum(axis=1, keepdims=True)

    def tree(self, splits=range(63)):
        return self.trees(1, splits, self.shares, "share")

    def forest(self):
        return self.trees(5, range(15), lambda nodes: (self.shares(nodes) / 5).astype(np.float32), "share")

    def boosted(self, count=12, depth=4):
        return self.trees(count, range(2**depth - 1), lambda nodes: self.rng.normal(size=(nodes, 1)).astype(np.float32))

    def scorecard(self):
        """A point is worth a power of two, as in a fitted card."""
        return self.trees(8, range(3), lambda nodes: self.rng.integers(-1, 2, size=(nodes, self.classes)) / 16)

    def card(self):
        """Each tree reads one column."""
        encoder = self.encoder(True)
        features = encoder.encode(self.space.draw(300, self.rng))
        columns = np.array([block.column for block in encoder.blocks for _ in range(block.width)])
        parts = []
        for column in np.repeat(np.unique(columns), 2):
            own = np.flatnonzero(columns == column)
            tree = self.grown(
                features[:, own], range(2), lambda nodes: self.rng.integers(-3, 4, (nodes, self.classes)) / 16
            )
            parts.append(attrs.evolve(tree, feature=own[tree.feature]))
        form = Trees.joined(parts)
        form.bias[:] = -np.round(16 * form.scores(features).mean(axis=0)) / 16
        return self.model(encoder, form)

    def rules(self, count=12):
        encoder = self.encoder(True)
        features = encoder.encode(self.space.draw(300, self.rng))
        starts = np.cumsum([0, *self.rng.integers(2, 5, count)])
        feature = self.rng.integers(encoder.width, size=starts[-1])
        threshold = np.nan_to_num(features[self.rng.integers(300, size=starts[-1]), feature])
        above, missing = self.rng.random((2, starts[-1])) < 0.4
        outcomes = self.rng.integers(self.classes, size=count + 1)
        return self.model(encoder, Rules(feature, threshold, above, missing, starts, outcomes, self.classes))


@pytest.fixture(scope="session")
def maker():
    return Maker


@pytest.fixture(scope="session")
def made():
    """`made("boosted", 20, labels=(0, 1))` is `Maker(labels=(0, 1)).boosted(20)`, made once for all the formats."""
    return functools.cache(lambda form, *arguments, **settings: getattr(Maker(**settings), form)(*arguments))


@pytest.fixture(scope="session")
def cached_edge_points():
    return functools.lru_cache(maxsize=100)(export_rows.edge_points)


@pytest.fixture(autouse=True)
def _edge_points_once(monkeypatch, cached_edge_points):
    """A copy's rows at thresholds are the same for every format, and take longer to find than to run."""
    monkeypatch.setattr(export_rows, "edge_points", cached_edge_points)


@pytest.fixture(scope="session")
def java():
    if not shutil.which("java"):
        pytest.skip("no Java")
    with pytest.MonkeyPatch.context() as patch:  # these options make a short run take less processor time
        patch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
        yield


@pytest.fixture(scope="session")
def jpmml(java):
    """Gives the output of a PMML file for some rows, in a second evaluator. The file must also fit PMML's schema."""
    evaluator, etree = pytest.importorskip("jpmml_evaluator"), pytest.importorskip("lxml.etree")
    (jar,) = Path(evaluator.__file__).parent.glob("dependencies/pmml-model-[0-9]*.jar")
    with zipfile.ZipFile(jar) as archive:
        schema = etree.XMLSchema(etree.fromstring(archive.read("pmml.xsd")))
    backend = evaluator.make_backend("py4j")

    def evaluate(path, rows):
        schema.assertValid(etree.parse(path))
        loaded = evaluator.make_evaluator(str(path), backend=backend).verify()
        frame = pd.DataFrame(rows, columns=[field.name for field in loaded.getInputFields()], dtype=object)
        output, errors = loaded.evaluateAll(frame.where(frame.notna(), None), False, None, parallelism=1)
        if errors is not None:
            assert errors.dropna().str.contains("ValueCheckException|InvalidResult").all(), errors.dropna().unique()[:3]
        return output

    yield evaluate
    backend.destroyGateway()


def run_in(jpmml, trial):
    names = [result.name for result in results_of(trial.model, trial.model.program)]
    return trial_result("JPMML", trial.model, jpmml(trial.path, records(trial))[names].to_numpy(object).tolist())


@pytest.fixture(scope="session")
def dmn_engine():
    if not (folder := os.environ.get("COPISTA_DMN_ENGINE")):
        pytest.skip("no DMN engine: source .ci/dmn")
    return Path(folder)


@pytest.fixture(scope="session")
def postgresql():
    """The connection string of a server that lasts for the session."""
    pytest.importorskip("psycopg")
    if not (initdb := shutil.which("initdb")):
        pytest.skip("PostgreSQL's initdb is not on the PATH: source .ci/databases")
    pg_ctl, user = Path(initdb).resolve().with_name("pg_ctl"), "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:  # the server refuses to run as root
            shutil.chown(folder, user)

        def run(*command):
            subprocess.run(command, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL)

        run(initdb, "-D", "data", "-U", "copista", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        run(
            pg_ctl, "-D", "data", "-l", "log", "-o", f"-k {folder} -p 5432 -c listen_addresses='' -c fsync=off", "start"
        )
        try:
            yield f"host={folder} port=5432 user=copista dbname=postgres"
        finally:
            run(pg_ctl, "-D", "data", "-m", "immediate", "stop")


@pytest.fixture(params=["sqlite", "duckdb", "postgresql"])
def database(request):
    if request.param == "postgresql":
        connection = pytest.importorskip("psycopg").connect(request.getfixturevalue("postgresql"))
    else:
        connection = pytest.importorskip("sqlite3" if request.param == "sqlite" else "duckdb").connect(":memory:")
    with closing(connection):
        yield request.param, connection


@pytest.fixture(params=["onnx", "py", "c", "sqlite", "duckdb", "postgresql", "pmml"])
def target(request, monkeypatch):
    if request.param == "duckdb by joins":  # which only large trees would get
        monkeypatch.setattr(joins, "_FEWEST_LEAVES", 0)
    if request.param == "pmml in JPMML":
        jpmml = request.getfixturevalue("jpmml")
        monkeypatch.setattr(Pmml, "run", lambda self, trial: run_in(jpmml, trial))
    name = request.param.split()[0]
    if name in ("onnx", "duckdb", "pmml"):
        pytest.importorskip({"onnx": "onnxruntime", "pmml": "pypmml"}.get(name, name))
    if name == "pmml":
        request.getfixturevalue("java")
    if name == "c" and not shutil.which("cc"):
        pytest.skip("no C compiler")
    return name


@pytest.fixture
def export(request, target, tmp_path):
    """Exports a copy to `target`, and insists that the file was run."""
    suffix, settings = (
        (target, {}) if target in ("onnx", "py", "c", "pmml", "xlsx", "dmn") else ("sql", {"dialect": target})
    )
    if target == "dmn":
        settings["engine"] = request.getfixturevalue("dmn_engine")
    if target == "postgresql":
        settings["connection"] = request.getfixturevalue("postgresql")

    def checked(model, **more):
        exported = model.export(tmp_path / f"copy.{suffix}", **settings, **more)
        assert exported.rows >= 1000
        return exported

    return checked
