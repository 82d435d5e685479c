"""The original that `copista demo` copies."""

from typing import Any

import pandas as pd


def trained_original() -> tuple[str, Any, pd.DataFrame, pd.DataFrame, Any]:
    """What it is, the model, its training rows, and held-out rows with their true labels."""
    from sklearn.datasets import load_breast_cancer
    from sklearn.model_selection import train_test_split
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    table = load_breast_cancer(as_frame=True)
    labels = table.target_names[table.target]
    rows, test_rows, labels, test_labels = train_test_split(table.data, labels, test_size=0.4, random_state=0)
    model = make_pipeline(StandardScaler(), SVC()).fit(rows, labels)
    story = (
        f"The original is a support vector machine, trained on {len(rows)} rows and {rows.shape[1]} columns of the\n"
        "Wisconsin diagnostic breast cancer table (Wolberg, Street and Mangasarian). "
        f"Its accuracy is {model.score(test_rows, test_labels):.1%}."
    )
    return story, model, rows, test_rows, test_labels
