from pathlib import Path

import copista
from copista.testing import check_hypothesis, check_metric, check_recoverer, check_sampler


def test_components():
    check_sampler("gaps")
    check_hypothesis("random-layer")
    check_metric("worst-class")
    check_recoverer("multiple")
    space = {"x": {"type": "real", "min": 1, "max": 9}}
    model = copista.copy(lambda rows: 2 * rows.x, space, budget=600, learn_from="scores").model
    model.export("copy.lisp", check=False)
    assert "(* (cell 0) 2.0)" in Path("copy.lisp").read_text()
