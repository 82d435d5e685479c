import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from scipy.special import expit
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

import copista

QUICK = {"budget": 1500, "loop": "single-pass", "hypothesis": "logistic", "random_state": 0}
X = pd.DataFrame(np.random.default_rng(0).normal(5, 2, (300, 3)), columns=["up", "down", "idle"])
Y = np.where(X.up > X.down, "yes", "no")

pytestmark = pytest.mark.filterwarnings("ignore:.*outside the space's range")


def copier(original, **settings):
    return copista.CopyClassifier(original, **QUICK | settings)


@pytest.fixture(scope="module")
def original():
    return LogisticRegression().fit(X, Y)


def test_importing_copista_loads_no_heavy_library():
    code = "import sys, copista; sys.exit(bool({'sklearn', 'matplotlib', 'torch', 'xgboost'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_it_copies_the_original_and_not_the_labels(original):
    copy = copier(original).fit(X, Y[::-1])
    assert copy.score(X[X.columns[::-1]], original.predict(X)) > 0.97
    assert copy.result_.queries <= 1500
    assert (copy.classes_[copy.predict_proba(X).argmax(axis=1)] == copy.predict(X)).all()
    assert (pickle.loads(pickle.dumps(copy)).predict(X) == copy.predict(X)).all()


def test_a_clone_forgets_the_copy_and_keeps_the_original(original):
    cloned = clone(make_pipeline(copier(original).fit(X)))[0]
    assert cloned.original is original
    with pytest.raises(NotFittedError):
        cloned.predict(X)


def test_cross_validation_and_search(original):
    assert cross_val_score(copier(original), X, Y, cv=3, error_score="raise").min() > 0.93
    families = [{"name": "tree", "max_leaves": 2}, "logistic"]
    search = GridSearchCV(copier(original), {"hypothesis": families}, cv=2, error_score="raise").fit(X, Y)
    assert search.best_params_ == {"hypothesis": "logistic"}


@pytest.mark.filterwarnings("error::UserWarning:sklearn")
@pytest.mark.parametrize("kind", ["estimator", "function"])
def test_the_original_gets_arrays_in_a_pipeline(kind):
    scaled = StandardScaler().fit_transform(X)
    inner = LogisticRegression().fit(scaled, Y)
    original = inner if kind == "estimator" else lambda rows: np.where(rows[:, 0] > rows[:, 1], "yes", "no")
    assert make_pipeline(StandardScaler(), copier(original)).fit(X).score(X, Y) > 0.93


def test_an_array_takes_the_originals_column_names(original):
    copy = copier(original, exclude=["idle"]).fit(X.to_numpy())
    assert copy.model_.space.names == ["up", "down"]
    assert copy.score(X.to_numpy(), Y) > 0.95
    with pytest.raises(ValueError, match="X has 2 features"):
        copy.predict(X.to_numpy()[:, :2])


@pytest.mark.parametrize(
    "check",
    ["no_attributes_set_in_init", "get_params_invariance", "set_params", "estimator_cloneable", "valid_tag_types"],
)
def test_scikit_learns_conventions(check):
    getattr(estimator_checks, f"check_{check}")("CopyClassifier", copier(len))


def test_a_loaded_copy_can_be_inspected(tmp_path):
    rows = X.assign(job=np.resize(["cook", "clerk"], len(X)))
    copier(lambda r: np.where(r.up + 2 * (r.job == "cook") > 6, 40, 3)).fit(rows).model_.save(tmp_path / "m.copista")
    loaded = copista.CopyClassifier.from_model(tmp_path / "m.copista")

    importance = permutation_importance(loaded, rows, loaded.predict(rows), random_state=0).importances_mean
    assert rows.columns[np.argsort(-importance)[:2]].tolist() == ["up", "job"]
    (curve,) = partial_dependence(loaded, rows, ["up"], grid_resolution=5)["average"]
    assert curve[0] < 0.1 < 0.9 < curve[-1]
    ((clerk, cook),) = partial_dependence(loaded, rows, ["job"], categorical_features=["job"])["average"]
    assert cook > clerk + 0.2


