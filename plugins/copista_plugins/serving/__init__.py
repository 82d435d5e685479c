"""Fast labels from a large ensemble of trees, by tables of bits or by xgboost's compiled predictor."""

from copista.plugin import Copy, Labels, Points, hookimpl


@hookimpl
def copista_predict(copy: Copy, points: Points, rows: int) -> Labels:
    from copista_plugins.serving.compiled import predict

    return predict(copy, points, rows)
