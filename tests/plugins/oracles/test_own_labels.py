"""A copy of an original's scores gives that original's own labels, or is refused."""

import pickle
import sys
from types import SimpleNamespace

import catboost
import numpy as np
import pandas as pd
import pytest
import xgboost
from skl2onnx import to_onnx
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

import copista
from copista.features import ask_labels
from copista.plugin import resolve

pytestmark = pytest.mark.filterwarnings("error::copista.CopistaWarning")

RNG = np.random.default_rng(0)
ROWS = pd.DataFrame(RNG.uniform(-1, 1, (500, 2)), columns=["x", "y"])
BAD = np.where(ROWS.x + ROWS.y + RNG.normal(0, 0.5, 500) > 0.5, "bad", "good")
GRADES = np.digitize(ROWS.x + 0.5 * ROWS.y, [-0.4, 0.4]) + 1
LOGISTIC, GRADED = LogisticRegression().fit(ROWS, BAD), LogisticRegression().fit(ROWS, GRADES)
AMOUNTS, FLAGS = np.column_stack([3 * ROWS.x, 2 - ROWS.y]), (ROWS > 0).to_numpy(int)


@pytest.fixture
def copy_scores(square):
    settings = {"budget": 400, "seed": 0, "threads": 1, "loop": "alternating", "hypothesis": "logistic"}
    return lambda oracle, **more: copista.copy(oracle, square, learn_from="scores", **settings | more)


def risk(rows):
    return LOGISTIC.predict_proba(rows)[:, 0]


class Vendor:
    """Names no classes, and counts every row that either method gets."""

    def __init__(self, label=lambda rows: np.where(risk(rows) >= 0.15, "decline", "approve")):
        self.label, self.rows = label, 0

    def predict_proba(self, rows):
        self.rows += len(rows)
        return np.column_stack([1 - risk(rows), risk(rows)])

    def predict(self, rows):
        self.rows += len(rows)
        return self.label(rows)


def disagreement(result, labels):
    return np.mean(result.model.predict(ROWS) != labels)


def test_a_plain_cut_off_is_found_and_every_query_is_counted(copy_scores):
    result = copy_scores(vendor := Vendor())
    assert vendor.rows == result.queries <= 400
    assert result.model.labels == ("approve", "decline")
    assert disagreement(result, vendor.predict(ROWS)) == 0


def test_bands_are_found(copy_scores):
    vendor = Vendor(lambda rows: np.array(["A", "B", "C"])[np.digitize(risk(rows), [0.1, 0.6])])
    assert disagreement(copy_scores(vendor, budget=1_000), vendor.predict(ROWS)) == 0


@pytest.mark.parametrize("pos_label", ["bad", "good"])
@pytest.mark.parametrize("threshold", [0.2371, 0.48, 0.85])
def test_a_tuned_threshold_holds_for_either_class(copy_scores, pos_label, threshold):
    model = FixedThresholdClassifier(LOGISTIC, threshold=threshold, pos_label=pos_label).fit(ROWS, BAD)
    assert disagreement(copy_scores(model), model.predict(ROWS)) <= 0.004


def test_a_model_in_a_file_or_another_python_is_checked_too(copy_scores, tmp_path):
    model = FixedThresholdClassifier(LOGISTIC, threshold=0.2).fit(ROWS, BAD)
    (path := tmp_path / "model.pkl").write_bytes(pickle.dumps(model))
    for oracle in (path, {"name": "interpreter", "python": sys.executable, "path": path}):
        assert disagreement(copy_scores(oracle), model.predict(ROWS)) == 0


def test_a_rule_that_the_user_sets_is_kept(copy_scores):
    result = copy_scores({"name": "python", "model": Vendor(None), "argmax": True})
    assert disagreement(result, risk(ROWS) > 0.5) == 0


