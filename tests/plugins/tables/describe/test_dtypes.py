"""`Space.from_table` and then a batch give back the table's labels, dtypes, levels and order of levels."""

import datetime
import decimal
import json
import tomllib

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from copista import InputError, Space

pytestmark = pytest.mark.filterwarnings("ignore::copista.CopistaWarning")

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
TEXTS = [
    object,
    pd.Series(["inferred"]).dtype,
    pd.StringDtype("python"),
    pd.StringDtype("pyarrow"),
    pd.StringDtype("python", na_value=np.nan),
    pd.ArrowDtype(pa.string()),
    pd.ArrowDtype(pa.large_string()),
]
WORDS = st.text("aB é\"'\\\n=,1", max_size=4)
QUARTERS = st.integers(-400, 400).map(lambda number: number / 4)
CENTS = st.integers(-9999, 9999).map(lambda cents: decimal.Decimal(cents).scaleb(-2))
DAYS = st.dates(datetime.date(1980, 1, 1), datetime.date(2035, 1, 1))
# Noon and later, so that no time falls in an hour that a change of the clocks skips or repeats.
TIMES = st.builds(lambda day, second: pd.Timestamp(day) + pd.Timedelta(seconds=second), DAYS, st.integers(43200, 86399))


def cells_of(values, dtype, holds_missing=True):
    """Makes a strategy for a column of a given number of rows."""

    def column(rows):
        cells = st.lists(values | st.none() if holds_missing else values, min_size=rows, max_size=rows)
        return cells.map(lambda cells: pd.Series(cells, dtype=dtype))

    return column


def then(kind, change):
    return lambda rows: kind(rows).map(change)


def integers(name):
    values = st.integers(max(np.iinfo(name).min, -(2**53)), min(np.iinfo(name).max, 2**53))
    nullable = name.replace("u", "U").replace("i", "I")
    return {
        name: cells_of(values, name, holds_missing=False),
        nullable: cells_of(values, nullable),
        f"arrow {name}": cells_of(values, f"{name}[pyarrow]"),
    }


def zoned(unit, zone):
    return then(cells_of(TIMES, f"datetime64[{unit}]"), lambda cells: cells.dt.tz_localize(zone))


FLOATS = ["float16", "float32", "float64", "Float32", "Float64", "float[pyarrow]", "double[pyarrow]", "Sparse[float64]"]
PLAIN = {
    **{name: kind for integer in INTEGERS for name, kind in integers(integer).items()},
    **{name: then(cells_of(QUARTERS, float), lambda cells, name=name: cells.astype(name)) for name in FLOATS},
    **{f"text {at}": cells_of(WORDS, dtype) for at, dtype in enumerate(TEXTS)},
    **{f"dates as text {at}": cells_of(DAYS.map(str), dtype) for at, dtype in enumerate(TEXTS)},
    **{f"flags {dtype}": cells_of(st.booleans(), dtype) for dtype in ("boolean", "bool[pyarrow]", "object")},
    "bool": cells_of(st.booleans(), bool, holds_missing=False),
    "object numbers": cells_of(st.integers(-9, 9), object),
    "decimals": cells_of(CENTS, object),
    "arrow decimals": cells_of(CENTS, pd.ArrowDtype(pa.decimal128(6, 2))),
    **{f"datetime {unit}": cells_of(TIMES, f"datetime64[{unit}]") for unit in ("s", "ms", "us", "ns")},
    **{f"datetime {zone}": zoned("ns", zone) for zone in ("UTC", "Europe/Madrid", "+05:30")},
    "arrow timestamp": cells_of(TIMES, "timestamp[ms][pyarrow]"),
    "arrow zoned": then(zoned("us", "Asia/Tokyo"), lambda cells: cells.astype("timestamp[us, tz=Asia/Tokyo][pyarrow]")),
    "arrow date": cells_of(DAYS, "date32[pyarrow]"),
    "dates": cells_of(DAYS, object),
    "object datetimes": cells_of(TIMES, object),
}
EDGES = pd.to_datetime(["2020-01-01", "2020-06-01", "2020-11-01", "2021-04-01"])
LEVELS = {
    **{f"text {at}": pd.Index(["low", "mid", "high", ""], dtype=dtype) for at, dtype in enumerate(TEXTS)},
    **{name: pd.Index([3, 1, 2], dtype=name) for name in ("int8", "uint64", "Int32", "int64[pyarrow]", "float64")},
    "range": pd.RangeIndex(3),
    "float32": pd.Index([0.1, 2.5], dtype="float32"),
    "infinity": pd.Index([1.5, np.inf]),
    "booleans": pd.Index([True, False]),
    "mixed": pd.Index(["a", 1, 2.5]),
    "cut": pd.cut([1], [0, 10, 20, 40]).categories,
    "cut, open-ended": pd.cut([1], [-np.inf, 0.1, np.inf], right=False).categories,
    "qcut": pd.qcut(np.arange(30) / 7, 4).categories,
    "cut dates": pd.IntervalIndex.from_breaks(EDGES),
    "cut zoned dates": pd.IntervalIndex.from_breaks(EDGES.tz_localize("Europe/Madrid")),
    "cut durations": pd.IntervalIndex.from_breaks(EDGES - EDGES[0]),
    "datetimes": EDGES,
    "zoned datetimes": EDGES.tz_localize("Europe/Madrid"),
    "dates": pd.Index(EDGES.date),
    "months": EDGES.to_period("M"),
    "weeks": EDGES.to_period("W"),
    "durations": EDGES - EDGES[0],
    "decimals": pd.Index([decimal.Decimal("0.10"), decimal.Decimal("2")]),
}


