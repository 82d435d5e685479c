from pathlib import Path

import numpy as np
import pytest

from copista import InputError
from copista._folder.log import kept_log

GOLDEN = Path(__file__).parents[1] / "golden" / "log-v1.bin"


def test_a_log_of_version_1_opens(tmp_path):
    (tmp_path / "log.bin").write_bytes(GOLDEN.read_bytes())
    points, reply = kept_log(tmp_path)
    np.testing.assert_array_equal(points, [[0.5, 1], [np.nan, 0], [2, 1]])
    assert reply.values().tolist() == ["no", "yes", "no"]


def test_a_damaged_log_is_reported(tmp_path):
    (tmp_path / "log.bin").write_bytes(GOLDEN.read_bytes()[:-1])
    with pytest.raises(InputError, match=r"log\.bin is damaged"):
        kept_log(tmp_path)