def test_a_frame_of_another_library_is_read_by_name(original):
    copy = copier(original, budget=400).fit(pl.from_pandas(X[["idle", "down", "up"]]).lazy())
    assert copy.feature_names_in_.tolist() == ["idle", "down", "up"]
    for rows in (pl.from_pandas(X), X.to_records(index=False), X.to_dict("records")):
        assert np.mean(copy.predict(rows) == Y) > 0.9


def test_after_a_fit_on_an_array_known_names_still_count(original):
    copy = copier(original, budget=400).fit(X.to_numpy())
    expected = copy.predict(X.to_numpy())
    assert (copy.predict(X[["down", "up", "idle"]]) == expected).all()
    with pytest.raises(copista.InputError, match='no column "up"'):
        copy.predict(X[["down", "up", "idle"]].rename(columns={"up": "Up"}))
    with pytest.warns(copista.CopistaWarning, match="read by position"):
        assert (copy.predict(X.set_axis(["a", "b", "c"], axis=1)) == expected).all()


def test_numbered_columns_are_found_by_number_where_the_space_has_them():
    rows = X.set_axis([0, 1, 2], axis=1)
    copy = copier(lambda r: np.where(r[0] > r[1], "yes", "no"), space=copista.Space.from_table(rows), budget=400)
    assert np.mean(copy.fit(rows[[2, 1, 0]]).predict(rows[[1, 0, 2]]) == Y) > 0.9


def test_from_scores_the_probabilities_are_the_originals(original):
    copy = copier(original, budget=400, learn_from="scores", hypothesis=None, loop=None).fit(X)
    assert copy.classes_.tolist() == original.classes_.tolist()
    assert copy.predict_proba(X) == pytest.approx(original.predict_proba(X), abs=0.02)


def test_a_plain_number_makes_no_classifier_and_its_copy_is_not_lost():
    copy = copier(lambda rows: 3 * rows.up - rows.down, budget=400, learn_from="scores", hypothesis=None, loop=None)
    with pytest.raises(copista.InputError, match="plain number"):
        copy.fit(X)
    assert copy.result_.model.predict(X) == pytest.approx(3 * X.up - X.down, abs=0.5)
    with pytest.raises(NotFittedError):
        copy.predict(X)


def test_setting_a_clones_original_leaves_the_users_model_alone(original):
    changed = clone(copier(original)).set_params(original__C=7)
    assert (changed.original.C, original.C) == (7, 1)
    assert (changed.original.predict(X) == original.predict(X)).all()


def test_a_clone_keeps_its_requests_for_metadata(original):
    with sklearn.config_context(enable_metadata_routing=True):
        cloned = clone(copier(original).set_score_request(sample_weight=True))
        assert cloned.get_metadata_routing().consumes("score", ["sample_weight"])


@pytest.mark.parametrize(
    "original",
    [
        {"name": "python", "model": lambda rows: expit(rows.up - 5), "threshold": [0.3, 0.7], "labels": list("CBA")},
        {"name": "python", "model": lambda rows: 100 * rows.up, "threshold": 500},
    ],
)
def test_without_a_probability_for_each_class_there_is_no_predict_proba(original):
    copy = copier(original, budget=300, learn_from="scores", hypothesis="tree")
    assert hasattr(copy, "predict_proba")
    assert not hasattr(copy.fit(X), "predict_proba")


@pytest.mark.filterwarnings("ignore::copista.CopistaWarning")
def test_a_row_that_the_space_rules_out_is_refused_unless_it_may_be_guessed(original):
    copy, rows = copier(original, budget=300).fit(X), X.assign(up=np.nan)
    with pytest.raises(copista.InputError, match='"up"'):
        copy.predict(rows)
    assert copy.set_params(guess=True).predict_proba(rows).shape == (len(X), 2)
