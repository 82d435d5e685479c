import csv
import io

import pandas as pd
import pytest

from copista import Space
from copista_plugins.tables.reading import read_table
from copista_plugins.tables.writing import write_csv


def written(frame):
    stream = io.StringIO()
    write_csv(frame, stream)
    return list(csv.reader(io.StringIO(stream.getvalue(), newline="")))


@pytest.mark.parametrize("dtype", ["str", object, "category"])
@pytest.mark.parametrize("text", ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "\t=1", "\r=1", " =1"])
def test_a_formula_stays_text_in_cells_and_names(text, dtype):
    assert written(pd.DataFrame({text: [text]}, dtype=dtype)) == [["'" + text]] * 2


def test_numbers_and_ordinary_text_are_untouched():
    frame = pd.DataFrame({"n": [-1, 2], "x": [-0.5, None], "t": ["-1", "<=50K"], "u": ["-", None]})
    assert written(frame) == [["n", "x", "t", "u"], ["-1", "-0.5", "-1", "-"], ["2", "", "<=50K", ""]]


def test_a_line_break_does_not_start_a_row():
    assert written(pd.DataFrame({"a": ["x\r=1", "y\n=2"]})) == [["a"], ["x\r=1"], ["y\n=2"]]


def test_what_was_escaped_is_read_back(saved):
    levels = ["=x", "-ve", "-VE"]
    space = Space.from_dict({name: {"type": "categorical", "levels": levels} for name in ("=a", "-b", "-B", "@c d")})
    frame = pd.DataFrame(dict.fromkeys(space.names, levels))
    stream = io.StringIO()
    write_csv(frame, stream)
    pd.testing.assert_frame_equal(read_table(saved(stream.getvalue()), space), frame)