def test_the_folder_keeps_the_rule(copy_scores, tmp_path):
    first = copy_scores(vendor := Vendor(), folder=tmp_path)
    table = copista.read_answers(tmp_path)
    assert np.array_equal(table["label"], vendor.predict(table[["x", "y"]]))
    for oracle, budget, hypothesis in [(vendor, 400, "logistic"), (None, 400, "logistic"), (vendor, 600, "logistic")]:
        again = copy_scores(oracle, folder=tmp_path, budget=budget, hypothesis=hypothesis)
        assert first.queries <= again.queries <= budget
        assert disagreement(again, vendor.predict(ROWS)) == 0


def test_a_space_that_is_listed_whole_is_checked():
    grid = {name: {"type": "integer", "min": -3, "max": 3} for name in "xy"}
    result = copista.copy(vendor := Vendor(), grid, budget=200, seed=0, learn_from="scores", hypothesis="logistic")
    rows = pd.DataFrame([(x, y) for x in range(-3, 4) for y in range(-3, 4)], columns=["x", "y"])
    assert result.fidelity.exact
    assert np.array_equal(result.model.predict(rows), vendor.predict(rows))


def test_scores_in_another_order_than_the_classes(copy_scores):
    turned = SimpleNamespace(
        classes_=GRADED.classes_, predict=GRADED.predict, predict_proba=lambda rows: GRADED.predict_proba(rows)[:, ::-1]
    )
    assert disagreement(result := copy_scores(turned), GRADED.predict(ROWS)) == 0
    assert result.model.labels == (3, 2, 1)


@pytest.mark.parametrize(
    "original",
    [
        Vendor(lambda rows: np.where((risk(rows) >= 0.5) | (rows.y < -0.5), "decline", "approve")),
        SVC(kernel="linear", decision_function_shape="ovo").fit(ROWS, GRADES),
        SimpleNamespace(
            predict_proba=GRADED.predict_proba, predict=lambda rows: (GRADED.predict_proba(rows) * [1, 5, 1]).argmax(1)
        ),
    ],
)
def test_labels_that_do_not_follow_from_the_scores_are_refused_early(copy_scores, original):
    with pytest.raises(copista.OracleError, match=r"its predict.*argmax = true"):
        copy_scores(original, budget=1_000, max_calls=8)


@pytest.mark.parametrize("zipmap", [True, False])
def test_an_onnx_file_gives_its_classes(copy_scores, tmp_path, zipmap):
    graph = to_onnx(GRADED, initial_types=None, X=ROWS.to_numpy(np.float32), options={"zipmap": zipmap})
    (path := tmp_path / "model.onnx").write_bytes(graph.SerializeToString())
    for oracle in (path, {"name": "onnx", "path": path, "argmax": True}):
        assert disagreement(copy_scores(oracle), GRADED.predict(ROWS)) == 0


def test_a_zipmap_keeps_the_order_of_the_files_classes(tmp_path):
    model = catboost.CatBoostClassifier(5, class_names=["good", "bad"], verbose=0, allow_writing_files=False)
    model.fit(ROWS, BAD).save_model(str(path := tmp_path / "model.onnx"), format="onnx")
    with resolve("oracle", {"name": "onnx", "path": path, "threshold": 0.3}).opened() as oracle:
        assert np.array_equal(ask_labels(oracle, ROWS), np.where(model.predict_proba(ROWS)[:, 1] >= 0.3, "bad", "good"))


def v2(columns):
    def reply(request):
        rows = pd.DataFrame({one["name"]: one["data"] for one in request.body["inputs"]})
        wanted = [one["name"] for one in request.body.get("outputs", [])]
        given = {name: make(rows).tolist() for name, make in columns.items() if not wanted or name in wanted}
        return {"outputs": [{"name": name, "data": data} for name, data in given.items()]}

    return reply


def records(rows):
    vendor = Vendor()
    pairs = zip(vendor.predict(rows).tolist(), vendor.predict_proba(rows).tolist(), strict=True)
    return [{"id": "a1", "label": label, "probabilities": scores} for label, scores in pairs]


def served(request):
    if "dataframe_split" in request.body:
        return {"predictions": records(pd.DataFrame(**request.body["dataframe_split"]))}
    return records(pd.DataFrame(request.body))


