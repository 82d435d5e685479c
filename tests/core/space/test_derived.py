import numpy as np
import pytest

from copista import InputError, Space

COLUMNS = {
    "loan": {"type": "real", "min": 0, "max": 100},
    "house value": {"type": "integer", "min": 1, "max": 100},
    "start": {"type": "date", "min": "2020-01-01", "max": "2020-12-31"},
    "job": {"type": "categorical", "levels": ["clerk", "cook"]},
}
LOAN, VALUE, START_IN_DAYS = ("column", 0), ("column", 1), ("/", ("column", 2), ("number", 86_400.0))


@pytest.mark.parametrize(
    ("text", "expression"),
    [
        ("loan / `house value`", ("/", LOAN, VALUE)),
        ("-loan * -2", ("*", ("-", ("number", 0.0), LOAN), ("number", -2.0))),
        ("(loan + 1) * loan", ("*", ("+", LOAN, ("number", 1.0)), LOAN)),
        ("'1970-01-11' - start", ("-", ("number", 10.0), START_IN_DAYS)),
    ],
)
def test_an_expression_becomes_nested_tuples(text, expression):
    assert Space.from_dict(COLUMNS, derived={"new": text})._derived_expressions() == {"new": expression}


def test_the_original_never_sees_a_derived_column():
    space = Space.from_dict(COLUMNS, derived={"ltv": "loan / `house value`"})
    rows = space.decode(space.draw(5, np.random.default_rng(0)))
    assert list(rows) == space.names == list(COLUMNS)


def test_derived_columns_are_kept_in_order_and_compared(tmp_path):
    derived = {"z": "loan * 2", "loan to value": "loan / `house value`"}
    space = Space.from_dict(COLUMNS, derived=derived).constrained(["loan > 1"])
    (tmp_path / "space.toml").write_text(space.to_toml())
    read = Space.read(tmp_path / "space.toml")
    assert list(read.derived.items()) == list(derived.items())
    assert (read, hash(read)) == (space, hash(space))
    assert read != Space.from_dict(COLUMNS, ["loan > 1"])
    assert "[derived]" not in Space.from_dict(COLUMNS, derived={}).to_toml()


@pytest.mark.parametrize(
    ("derived", "words"),
    [
        ({"new": "lone / 2"}, 'derived.new: .*no column "lone". Did you mean "loan"'),
        ({"new": "loan / job"}, '"job" is categorical'),
        ({"new": "loan > 2"}, "nothing else"),
        ({"new": "loan ** 2"}, "nothing else"),
        ({"new": "loan / house value"}, "backticks"),
        ({"new": "1 / 2"}, "no column is used"),
        ({"new": 2}, "must be text"),
        ({"loan": "start - 1"}, 'already has a column "loan"'),
        ({"a": "loan * 2", "b": "a + 1"}, '"a" is itself derived'),
        (["loan * 2"], "must map names to text"),
    ],
)
def test_a_wrong_derived_column_is_refused(derived, words):
    with pytest.raises(InputError, match=words):
        Space.from_dict(COLUMNS, derived=derived)
