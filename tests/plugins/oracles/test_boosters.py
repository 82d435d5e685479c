"""xgboost, LightGBM and CatBoost must give the answers that they give on the table that they were trained on."""

import json
import pickle
import sys
from types import SimpleNamespace

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import VotingClassifier
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import copista
from copista.features import ask_labels
from copista.plugin import resolve

pytestmark = pytest.mark.filterwarnings("error::copista.CopistaWarning")

RNG = np.random.default_rng(0)
ROWS = pd.DataFrame(
    {
        "annual income": RNG.uniform(0, 100, 300),
        "city": pd.Categorical(RNG.choice(["Zürich", "Bern", "Genève"], 300), ["Zürich", "Bern", "Genève"]),
        "term": RNG.choice([12, 36], 300),
        "branch": pd.Categorical(RNG.choice([30, 10, 20], 300), [30, 10, 20]),
        "grade": pd.Categorical(RNG.choice(["low", "high"], 300), ["low", "high"], ordered=True),
    }
)
POINTS = ROWS["annual income"] / 50 + (ROWS.city == "Genève") + (ROWS.term > 20) + (ROWS.branch == 10)
POINTS += ROWS.grade == "high"
TWO, THREE = (POINTS > 2.7).astype(int), np.digitize(POINTS, [2.2, 3.2])
NUMBERS = ROWS[["annual income", "term"]]
CATBOOST = {"iterations": 8, "depth": 4, "verbose": 0, "thread_count": 1, "allow_writing_files": False}
LIBRARIES = ("xgboost", "lightgbm", "catboost")


def wrapper(library, categories=("city", "branch", "grade")):
    if library == "xgboost":
        return xgboost.XGBClassifier(n_estimators=8, enable_categorical=True, n_jobs=1)
    if library == "lightgbm":
        return lightgbm.LGBMClassifier(n_estimators=8, learning_rate=0.5, min_data_per_group=5, verbose=-1, n_jobs=1)
    return catboost.CatBoostClassifier(cat_features=categories or None, **CATBOOST)


@pytest.fixture(scope="module", params=[(name, classes) for name in LIBRARIES for classes in (2, 3)], ids=str)
def trained(request, tmp_path_factory):
    """One model in every form that users have it in."""
    (library, classes), folder = request.param, tmp_path_factory.mktemp("booster")
    model = wrapper(library).fit(ROWS, TWO if classes == 2 else THREE)
    if library == "xgboost":
        native, files = model.get_booster(), [folder / "model.json", folder / "wrapper.ubj"]
        native.save_model(files[0])
        model.save_model(files[1])
        files.append(folder / "no suffix")
        files[2].write_bytes(native.save_raw())
    elif library == "lightgbm":
        native, files = model.booster_, [folder / "model.txt", folder / "windows.model"]
        native.save_model(files[0])
        files[1].write_bytes(files[0].read_bytes().replace(b"\n", b"\r\n"))
    else:
        files = [folder / "model.cbm", folder / "model.json"]
        model.save_model(str(files[0]))
        model.save_model(str(files[1]), "json", pool=catboost.Pool(ROWS, cat_features=["city", "branch", "grade"]))
        native = catboost.CatBoost().load_model(str(files[0]))
    (folder / "native.pkl").write_bytes(pickle.dumps(native))
    forms = [model, model.predict, native, folder / "native.pkl", *files]
    return SimpleNamespace(model=model, native=native, files=files, forms=forms, labels=model.predict(ROWS).ravel())


def labels(oracle, rows, batch_size=None):
    with resolve("oracle", oracle).opened() as opened:
        return ask_labels(opened, rows, batch_size).tolist()


def scores(oracle, rows):
    with resolve("oracle", oracle).scoring().opened() as opened:
        return np.asarray(opened.predict(rows))


def retyped(rows):
    """The same rows as a space from a CSV file, or one written by hand, may give them."""
    types = {"annual income": "Float64", "city": object, "term": "category", "branch": float, "grade": "string"}
    return rows.astype(types)[rows.columns[::-1]]