def categorical(levels):
    @st.composite
    def column(draw, rows):
        order = draw(st.permutations(range(len(levels))))
        codes = draw(st.lists(st.integers(-1, len(levels) - 1), min_size=rows, max_size=rows))
        return pd.Series(pd.Categorical.from_codes(codes, levels.take(order), ordered=draw(st.booleans())))

    return column


KINDS = PLAIN | {f"categorical of {name}": categorical(levels) for name, levels in LEVELS.items()}
LABELS = st.sampled_from(
    [
        st.text('a .[]"é0', max_size=3),
        st.integers(-2, 9),
        st.integers(0, 3) | st.sampled_from(["a", 0.5]),
        st.booleans(),
        st.tuples(st.sampled_from(["sum", "max"]), st.integers(0, 3)),
    ]
)


@st.composite
def tables(draw):
    rows = draw(st.integers(1, 9))
    labels = draw(st.lists(draw(LABELS), min_size=1, max_size=4, unique=True))
    return pd.DataFrame({label: draw(KINDS[draw(st.sampled_from(list(KINDS)))](rows)) for label in labels})


def assert_given_back(table):
    made = Space.from_table(table)
    from_toml = Space._from_document(tomllib.loads(made.to_toml()))
    from_json = Space._from_document(json.loads(json.dumps(made._to_document(), default=lambda day: day.isoformat())))
    assert made == from_toml == from_json
    for points in (made.draw(20, np.random.default_rng(0)), np.empty((0, table.shape[1]))):
        batch = from_toml.decode(points)
        pd.testing.assert_frame_equal(batch.iloc[:0], table.iloc[:0])
        assert list(map(type, batch.columns)) == list(map(type, table.columns))
    rows = from_json.decode(made.encode(table))
    pd.testing.assert_frame_equal(rows.isna(), table.isna())
    for (_, ours), (_, theirs) in zip(rows.items(), table.items(), strict=True):
        assert ours.dropna().tolist() == theirs.dropna().tolist()


@pytest.mark.parametrize("kind", KINDS)
@settings(derandomize=True, max_examples=3, deadline=None)
@given(data=st.data())
def test_each_kind_of_column_is_given_back(kind, data):
    assert_given_back(pd.DataFrame({"a": data.draw(KINDS[kind](6))}))


