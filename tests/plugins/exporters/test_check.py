"""The check catches wrong files, and what a format cannot hold is refused. Neither harms an earlier file."""

import sys

import attrs
import numpy as np
import pytest

import copista
from copista.forms import Encoder, Link, Scaled, Trees
from copista.plugin import Export, Exporter, resolve
from copista.programs import Programmed
from copista.testing import check_exporter
from copista_plugins.exporters.python import Python
from copista_plugins.exporters.sql import dialects

LINE = {"x": {"type": "real", "min": 0, "max": 1}}


@pytest.fixture
def refused(tmp_path):
    def attempt(model, name, said, **settings):
        (tmp_path / name).write_text("earlier")
        with pytest.raises(copista.CopistaError, match=said):
            model.export(tmp_path / name, **settings)
        assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "earlier"}

    return attempt


@pytest.fixture
def spoil(monkeypatch):
    """Makes the Python exporter write `wrong` in place of `right`."""

    def spoiled(right, wrong):
        write = Python.write

        def write_wrongly(self, export):
            write(self, export)
            assert right in export.path.read_text()
            export.path.write_text(export.path.read_text().replace(right, wrong))

        monkeypatch.setattr(Python, "write", write_wrongly)

    return spoiled


@pytest.mark.parametrize(
    ("form", "right", "wrong"),
    [
        ("tree", " <= ", " < "),
        ("boosted", "value <= threshold", "value < threshold"),
        ("boosted", 'array.array("f", features)', 'array.array("d", features)'),
        ("boosted", "value != value and missing_left[node]", "False"),
        ("scorecard", "max(values)", "min(values)"),
        ("linear", "(value - shift) / scale", "(value - shift) / scale * 1.02"),
        ("network", "_spelling(value), -1)", "_spelling(value), 2)"),
        ("linear", "else labels[int(value)]", "else 'no such label'"),
        ("tree", "math.nan if step_ruled_out", "0.0 if step_ruled_out"),
    ],
)
def test_a_subtly_wrong_file_is_not_kept(made, spoil, refused, form, right, wrong):
    spoil(right, wrong)
    refused(made(form), "copy.py", "was not written, because in Python .* disagreed with the copy")


@pytest.mark.parametrize(
    ("form", "right", "wrong"),
    [
        ("rules", " > ", " >= "),
        (
            "tree",
            "except (ArithmeticError, ValueError):\n        return math.nan",
            "except ArithmeticError:\n        return 0.0",
        ),
        ("boosted", "float(function(*values))", "float(function(*values)) * (1 + 1e-12)"),
    ],
)
def test_nor_is_one_with_a_wrong_rule_or_derived_column(made, spoil, refused, form, right, wrong):
    spoil(right, wrong)
    refused(made(form, derived=True), "copy.py", "disagreed with the copy")


@pytest.mark.parametrize(
    ("step", "right", "wrong", "said"),
    [
        (None, "truediv, 1.0,", "truediv, 1.001,", "disagreed with the copy"),
        (0.01, "+ 0.5)", "+ 0.45)", "disagreed with the copy"),
        (0.01, "bisect_right(", "bisect_left(", "It gave 0.5, 'A', not 0.5, 'B'"),
        (None, "def predict_scores(", "def scores(", r"did not give 1 score\(s\) for each"),
    ],
)
def test_nor_is_one_with_wrong_scores(maker, spoil, refused, step, right, wrong, said):
    spoil(right, wrong)
    make = maker(columns=LINE, labels=("A", "B"), scores=(1, Link("logistic", step=step), (0.5,)))
    refused(make.linear(), "copy.py", said)