def resorted(rows):
    names = ["city", "branch", "grade"]
    return rows.assign(**{name: rows[name].astype(object).astype("category") for name in names}, unused=1)


@pytest.mark.parametrize("change", [retyped, resorted])
def test_every_form_gives_the_models_labels(trained, change):
    assert len(set(trained.labels)) > 1
    for form in trained.forms:
        assert labels(form, change(ROWS)) == trained.labels.tolist(), form


def test_a_row_alone_gets_the_same_label(trained):
    assert labels(trained.native, retyped(ROWS[:6]), 1) == trained.labels[:6].tolist()


def test_a_file_gives_the_models_probabilities(trained):
    for file in trained.files:
        assert np.allclose(scores(file, retyped(ROWS)), trained.model.predict_proba(ROWS), atol=1e-6)


def test_names_that_do_not_match_are_refused_and_not_skipped(trained, quick):
    space = copista.Space.from_table(ROWS.rename(columns={"term": "months"}))
    for form in (trained.model, trained.files[0]):
        with pytest.raises(copista.OracleError, match=r'trained on the columns "term".*"months"'):
            quick(form, space, skip_rejected=True, max_calls=1)


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize(
    "around",
    [
        make_pipeline,
        lambda model: make_pipeline(Unnamed(), model),
        lambda model: GridSearchCV(model, {}, cv=2),
        lambda model: CalibratedClassifierCV(model, cv=2),
        lambda model: VotingClassifier([("a", model), ("b", clone(model))], voting="soft"),
    ],
)
@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_a_booster_inside_another_model_gets_its_columns(library, around):
    model = around(wrapper(library, ())).fit(NUMBERS, TWO)
    before = pickle.dumps(model)
    assert labels(model, NUMBERS[["term", "annual income"]].astype({"term": "category"})) == list(
        model.predict(NUMBERS)
    )
    assert len(pickle.dumps(model)) == len(before)


class Unnamed(FunctionTransformer):
    """A transformer as users write them: it records no names."""

    def fit(self, rows, labels=None):
        return self

    def transform(self, rows):
        return rows.assign(doubled=2 * rows["annual income"])


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_model_trained_on_an_array_is_asked_by_position(library):
    model = wrapper(library, ()).fit(NUMBERS.to_numpy(), TWO)
    assert labels(model, NUMBERS) == list(model.predict(NUMBERS.to_numpy()))
    with pytest.raises(copista.OracleError, match="an array of 2 columns, and the space has 5"):
        labels(model, ROWS)
    with pytest.raises(copista.OracleError, match='reads the column "city" as numbers'):
        labels(model, ROWS[["term", "city"]])


@pytest.mark.parametrize("library", LIBRARIES)
def test_whole_numbers_as_column_labels(library):
    rows = NUMBERS.set_axis([7, 3], axis=1)
    model = wrapper(library, ()).fit(rows, TWO)
    assert labels(model, rows[[3, 7]]) == list(model.predict(rows))


def test_a_subclass_with_its_own_predict_gets_its_columns_in_order():
    class Strict(catboost.CatBoostClassifier):
        def predict(self, rows):
            return self.predict_proba(np.asarray(rows))[:, 1] > 0.6

    model = Strict(**CATBOOST).fit(NUMBERS, TWO)
    assert labels(model, NUMBERS[["term", "annual income"]]) == list(model.predict(NUMBERS))


@pytest.mark.parametrize("objective", ["binary:logitraw", "binary:hinge", "multi:softmax"])
def test_xgboosts_other_objectives(objective):
    classes = {"num_class": 3} if objective.startswith("multi") else {}
    booster = xgboost.train({"objective": objective, **classes}, xgboost.DMatrix(NUMBERS, THREE if classes else TWO), 5)
    own = booster.predict(xgboost.DMatrix(NUMBERS))
    assert labels(booster, NUMBERS) == list(own > 0 if objective.endswith("raw") else own)
    assert list(scores(booster, NUMBERS).argmax(axis=1)) == labels(booster, NUMBERS)


