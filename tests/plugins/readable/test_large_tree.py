import numpy as np
import pytest

import copista

SPACE = copista.Space.from_dict({name: {"type": "real", "min": -1, "max": 1} for name in "abcd"})


@pytest.mark.parametrize(("classes", "objective"), [(2, "overall"), (3, "overall"), (2, "balanced")])
def test_it_beats_a_plain_tree_on_the_same_queries_and_has_no_idle_split(quick, fresh, classes, objective):
    def original(rows):
        return np.digitize(rows.sum(axis=1), [0.3, -0.6][: classes - 1])

    hypothesis, rows = {"name": "large-tree", "teacher": "logistic", "points": 30_000}, fresh(SPACE)
    taught, plain = (quick(original, SPACE, hypothesis=one, objective=objective).model for one in (hypothesis, "tree"))
    errors = [np.mean(model.predict(rows) != original(rows)) for model in (taught, plain)]
    assert errors[0] < 0.7 * errors[1]
    assert taught.explain(rows.head(1)).label == taught.predict(rows.head(1))[0]

    tree = taught.fitted.form
    twigs = (tree.left >= 0) & (tree.left[tree.left] < 0) & (tree.left[tree.right] < 0)
    labels = tree.values.argmax(axis=1)
    assert np.all(labels[tree.left[twigs]] != labels[tree.right[twigs]])
