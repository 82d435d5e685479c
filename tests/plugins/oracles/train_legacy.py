"""Run by Python 3.6: pickles a pipeline with a transformer of its own, or labels CSV with that pickle."""

import pickle
import sys
from pathlib import Path

import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import make_pipeline
from xgboost import XGBClassifier


class Features(BaseEstimator, TransformerMixin):
    def fit(self, rows, labels):
        self.jobs = sorted(rows["job"].dropna().unique())
        return self

    def transform(self, rows):
        print("transforming", len(rows), "rows", file=sys.stderr if __name__ == "__main__" else sys.stdout)
        columns = [rows["income"], rows["age"], rows["home owner"], rows["income"] / rows["age"], rows["job"].isnull()]
        return pd.concat(columns + [rows["job"] == job for job in self.jobs], axis=1).astype(float).to_numpy()


if __name__ == "__main__":
    task, path = sys.argv[1], Path(sys.argv[2])
    table = pd.read_csv(sys.stdin.buffer, encoding="utf-8")
    if task == "fit":
        model = make_pipeline(Features(), XGBClassifier(n_estimators=20, max_depth=4))
        path.write_bytes(pickle.dumps(model.fit(table, table["label"])))
    else:
        print(*pickle.loads(path.read_bytes()).predict(table), sep="\n")