def test_a_regressors_file_gives_its_numbers(tmp_path):
    models = {
        "x.json": xgboost.XGBRegressor(n_estimators=3, objective="count:poisson").fit(NUMBERS, POINTS),
        "l.txt": lightgbm.train({"objective": "poisson", "verbose": -1}, lightgbm.Dataset(NUMBERS, POINTS), 3),
        "c.cbm": catboost.CatBoostRegressor(loss_function="Poisson", **CATBOOST).fit(NUMBERS, POINTS),
    }
    for name, model in models.items():
        model.save_model(str(tmp_path / name))
        assert np.allclose(scores(tmp_path / name, NUMBERS), model.predict(NUMBERS))
        with pytest.raises(copista.OracleError, match="scores"):
            labels(tmp_path / name, NUMBERS)


def test_a_wrappers_file_stops_at_its_best_round(tmp_path):
    model = xgboost.XGBClassifier(n_estimators=20, early_stopping_rounds=10)
    model.fit(NUMBERS, TWO, eval_set=[(NUMBERS, 1 - TWO)], verbose=False).save_model(tmp_path / "model.json")
    assert model.best_iteration == 0
    assert np.allclose(scores(tmp_path / "model.json", NUMBERS), model.predict_proba(NUMBERS))


@settings(derandomize=True, max_examples=15, deadline=None)
@given(st.lists(st.text("abé東", min_size=1, max_size=3), min_size=2, max_size=5, unique=True), st.randoms())
def test_xgboost_levels_in_any_order_are_read_rightly_or_warned_of(levels, random):
    rows = pd.DataFrame({"kind": pd.Categorical(levels * 5, levels)})
    model = xgboost.XGBRegressor(n_estimators=3, enable_categorical=True, n_jobs=1).fit(rows, rows.kind.cat.codes)
    shuffled = rows.assign(kind=rows.kind.cat.reorder_categories(random.sample(levels, len(levels))))
    try:
        expected = model.predict(rows)
    except xgboost.core.XGBoostError:  # it can fail on its own training rows
        return
    try:
        assert np.array_equal(scores(model, shuffled), expected)
    except copista.CopistaWarning:
        assert not "".join(levels).isascii()


def test_an_xgboost_model_that_stores_no_levels_is_warned_of(tmp_path):
    rows = ROWS[["annual income", "grade"]]
    model = wrapper("xgboost").fit(rows, TWO)
    stored = json.loads(model.get_booster().save_raw("json"))
    del stored["learner"]["gradient_booster"]["model"]["cats"]  # as xgboost 3.0 writes it
    (path := tmp_path / "old.json").write_text(json.dumps(stored))
    with pytest.warns(copista.CopistaWarning, match='"grade" by its codes') as caught:
        assert labels(path, rows, 100) == list(model.predict(rows))
    assert len(caught) == 1
    with pytest.raises(copista.OracleError, match='dtype = "category"'):
        labels(path, rows.astype({"grade": object}))


def test_a_level_that_the_model_does_not_know():
    rows = ROWS.assign(grade="medium")
    with pytest.raises(copista.plugin.RejectedError, match='not trained on "medium" in the column "grade"'):
        labels(wrapper("xgboost").fit(ROWS, TWO), rows)
    with pytest.warns(copista.CopistaWarning, match='"grade" that the LightGBM model was not trained on'):
        labels(wrapper("lightgbm").fit(ROWS, TWO), rows)
    with pytest.raises(copista.plugin.RejectedError, match='no missing value in the category "grade"'):
        labels(wrapper("catboost").fit(ROWS, TWO), ROWS.assign(grade=None))


def test_lightgbm_tells_integer_codes_from_a_pandas_category():
    rows = ROWS[["city", "branch"]].assign(city=ROWS.city.cat.codes)
    model = wrapper("lightgbm").fit(rows, TWO, categorical_feature=["city", "branch"])
    for dtype in (int, "category"):
        assert np.array_equal(scores(model, rows.astype(dtype)), model.predict_proba(rows))


