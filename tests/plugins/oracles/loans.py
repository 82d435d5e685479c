"""A pipeline of mixed types, with missing values and text labels. Each environment of the tests fits its own.

As a script: `loans.py fit MODEL [MLFLOW_FOLDER]`, or `loans.py label MODEL` with rows as CSV on standard input.
"""

import sys

import joblib
import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

COLUMNS = {
    "income": {"type": "real", "min": 0, "max": 100, "missing": 0.1},
    "age": {"type": "integer", "min": 18, "max": 90},
    "job": {"type": "categorical", "levels": ["clerk", "cook, head", "größe"], "missing": 0.1},
    "home owner": {"type": "boolean"},
}


def history(size=2000):
    rng = np.random.RandomState(0)
    rows = pd.DataFrame({"income": rng.uniform(0, 100, size), "age": rng.randint(18, 91, size)})
    rows["job"] = rng.choice(COLUMNS["job"]["levels"], size)
    rows["home owner"] = rng.rand(size) < 0.5
    for name in ("income", "job"):
        rows[name] = rows[name].mask(rng.rand(size) < 0.1)
    return rows, decisions(rows)


def decisions(rows):
    approved = (rows["income"] > 40) & ((rows["job"] != "cook, head") | rows["home owner"]) | (rows["age"] > 70)
    return np.where(rows["job"].isnull(), "refer", np.where(approved, "approve", "decline"))


def fitted(missing_text=np.nan):
    rows, labels = history()
    text = make_pipeline(
        SimpleImputer(missing_values=missing_text, strategy="constant", fill_value="?"), OneHotEncoder()
    )
    parts = [("text", text, ["job"]), ("gaps", SimpleImputer(strategy="constant", fill_value=-1), ["income"])]
    model = make_pipeline(ColumnTransformer(parts, remainder="passthrough"), DecisionTreeClassifier(random_state=0))
    return model.fit(rows.fillna({"job": missing_text}), labels)


if __name__ == "__main__":
    task, path, *folder = sys.argv[1:]
    if task == "label":
        print(*joblib.load(path).predict(pd.read_csv(sys.stdin.buffer)), sep="\n")
    else:
        joblib.dump(model := fitted(), path)
    if folder:
        import mlflow.sklearn

        signature = mlflow.models.infer_signature(*history())
        mlflow.sklearn.save_model(
            model, *folder, serialization_format="cloudpickle", signature=signature, pip_requirements=[]
        )