@settings(derandomize=True, max_examples=25, deadline=None)
@given(tables())
def test_any_table_is_given_back_under_its_labels(table):
    assert_given_back(table)


def test_an_arrow_dictionary_keeps_its_order():
    cells = pa.DictionaryArray.from_arrays(pa.array([2, None, 0], pa.int8()), ["z", "unused", "a"], ordered=True)
    table = pd.DataFrame({"a": pd.arrays.ArrowExtensionArray(cells)})
    space = Space.from_table(table)
    assert pa.array(space.decode(space.encode(table)).a).equals(cells)


def test_integers_beyond_a_floats_precision_stay_integers():
    table = pd.DataFrame({"a": [1, 2**63 - 1], "b": np.array([1, 2**64 - 1], "uint64")})
    space = Space.from_table(table)
    rows = space.decode(space.encode(table))
    assert rows.dtypes.equals(table.dtypes)
    assert rows.to_numpy(float) == pytest.approx(table.to_numpy(float))


def test_a_table_of_usual_dtypes_needs_no_key_for_them():
    table = pd.DataFrame({"n": [1, 2], "x": [0.5, None], "t": ["a", None], "c": pd.Categorical(["b", "a"])})
    assert "pandas_" not in Space.from_table(table).to_toml()


@pytest.mark.parametrize("change", [{"max": 300}, {"missing": 0.5}, {"type": "real"}, {"special": [999]}])
def test_numbers_that_outgrow_their_dtype_are_never_wrapped_or_cut(change):
    columns = Space.from_table(pd.DataFrame({"a": np.array([1, 2, 100], "int8")})).to_dict()
    space = Space.from_dict({"a": columns["a"] | change})
    points = space.draw(200, np.random.default_rng(0), "uniform")
    assert np.array_equal(space.decode(points).a, points[:, 0], equal_nan=True)
    assert space.decode(np.array([[1.0]])).a.dtype == space.decode(points).a.dtype


def test_a_real_row_beyond_the_dtype_is_sent_as_it_is():
    space = Space.from_table(pd.DataFrame({"a": np.array([1, 100], "int8"), "b": np.array([0.5, 2], "float16")}))
    assert space.decode(np.array([[300, 1e6]])).iloc[0].tolist() == [300, 1e6]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (pd.DataFrame({"a": [1j, 2j]}), '"a": holds a complex'),
        (pd.DataFrame({"a": EDGES.to_period("M")}), '"a": holds a Period'),
        (pd.DataFrame({"a": pd.Categorical([(1, 2), (3, 4)])}), '"a": has categories of the dtype object'),
        (pd.DataFrame({"a": pd.Categorical([datetime.time(9), datetime.time(10)])}), '"a": has categories'),
        (pd.DataFrame({EDGES[0]: [1, 2]}), '"2020-01-01 00:00:00": its label is a Timestamp'),
        (pd.DataFrame({np.nan: [1, 2]}), '"nan": its label'),
    ],
)
def test_anything_else_is_refused_by_name(table, cause):
    with pytest.raises(InputError, match=cause):
        Space.from_table(table)


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        ({"type": "real", "min": 0, "max": 1, "pandas_dtype": "flaot32"}, 'a.pandas_dtype: "flaot32" does not suit'),
        ({"type": "boolean", "missing": 0.1, "pandas_dtype": "bool"}, "would turn nan into True"),
        ({"type": "categorical", "levels": ["01"], "pandas_dtype": "int8"}, "would turn '01' into 1"),
        ({"type": "categorical", "levels": ["x"], "dtype": "plain", "ordered": True}, "a.ordered: only"),
        ({"type": "boolean", "pandas_label": 3}, "a.pandas_label: 3 does not spell"),
    ],
)
def test_a_key_that_would_change_the_values_is_refused(column, cause):
    with pytest.raises(InputError, match=cause):
        Space.from_dict({"a": column})