def test_a_booster_inside_a_model_with_a_threshold_of_its_own():
    model = FixedThresholdClassifier(wrapper("lightgbm"), threshold=0.2).fit(ROWS, TWO)
    assert labels(model, retyped(ROWS)) == list(model.predict(ROWS))


def test_lightgbm_levels_go_to_the_column_that_they_fit():
    rows = ROWS[["branch"]].assign(children=ROWS.city.cat.codes, floor=(ROWS.term // 12).astype("category"))
    rows["children"] = rows.children + 2 * (ROWS.grade == "high")
    model = wrapper("lightgbm").fit(rows, TWO, categorical_feature=["branch", "children", "floor"])
    assert np.array_equal(scores(model, rows.astype(int).astype("category")), model.predict_proba(rows))


def test_a_lightgbm_model_from_a_saved_dataset_reads_categories_by_their_codes(tmp_path):
    settings = {"objective": "binary", "verbose": -1, "min_data_per_group": 5}
    lightgbm.Dataset(ROWS, TWO, params=settings).save_binary(tmp_path / "rows.bin")
    booster = lightgbm.train(settings, lightgbm.Dataset(tmp_path / "rows.bin"), 8)
    with pytest.warns(copista.CopistaWarning, match="by its codes"):
        assert np.array_equal(scores(booster, ROWS)[:, 1], booster.predict(ROWS))


def test_a_rankers_file_stops_at_its_best_round(tmp_path):
    model, groups = xgboost.XGBRanker(n_estimators=9, early_stopping_rounds=5), np.arange(300) // 30
    model.fit(NUMBERS, THREE, qid=groups, eval_set=[(NUMBERS, 2 - THREE)], eval_qid=[groups], verbose=False)
    model.save_model(tmp_path / "model.json")
    assert model.best_iteration < model.get_booster().num_boosted_rounds() - 1
    assert np.allclose(scores(tmp_path / "model.json", NUMBERS), model.predict(NUMBERS))


def test_xgboosts_code_for_a_missing_value_is_found_again_or_given(tmp_path):
    is_coded = np.arange(300) % 5 == 0
    rows = NUMBERS.assign(term=NUMBERS.term.mask(is_coded, -999))
    model = xgboost.XGBClassifier(n_estimators=20, missing=-999).fit(rows, np.where(is_coded, 1, TWO))
    model.save_model(path := tmp_path / "model.json")
    columns = {"annual income": {"type": "real", "min": 0, "max": 100}}
    space = copista.Space.from_dict({**columns, "term": {"type": "integer", "min": 12, "max": 36, "special": [-999]}})
    assert not np.allclose(scores(path, rows), model.predict_proba(rows))
    for original in (path, model.get_booster()):
        with pytest.warns(copista.CopistaWarning, match="-999 is read as missing"):
            assert np.allclose(scores(resolve("oracle", original).for_space(space), rows), model.predict_proba(rows))
    assert np.allclose(scores({"name": "booster", "path": path, "missing": -999}, rows), model.predict_proba(rows))


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("model.cbm", b"nothing", "not a model of xgboost"),
        ("model.cbm", b"CBM1 cut", "catboost cannot open"),
        ("model.json", b'{"learner": {', "xgboost cannot open"),
        ("model.txt", b"tree\nversion=v4\n", "cut short"),
        ("model.json", None, "there is no file"),
    ],
)
def test_a_file_that_holds_no_model(tmp_path, name, content, words):
    if content:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(copista.CopistaError, match=words):
        labels(str(tmp_path / name), ROWS)


def test_another_python_matches_names_and_categories_too(tmp_path):
    model = wrapper("lightgbm").fit(ROWS, TWO)
    model.booster_.save_model(tmp_path / "model.txt")
    oracle = {"name": "interpreter", "python": sys.executable, "path": tmp_path / "model.txt"}
    with resolve("oracle", oracle).scoring().opened() as opened:
        assert np.allclose(opened.predict(retyped(ROWS)), model.predict_proba(ROWS))
        with pytest.raises(copista.OracleError, match='trained on the columns "term"'):
            opened.predict(ROWS.drop(columns="term"))
