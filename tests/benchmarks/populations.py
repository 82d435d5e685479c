"""Tables, and originals that were trained on them, for calibrating what copista expects of traffic it has not seen.

A table is either generated from a number, or read from a file. The generated ones imitate the records of a business.
"""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from xgboost import XGBClassifier

FAMILIES = {
    "boosted": lambda: XGBClassifier(n_estimators=80, max_depth=4, learning_rate=0.12, n_jobs=1),
    "network": lambda: MLPClassifier((48, 24), max_iter=60, learning_rate_init=0.002, random_state=0),
    "forest": lambda: RandomForestClassifier(50, min_samples_leaf=2, random_state=0),
    "logistic": lambda: LogisticRegression(max_iter=300),
    "kernel": lambda: SVC(C=2.0),
    "stumps": lambda: AdaBoostClassifier(n_estimators=40, random_state=0),
}
_MOST_TRAINING_ROWS = 3_000


def amount(unit, rng):
    """An income or a balance."""
    shape = stats.lognorm(rng.uniform(0.3, 1.2)) if rng.random() < 0.6 else stats.gamma(rng.uniform(1, 6))
    return np.round(shape.ppf(unit) * 10 ** rng.uniform(2, 5))


def occasional_amount(unit, rng):
    """Arrears or a refund, which many rows lack."""
    zeros = rng.uniform(0.05, 0.97)
    return amount(np.maximum(unit - zeros, 0) / (1 - zeros), rng)


def count(unit, rng):
    mean, size = 10 ** rng.uniform(-1.3, 1.4), 10 ** rng.uniform(-0.5, 1)
    return stats.nbinom(size, size / (size + mean)).ppf(unit)


def duration(unit, rng):
    """An age or a tenure."""
    start, scale = rng.choice([0, 0, 1, 6, 18]), rng.uniform(5, 40)
    return np.round(start + stats.weibull_min(rng.uniform(1.1, 2.5), scale=scale).ppf(unit))


def percentage(unit, rng):
    return np.round(100 * stats.beta(rng.uniform(0.7, 5), rng.uniform(1, 5)).ppf(unit), 1)


def ratio(unit, rng):
    """A small divisor gives a far outlier."""
    return np.round(stats.fisk(rng.uniform(2.5, 8)).ppf(unit) * 10 ** rng.uniform(-1, 1.5), 3)


def measurement(unit, rng):
    return np.round(stats.t(rng.uniform(4, 30)).ppf(unit) + rng.choice([0, rng.uniform(4, 15)]), 3)


def rating(unit, rng):
    return 1.0 + np.searchsorted(np.cumsum(rng.dirichlet(np.full(rng.integers(2, 11), 1.5))), unit)


def category(unit, rng):
    levels = int(2 + rng.pareto(1.2) * 3) % 30 + 2
    frequencies = rng.permutation(np.arange(1, levels + 1) ** -rng.uniform(0.5, 2.2))
    return np.char.add("level ", np.searchsorted(np.cumsum(frequencies) / frequencies.sum(), unit).astype(str))


KINDS = {amount: 4, occasional_amount: 2, count: 4, duration: 2, percentage: 1, ratio: 1, measurement: 1, rating: 1}


def generated(number):
    """The rows and the classes of a table whose columns follow a few common factors."""
    rng = np.random.default_rng([number, 15])
    rows, columns = int(10 ** rng.uniform(3.1, 4.1)), int(rng.integers(6, 25))
    factors = rng.standard_normal((rows, columns // 3 + 1))
    categories, table = rng.uniform(0, 0.5), {}
    for at in range(columns):
        loading = rng.uniform(0, 0.97) * rng.choice([1, 1, -1])
        scores = loading * rng.choice(factors.T) + np.sqrt(1 - loading**2) * rng.standard_normal(rows)
        kind = rng.choice(list(KINDS), p=np.array(list(KINDS.values())) / sum(KINDS.values()))
        kind = category if rng.random() < categories else kind
        table[f"{kind.__name__}_{at}"] = pd.Series(kind(stats.norm.cdf(scores), rng).tolist())
    table = pd.DataFrame(table)
    table = table.loc[:, table.nunique() > 1]
    classes = _classes(table, rng)
    for name in table.columns[rng.random(table.shape[1]) < rng.choice([0, 0.4])]:
        table[name] = table[name].mask(rng.random(rows) < rng.uniform(0.01, 0.2))
    return table, classes


def _classes(table, rng):
    effects = []
    for _, column in table.items():
        if pd.api.types.is_numeric_dtype(column):
            effect = column.rank().to_numpy()
        else:
            effect = rng.standard_normal(column.nunique())[pd.factorize(column)[0]]
        effects.append((effect - effect.mean()) / effect.std() * rng.laplace())
    first, second = rng.choice(effects, (2, 3))
    risk = np.sum(effects, axis=0) + 0.4 * np.sum(first * second, axis=0)
    risk = risk / risk.std() + rng.uniform(0.15, 0.6) * rng.logistic(size=len(risk))
    cuts = [rng.uniform(0.5, 0.88)] if rng.random() < 0.85 else [0.5, 0.8]
    return np.searchsorted(np.quantile(risk, cuts), risk)


def read(path):
    """The rows and the classes of a table with standardised numeric columns and a column "class".

    A standardised range would give the mean and the deviation away. So each column is moved to start at 0.
    """
    table = pd.read_csv(path).sample(frac=1, random_state=0).head(10_000).reset_index(drop=True)
    classes = table.pop("class").to_numpy()
    return table.loc[:, table.nunique() > 1].apply(_from_zero), classes


def _from_zero(column):
    """In whole numbers, if its values are a whole number of steps apart."""
    steps = (column - column.min()) / np.diff(np.unique(column)).min()
    return (
        steps.round() if steps.max() < 300 and np.allclose(steps, steps.round(), atol=0.02) else column - column.min()
    )


@dataclass
class Case:
    """An original, the rows from which its inputs are described, and the rows that judge a copy."""

    original: object
    rows: pd.DataFrame
    test_rows: pd.DataFrame

    @classmethod
    def trained(cls, table, classes, family):
        numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
        levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        prepared = make_column_transformer(
            (numbers, make_column_selector(dtype_include="number")),
            (levels, make_column_selector(dtype_exclude="number")),
        )
        size = min(len(table) * 3 // 5, _MOST_TRAINING_ROWS)
        with warnings.catch_warnings(action="ignore"):
            original = make_pipeline(prepared, FAMILIES[family]()).fit(table[:size], pd.factorize(classes[:size])[0])
        return cls(original, table[:size], table[size:][:3_000])

    def described(self, detail):
        """The columns: their "ranges" and levels alone, or with the "moments" of the numbers too."""
        columns = {}
        for name, column in self.rows.items():
            if not pd.api.types.is_numeric_dtype(known := column.dropna()):
                columns[name] = {"type": "categorical", "levels": sorted(known.unique())}
            else:
                kind = "integer" if (known % 1 == 0).all() else "real"
                moments = {"mean": known.mean(), "std": known.std(ddof=0)} if detail == "moments" else {}
                columns[name] = {"type": kind, "min": known.min(), "max": known.max(), **moments}
            columns[name]["missing"] = 0.05 * (len(known) < len(column))
        return columns

    @property
    def shares(self):
        """Of each label, to the nearest per cent."""
        return pd.Series(self.original.predict(self.rows)).value_counts(normalize=True).round(2).to_dict()

    def error(self, model):
        return float(np.mean(np.asarray(model.predict(self.test_rows)) != self.original.predict(self.test_rows)))
