import numpy as np
import pytest

from copista.forms import Trees


def stump(left, right):
    return Trees(
        feature=np.zeros(3, dtype=int),
        threshold=np.zeros(3, dtype=np.float32),
        left=np.array([left, -1, -1]),
        right=np.array([right, -1, -1]),
        missing_left=np.ones(3, dtype=bool),
        values=np.eye(2)[[0, 0, 1]],
        roots=np.array([0]),
        outputs=np.array([0]),
        bias=np.zeros(2),
        link="share",
    )


def test_a_value_at_the_threshold_and_a_missing_one_go_left():
    features = np.array([[-1], [0], [np.nan], [1]], dtype=np.float32)
    assert stump(1, 2).scores(features).argmax(axis=1).tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize(
    ("left", "right", "cause"),
    [(0, 2, "after its parent"), (1, -1, "after its parent"), (3, 2, "one of the nodes"), (1, 3, "one of the nodes")],
)
def test_a_walk_that_could_not_end_on_a_leaf_is_refused(left, right, cause):
    with pytest.raises(ValueError, match=cause):
        stump(left, right)