@pytest.mark.parametrize(
    ("dialect", "kind", "careless"),
    [
        ("sqlite", "text", "CAST({cell} AS TEXT)"),
        ("duckdb", "text", "CAST({cell} AS TEXT)"),
        ("postgresql", "text", "CAST({cell} AS TEXT)"),
        ("sqlite", "zoned date", "CAST(strftime('%s', substr({cell}, 1, 19)) AS REAL)"),
        ("duckdb", "zoned date", "EXTRACT(EPOCH FROM {cell})"),
        ("postgresql", "date", "EXTRACT(EPOCH FROM {cell})"),
    ],
)
def test_nor_is_a_query_that_fails_on_one_column_type(request, made, monkeypatch, refused, dialect, kind, careless):
    monkeypatch.setitem(dialects.DIALECTS[dialect].readers, kind, careless)
    server = {"connection": request.getfixturevalue(dialect)} if dialect == "postgresql" else {}
    refused(made("boosted"), "copy.sql", "depend on the types of the table's columns", dialect=dialect, **server)


class LabelsOnly(Exporter):
    """Knows nothing of rule lists, scores or derived columns."""

    forms = ("linear", "trees")

    def write(self, export):
        assert export.model.fitted.form.kind in self.forms
        Python().write(export)

    def run(self, trial):
        return Python().run(trial)


def test_an_exporter_is_given_only_what_it_declares(made, tmp_path, monkeypatch):
    monkeypatch.setattr(copista.plugin, "LabelsOnly", LabelsOnly, raising=False)
    path, name = tmp_path / "copy.txt", "copista.plugin:LabelsOnly"
    assert made("rules").export(path, name=name).agreement == 1
    with pytest.raises(copista.InputError, match="cannot hold a program"):
        attrs.evolve(made("rules"), copy=Programmed(made("rules").program, 3)).export(path, name=name)
    with pytest.raises(copista.InputError, match="cannot compute derived columns"):
        made("rules", derived=True).export(path, name=name)
    with pytest.raises(copista.InputError, match="cannot hold a copy made from scores"):
        made("linear", labels=(), scores=(1, Link(), ())).export(path, name=name)


@pytest.mark.parametrize("exporter", ["sql", LabelsOnly])
def test_the_test_kit_passes_a_sound_exporter(exporter):
    assert check_exporter(exporter) is None


@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [
        ("value <= threshold", "value < threshold", "tried on a trees copy, .* disagreed with the copy"),
        (
            "ValueError):\n        return math.nan",
            "ValueError):\n        return 1.0",
            "tried on a linear copy with a ratio",
        ),
        ("+ 0.5)", ")", "tried on a formula with tables and rounding"),
    ],
)
def test_the_test_kit_names_the_copy_on_which_an_exporter_fails(right, wrong, said):
    class Careless(Python):
        forms = ("linear", "trees")

        def write(self, export):
            super().write(export)
            export.path.write_text(export.path.read_text().replace(right, wrong))

    with pytest.raises(AssertionError, match=said):
        check_exporter(Careless)


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"run": Exporter.run}, "could not be run"),
        ({"supports": ("scores",)}, "It may list: programs, original scores"),
    ],
)
def test_the_test_kit_wants_a_runtime_and_known_words(changes, said):
    with pytest.raises(AssertionError, match=said):
        check_exporter(type("Changed", (LabelsOnly,), changes))


def test_a_file_that_fails_is_not_kept(maker, spoil, refused):
    spoil("import math", "import numpy")
    refused(maker().linear(), "copy.py", r"(?s)its check failed.*No module named 'numpy'")


def test_raw_thresholds_are_the_last_values_that_go_left(maker, tmp_path):
    make = maker(columns=LINE)
    for shift, scale in [(0, 1), (1.7e9, 1), (-0.3, 1e-9), (5, 3e20)]:
        encoder = Encoder((Scaled(0, shift, scale),))
        features = np.append(make.rng.normal(size=30) * 10.0 ** make.rng.integers(-12, 12, 30), 0).astype(np.float32)
        tree = make.grown(features[:, None], range(200), make.shares)
        raw = Export(make.model(encoder, Trees.joined([tree])), tmp_path).raw_thresholds()
        assert np.isnan(raw[200:]).all()
        assert (encoder.encode(raw[:200, None])[:, 0] <= tree.threshold[:200]).all()
        assert (encoder.encode(np.nextafter(raw[:200, None], np.inf))[:, 0] > tree.threshold[:200]).all()


