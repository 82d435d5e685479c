"""Call a Python model with the kind of table that it was trained on.

The oracle `interpreter` sends these modules to another environment, which has no copista and may be as old as
Python 3.6. So they keep to that version's syntax, import one another relatively, and import libraries only when needed.
"""

MODULES = (
    "columns",
    "booster",
    "catboost_model",
    "lightgbm_model",
    "xgboost_levels",
    "xgboost_missing",
    "xgboost_model",
    "nested",
    "targets",
    "predictor",
    "model_files",
    "rebuilt",
)
"""Each imports only those before it."""
