"""The examples' tables, and the frozen originals that are trained on them. The manual's pages credit the tables."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.datasets import load_digits
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC


@dataclass
class Case:
    """An original, the 60% of a table that trained it, and the 40% that only judge."""

    predict: Any
    rows: pd.DataFrame
    test_rows: pd.DataFrame
    labels: np.ndarray
    test_labels: np.ndarray

    @classmethod
    def trained(cls, model, table, label):
        parts = train_test_split(
            table.drop(columns=label), table[label].astype(str).to_numpy(object), test_size=0.4, random_state=0
        )
        with warnings.catch_warnings(action="ignore"):  # that a network has not converged
            return cls(model.fit(parts[0], parts[2]).predict, *parts)

    def error(self, model):
        """The fidelity error on the test rows."""
        return np.mean(model.predict(self.test_rows) != self.predict(self.test_rows))

    def accuracy(self, model):
        return np.mean(model.predict(self.test_rows) == self.test_labels)


def on_raw_columns(model):
    numeric, other = make_column_selector(dtype_include="number"), make_column_selector(dtype_exclude="number")
    steps = [
        ("numbers", make_pipeline(SimpleImputer(add_indicator=True), StandardScaler()), numeric),
        ("levels", OneHotEncoder(handle_unknown="ignore", sparse_output=False), other),
    ]
    return make_pipeline(ColumnTransformer(steps), model)


def _engineered(raw):
    features = pd.DataFrame(index=raw.index)
    features["leverage"] = np.minimum((raw.LOAN + raw.MORTDUE) / raw.VALUE, 2)
    features["incidents"] = np.log1p(raw.DEROG + 2 * raw.DELINQ)
    features["strain"] = np.minimum(raw.DEBTINC.fillna(60) / 35, 2) ** 2
    features["history"] = np.log1p(raw.CLAGE)
    features["inquiries"] = raw.NINQ / (raw.CLNO + 1)
    features["tenure"] = raw.JOB.isin(["Office", "ProfExe"]) * np.log1p(raw.YOJ)
    return features


def _boosted():
    return on_raw_columns(HistGradientBoostingClassifier(max_iter=60, max_depth=4, random_state=0))


def _network(*layers, epochs=30):
    return on_raw_columns(MLPClassifier(layers, max_iter=epochs, random_state=0))


def _read(data, name, **settings):
    """From NAME.csv or NAME.csv.gz."""
    for path in Path(data).glob(f"{name}.csv*"):
        return pd.read_csv(path, **settings)
    raise SystemExit(f"{data} has no {name}.csv or {name}.csv.gz")


def hmeq_engineered(data):
    model = make_pipeline(FunctionTransformer(_engineered), on_raw_columns(LogisticRegression()))
    return Case.trained(model, _read(data, "hmeq"), "BAD")


def hmeq_boosted(data):
    return Case.trained(_boosted(), _read(data, "hmeq"), "BAD")


def german_boosted(data):
    return Case.trained(_boosted(), _read(data, "german_credit"), "default")


def adult_forest(data):
    forest = RandomForestClassifier(60, min_samples_leaf=5, random_state=0)
    return Case.trained(on_raw_columns(forest), _read(data, "adult"), "income")


def lending_network(data):
    """It flags the riskiest 30% of loans. The true labels are put in its words: a bad loan is one to flag."""
    network = _network(64, 32)
    case = Case.trained(network, _read(data, "lending_club").drop(columns="rownames"), "Class")

    def risk(rows):
        return network.predict_proba(rows)[:, list(network.classes_).index("bad")]

    cut = np.quantile(risk(case.rows), 0.7)
    due = (np.where(labels == "bad", "flag", "pass") for labels in (case.labels, case.test_labels))
    return Case(lambda rows: np.where(risk(rows) > cut, "flag", "pass"), case.rows, case.test_rows, *due)


def heroes_network(data):
    """Good against all the rest. Race is put into the paper's five groups."""
    heroes = _read(data, "heroes_information", na_values=["-", "-99.0"])
    heroes = heroes.merge(_read(data, "super_hero_powers"), left_on="name", right_on="hero_names")
    races = {"Human": "human", "Mutant": "mutant", "Alien": "extraterrestrial"}
    races |= dict.fromkeys(["Android", "Cyborg"], "robot")
    table = (
        heroes.select_dtypes(bool)
        .copy()
        .assign(
            gender=heroes.Gender.str.lower().fillna("unknown"),
            race=heroes.Race.map(races).fillna("other"),
            height=heroes.Height,
            weight=heroes.Weight,
            alignment=np.where(heroes.Alignment == "good", "good", "bad"),
        )
    )
    return Case.trained(_network(128, 64, 32, 16, epochs=60), table, "alignment")


def digits_svm():
    return Case.trained(SVC(), load_digits(as_frame=True).frame, "target")
