"""Properties of the geometry, of constraints and of derived columns, on generated spaces and rules."""

import datetime
import math
import sqlite3
import tomllib

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from copista import InputError, Space

quick = settings(derandomize=True, max_examples=30, deadline=None)


@st.composite
def numbers(draw):
    kind = draw(st.sampled_from(["real", "integer"]))
    unit = draw(st.sampled_from([1e-9, 0.25, 1e12])) if kind == "real" else 1
    low, width = draw(st.integers(-20, 20)) * unit, draw(st.integers(0, 30)) * unit
    shares = st.integers(0, 10).map(lambda tenths: tenths / 10)
    within = shares.map(lambda share: low + share * width)
    spread = st.one_of(
        st.just({}),
        st.fixed_dictionaries({"mean": within, "std": shares.map(lambda share: share * width)}),
        st.fixed_dictionaries({"quantiles": st.lists(within, min_size=2, max_size=5).map(sorted)}),
    )
    special = draw(st.lists(st.sampled_from([-999, 999]), unique=True))
    return {"type": kind, "min": low, "max": low + width, "special": special, **draw(spread)}


@st.composite
def dates(draw):
    start = draw(st.sampled_from([datetime.date(1969, 12, 20), datetime.datetime(2024, 2, 28, 23, 59, 30)]))
    return {"type": "date", "min": start, "max": start + datetime.timedelta(days=draw(st.integers(0, 30)))}


LEVELS = st.lists(st.sampled_from(["a", "", "NA", 'b"', 2, 0.5]), min_size=1, unique=True)
COLUMNS = st.builds(
    lambda column, missing: column | {"missing": missing},
    st.one_of(
        numbers(),
        dates(),
        LEVELS.map(lambda levels: {"type": "categorical", "levels": levels}),
        st.sampled_from([{"type": "boolean", "mean": 0.2}, {"type": "constant", "value": "x"}]),
    ),
    st.sampled_from([0, 0, 0.3]),
)
SPACES = st.lists(COLUMNS, min_size=1, max_size=4).map(lambda columns: Space.from_dict(dict(enumerate(columns))))
GENERATORS = st.integers(0, 2**32).map(np.random.default_rng)


def is_valid(space, points):
    """Checked from the descriptions alone, without the code that draws and snaps."""
    for column, (_, cells) in zip(space.to_dict().values(), space.decode(points).items(), strict=True):
        present = cells.dropna()
        if len(present) < len(cells) and not column.get("missing"):
            return False
        if "min" in column:
            ordinary = present[~present.isin(column.get("special", []))] if column["type"] != "date" else present
            ends = [np.datetime64(column[end]) if column["type"] == "date" else column[end] for end in ("min", "max")]
            if not ordinary.between(*ends).all() or (column["type"] == "integer" and (present % 1).any()):
                return False
    return same(space.encode(space.decode(points)), points)


def same(one, other):
    return np.array_equal(one, other, equal_nan=True)


@quick
@given(SPACES, GENERATORS, st.sampled_from(["described", "uniform", "normal"]))
def test_every_operation_gives_valid_points(space, rng, shape):
    start, end = space.draw(20, rng, shape), space.draw(20, rng)
    anything = np.where(rng.random(start.shape) < 0.2, np.nan, rng.normal(size=start.shape) * 10.0 ** rng.integers(14))
    corners = space.quantile(rng.integers(0, 2, start.shape).astype(float), shape)
    moved = [space.between(start, end, rng.random(20), rng), space.perturb(start, 2 * rng.random(20), rng)]
    points = np.concatenate([start, corners, space.snap(anything), *moved])
    assert is_valid(space, points)
    assert same(space.snap(points), points)


@quick
@given(SPACES, GENERATORS)
def test_distance_is_symmetric_and_a_midpoint_lies_between(space, rng):
    start, end = space.draw(30, rng), space.draw(30, rng)
    apart = space.distance(start, end)
    assert same(apart, space.distance(end, start))
    assert same(apart == 0, np.array([same(one, other) for one, other in zip(start, end, strict=True)]))
    middle = space.midpoint(start, end, rng)
    assert (np.maximum(space.distance(start, middle), space.distance(middle, end)) <= apart * (1 + 1e-9)).all()
    assert same(space.between(start, end, 0, rng), start)
    assert space.distance(space.between(start, end, 1, rng), end).max() < 1e-6
    assert same(space.perturb(start, 0, rng), start)