@pytest.mark.parametrize(
    ("settings", "respond"),
    [
        ({"name": "kserve"}, v2({"label": Vendor().predict, "probabilities": Vendor().predict_proba})),
        ({"name": "kserve", "output": "p"}, v2({"predict": Vendor().predict, "p": Vendor().predict_proba})),
        ({"name": "mlflow"}, served),
        ({"name": "mlflow", "output": "probabilities"}, served),
        ({"name": "http"}, served),
        ({"name": "http", "reply": "*.probabilities"}, served),
    ],
)
def test_a_servers_label_beside_its_scores_is_the_truth(copy_scores, endpoint, settings, respond):
    assert disagreement(copy_scores({**settings, "url": endpoint(respond).url}), Vendor().predict(ROWS)) == 0


@pytest.mark.parametrize("order", [("good", "bad"), ("bad", "good")])
def test_a_v2_reply_may_have_an_output_for_each_class(copy_scores, endpoint, order):
    columns = {"good": lambda rows: 1 - risk(rows), "bad": risk}
    oracle = {"name": "kserve", "url": endpoint(v2({name: columns[name] for name in order})).url}
    assert disagreement(copy_scores(oracle), LOGISTIC.predict(ROWS)) == 0
    with resolve("oracle", {**oracle, "threshold": 0.3, "labels": ["good", "bad"]}).opened() as opened:
        assert np.array_equal(ask_labels(opened, ROWS), np.where(risk(ROWS) >= 0.3, "bad", "good"))


@pytest.mark.parametrize(("prefix", "last"), [("", 11), ("class_", "class_11")])
def test_numbered_keys_are_in_the_order_of_their_numbers(endpoint, prefix, last):
    scores = {f"{prefix}{number}": number / 66 for number in sorted(range(12), key=str)}
    with resolve("oracle", {"name": "http", "url": endpoint(lambda _: [scores]).url}).scoring().opened() as oracle:
        answer = oracle.predict(ROWS[:1])
    assert answer.columns[-1] == last
    assert answer.iloc[0].is_monotonic_increasing


@pytest.mark.parametrize(
    ("make", "kind"),
    [
        (lambda: LinearRegression().fit(ROWS, AMOUNTS), "number"),
        (lambda: xgboost.XGBRegressor(n_estimators=2).fit(ROWS, AMOUNTS).get_booster(), "number"),
        (lambda: lambda rows: np.column_stack([rows.x + 1, 50 - rows.y]), "number"),
        (lambda: RandomForestClassifier(3).fit(ROWS, FLAGS), "label"),
        (lambda: OneVsRestClassifier(SVC()).fit(ROWS, FLAGS), "label"),
        (lambda: xgboost.XGBClassifier(n_estimators=2).fit(ROWS, FLAGS), "label"),
        (lambda: lambda rows: (rows > 0).to_numpy(), "label"),
    ],
)
def test_several_targets_are_not_class_scores(copy_scores, make, kind):
    with pytest.raises(copista.OracleError, match=f'outputs={{"output_1": "{kind}", "output_2": "{kind}"}}'):
        copy_scores(make())


@pytest.mark.parametrize("arrives", [np.float32(0.7), float(np.float32(0.7)), 0.699999988])
def test_a_float32_score_equal_to_a_threshold_is_at_it(arrives):
    oracle = {"name": "python", "model": lambda rows: np.array([arrives, 0.6999999, 0.69999999]), "threshold": 0.7}
    with resolve("oracle", oracle).opened() as opened:
        assert list(ask_labels(opened, ROWS[:3])) == [1, 0, 0]


def test_too_many_classes_are_refused_before_they_are_all_met(square):
    sent = []

    def original(rows):
        sent.append(len(rows))
        return (rows.x * 2_500).astype(int).astype(str) + "th"

    with pytest.raises(copista.OracleError, match="over 1,000"):
        copista.copy(original, square, budget=5_000, seed=0, threads=1)
    assert sum(sent) < 1_000