@pytest.mark.parametrize(
    ("form", "name", "settings", "said"),
    [
        ("network", "copy.sql", {}, 'cannot hold a network copy, only: linear, trees, rules.*target="sql"'),
        ("kernel", "copy.c", {}, "cannot hold a kernel copy"),
        ("tree", "copy.java", {}, r'(?s)no exporter writes "copy.java".*\.onnx'),
        ("tree", "copy.sql", {"dialect": "mysql"}, "dialect: must be one of"),
        ("tree", "copy.sql", {"tabel": "rows"}, 'Did you mean "table"'),
        ("tree", "copy.sql", {"connection": "dbname=a"}, "only for the dialect"),
        ("tree", "copy.sql", {"dialect": "postgresql", "connection": "password=a"}, "must hold no password"),
        ("tree", "copy.c", {"prefix": "a; b"}, "prefix: must be a letter"),
        ("tree", "copy.py", {"check": "no"}, "check: must be true or false"),
    ],
)
def test_refusals(made, refused, form, name, settings, said):
    refused(made(form), name, said, **settings)


@pytest.mark.parametrize(
    ("name", "made", "said"),
    [
        ("copy.sql", {"columns": LINE | {"X": LINE["x"]}}, 'cannot tell the names "x" and "X" apart'),
        ("copy.sql", {"labels": ("a\0", "b")}, "has a NUL"),
        ("copy.c", {"labels": ("a\0", "b")}, "has a NUL"),
        ("copy.c", {"labels": (1, "1")}, "both as text and not"),
        ("copy.sql", {"columns": {f"x{at}": LINE["x"] for at in range(1601)}}, "too many for SQL"),
    ],
)
def test_names_and_sizes_that_a_format_cannot_hold(maker, refused, name, made, said):
    refused(maker(**made).linear(), name, said)


def test_a_folder_that_is_absent(maker, tmp_path):
    with pytest.raises(copista.InputError, match=r"cannot write .*No such file"):
        maker().tree().export(tmp_path / "absent" / "copy.py")


@pytest.mark.parametrize(
    ("name", "settings", "remedy"),
    [
        ("copy.c", {}, "no C compiler"),
        ("copy.sql", {"dialect": "duckdb"}, r'pip install "copista\[sql\]"'),
        ("copy.sql", {"dialect": "postgresql"}, 'Set "connection"'),
    ],
)
def test_without_its_runtime_a_file_is_written_and_called_unchecked(
    maker, tmp_path, monkeypatch, name, settings, remedy
):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setitem(sys.modules, "duckdb", None)
    with pytest.warns(copista.CopistaWarning, match=f"is unchecked.*{remedy}"):
        exported = maker().tree().export(tmp_path / name, **settings)
    assert (exported.runtime, exported.rows, exported.agreement) == (None, 0, None)
    assert exported.path.stat().st_size


def test_the_check_leaves_a_postgresql_table_of_the_same_name_alone(maker, postgresql, tmp_path):
    import psycopg

    with psycopg.connect(postgresql, autocommit=True) as database:
        database.execute("CREATE TABLE kept AS SELECT 1 AS x")
        exported = maker().tree().export(tmp_path / "a.sql", dialect="postgresql", table="kept", connection=postgresql)
        assert exported.agreement == 1
        assert database.execute("SELECT * FROM kept").fetchall() == [(1,)]


def test_a_name_overrides_the_suffix(maker, tmp_path):
    assert maker().tree().export(tmp_path / "query.txt", name="sql").runtime.startswith("SQLite")


@pytest.mark.parametrize(("name", "suffix"), [("python", ".py"), ("c", ".c"), ("sql", ".sql"), ("pmml", ".pmml")])
def test_a_target_is_a_name_or_a_suffix(name, suffix):
    assert resolve("exporter", name) == resolve("exporter", suffix)
    with pytest.raises(copista.InputError, match=f'"{name}" cannot hold a copy from'):
        copista.copy(len, copista.Space.from_dict(LINE), budget=100, hypothesis="rbf-svm", target=suffix)