@quick
@given(SPACES, GENERATORS)
def test_a_space_reads_back_and_a_finite_one_lists_each_point_once(space, rng):
    assert Space._from_document(tomllib.loads(space.to_toml())) == space
    if space.count < 5_000:
        listed = set(map(str, space._listing().tolist()))
        assert len(listed) == space.count
        assert listed >= set(map(str, space.draw(50, rng).tolist()))


# SQLite is the reference for the grammar: its CHECK treats missing values as a constraint does.
LOANS = {
    "debt": {"type": "integer", "min": -3, "max": 3, "missing": 0.2},
    "net pay": {"type": "integer", "min": -3, "max": 3, "missing": 0.2},
    "job": {"type": "categorical", "levels": ["clerk", "cook", "a`b"], "missing": 0.2},
    "term": {"type": "categorical", "levels": [2.0, -1.0, 3.0], "missing": 0.2},
}
POINTS = Space.from_dict(LOANS).draw(150, np.random.default_rng(0))


def by_sqlite(expression):
    connection = sqlite3.connect(":memory:")
    Space.from_dict(LOANS).decode(POINTS).astype({"term": float}).to_sql("loans", connection)
    values = [value for (value,) in connection.execute(f"SELECT {expression} FROM loans")]
    connection.close()
    return np.array(values, dtype=float)


def joined(*parts):
    return st.tuples(*(st.sampled_from(part) if isinstance(part, list) else part for part in parts)).map(" ".join)


def arithmetic(*leaves, divisors):
    def larger(inner):
        return st.one_of(
            joined(inner, ["+", "-", "*"], inner),
            joined(["(", "- ("], inner, [")"]),
            joined(["("], inner, ["/"], divisors, [")"]),
        )

    return st.recursive(st.sampled_from(["debt", "`net pay`", "2.0", "0.5", *leaves]), larger, max_leaves=4)


SUMS = arithmetic("term", divisors=["2.0", "-4.0"])
COMPARISONS = st.one_of(
    joined(SUMS, ["<", "<=", ">", ">=", "==", "!="], SUMS),
    joined(["job"], ["==", "!="], ["'cook'", "'a`b'"]),
    joined(["job"], ["in", "not in"], ["('clerk', 'a`b')"]),
    joined(SUMS, ["in", "not in"], ["(2, -1)"]),
)
RULES = st.recursive(
    COMPARISONS,
    lambda inner: joined(inner, ["and", "or"], inner) | joined(["(", "not ("], inner, [")"]),
    max_leaves=3,
)


@quick
@given(RULES)
def test_a_rule_allows_what_sql_does_not_call_false(rule):
    assert same(Space.from_dict(LOANS, [rule]).allows(POINTS), by_sqlite(rule) != 0)


def value_of(expression, point):
    kind, *parts = expression
    if kind in ("column", "number"):
        return point[parts[0]] if kind == "column" else parts[0]
    left, right = (value_of(part, point) for part in parts)
    return {"+": left + right, "-": left - right, "*": left * right, "/": left / right if right else math.nan}[kind]


@quick
@given(joined(["debt"], ["+", "-", "*"], arithmetic(divisors=["debt", "`net pay`", "2.0"])))
def test_a_derived_column_means_what_it_does_in_sql(text):
    expression = Space.from_dict(LOANS, derived={"new": text})._derived_expressions()["new"]
    assert same([value_of(expression, point) for point in POINTS], by_sqlite(text))


WORDS = ["debt", "job", "term", "`net pay`", "'cook'", "'2024-01-31'", "1", "1e999", "1j", "None", "True", "..."]
SIGNS = [*"+-*/%<()[],.:#`'\\\n\0é", "**", "==", "in", "is", "not", "and"]


@settings(quick, max_examples=100)
@given(joined(WORDS, SIGNS, WORDS) | st.lists(st.sampled_from(WORDS + SIGNS), max_size=7).map(" ".join))
def test_any_text_is_either_understood_or_refused_with_its_cause(text):
    for key, arguments in (("constraints", [[text]]), ("derived", [(), {"new": text}])):
        try:
            outcome = Space.from_dict(LOANS, *arguments).allows(POINTS).shape
        except InputError as error:
            outcome = str(error)
        assert outcome == (len(POINTS),) or outcome.startswith(key)
