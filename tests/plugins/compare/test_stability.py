import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import copista
from copista_plugins.compare.segments import segments_of
from copista_plugins.compare.stability import Stability

REAL, LEVELS = copista.Space.from_dict(
    {"x": {"type": "real", "min": 0, "max": 1}, "job": {"type": "categorical", "levels": list("abcdefgh")}}
).columns
NUMBERS = st.lists(st.floats(-1e9, 1e9, width=32) | st.sampled_from([0.0, 1.0, np.nan]), min_size=1, max_size=60)
CODES = st.lists(st.sampled_from([*range(8), np.nan]), min_size=1, max_size=60)


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(st.tuples(st.just(REAL), NUMBERS, NUMBERS) | st.tuples(st.just(LEVELS), CODES, CODES))
def test_any_value_falls_in_exactly_one_segment(case):
    column, baseline, later = case
    segments = segments_of(column, np.array(baseline, dtype=float), 5)
    assert (sum(one.holds(np.array(baseline + later, dtype=float)).astype(int) for one in segments) == 1).all()


def test_the_index_is_the_textbooks_and_small_samples_do_not_raise_an_alarm():
    def index(rows, shares):
        return Stability.of_counts("x", rows * np.array([0.5, 0.5]), rows * np.array(shares), tests=1)

    assert index(1e6, [0.3, 0.7]).psi == pytest.approx(0.2 * np.log(0.7 / 0.5) + 0.2 * np.log(0.5 / 0.3), rel=1e-4)
    verdicts = [index(1e6, [share, 1 - share]).verdict for share in (0.4, 0.3, 0.2)]
    assert verdicts == ["stable", "moved", "moved far"]
    assert index(20, [0.3, 0.7]).verdict == "within chance"
