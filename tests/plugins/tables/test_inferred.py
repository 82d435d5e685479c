import numpy as np
import pandas as pd
import pytest

from copista import CopistaWarning, InputError, Space
from copista_plugins.tables.reading import read_table


def random_table(rng):
    rows = int(rng.integers(2, 40))
    makers = [
        lambda: rng.normal(size=rows) * 10.0 ** rng.integers(-8, 12),
        lambda: rng.integers(-(10**12), 10**12, rows),
        lambda: rng.integers(1000, 9999, rows) / 1000,
        lambda: rng.random(rows) < 0.5,
        lambda: rng.choice(["a", "b, c", 'say "d"', "NA", "None", " e", "f;g", "two\nlines", "größe"], rows),
        lambda: rng.choice(["01", "02", "10"], rows),
        lambda: rng.choice(["1", "2", "3+", "?"], rows),
        lambda: rng.choice(["2024-01-31", "2023-12-01"], rows),
    ]
    table = pd.DataFrame({f"c{at}": makers[rng.integers(len(makers))]() for at in range(rng.integers(1, 6))})
    table = table.mask(rng.random(table.shape) < rng.choice([0, 0.2, 0.7]))
    return table.assign(last=rng.choice(["x", "y"], rows))


@pytest.mark.filterwarnings("ignore::copista.CopistaWarning")
@pytest.mark.parametrize("seed", range(40))
def test_a_clean_file_reads_as_pandas_reads_it(saved, seed):
    path = saved(random_table(np.random.default_rng(seed)).to_csv(index=seed % 3 == 0))
    pd.testing.assert_frame_equal(read_table(path), pd.read_csv(path), check_exact=True)


@pytest.mark.parametrize(
    ("cells", "note"),
    [
        (["01", "02"], 'codes such as "01"'),
        (["EU", "NA"], "was read as missing"),
        (["1.5 kg", "13.5 kg"], "with a unit"),
        (["cook", "Cook "], "differ only in letter case"),
        (["1", "2", "3", "about 4"], 'row 5 holds "about 4"'),
        (["'+ve", "'-ve"], "an apostrophe"),
    ],
)
def test_a_reading_that_may_surprise_is_kept_and_said(saved, cells, note):
    path = saved("a,b\n" + "".join(f"{cell},0\n" for cell in cells))
    with pytest.warns(CopistaWarning, match=note):
        pd.testing.assert_frame_equal(read_table(path), pd.read_csv(path))


def test_repeated_names_are_numbered_as_by_pandas(saved):
    path = saved("a,a,a.1\n1,2,3\n")
    with pytest.warns(CopistaWarning, match="more than one column"):
        pd.testing.assert_frame_equal(read_table(path), pd.read_csv(path))


@pytest.mark.parametrize("cell", ["-1,234.5", "-1.234,5", "-1\u00a0234,5", "(1234.5)", "1234.5-", "\u22121234.5"])
def test_spellings_of_a_number(saved, cell):
    with pytest.warns(CopistaWarning, match="read as numbers"):
        assert read_table(saved(f"a;b\n{cell};x\n7;y\n")).a.tolist() == [-1234.5, 7]


@pytest.mark.filterwarnings("ignore::copista.CopistaWarning")
@pytest.mark.parametrize(("other", "value"), [("0,5", 1234), ("0.5", 1.234)])
def test_another_column_settles_a_doubtful_mark(saved, other, value):
    assert read_table(saved(f"a;b\n1.234;{other}\n")).a.tolist() == [value]


@pytest.mark.parametrize("text", ["a;b\n1.234;x\n", 'a,b\n"1,234",x\n'])
def test_a_doubtful_mark_is_never_guessed(saved, text):
    with pytest.raises(InputError, match=r'column "a": row 2 .* decimals or thousands'):
        read_table(saved(text))


def test_points_read_as_thousands_are_said(saved):
    with pytest.warns(CopistaWarning, match='in "a", "b", numbers'):
        assert read_table(saved('a,b\n1.234,"0,5"\n')).a.tolist() == [1234]


@pytest.mark.filterwarnings("ignore::copista.CopistaWarning")
def test_a_workbooks_own_numbers_are_never_in_doubt(workbook):
    assert read_table(workbook(data=[["a", "b"], [1.234, "0,5"]])).iloc[0].tolist() == [1.234, 0.5]


@pytest.mark.filterwarnings("ignore::copista.CopistaWarning")
def test_a_workbooks_text_follows_its_other_text(workbook):
    path = workbook(data=[["stored", "typed", "other"], [0.25, "52.000", "0,5"]])
    assert read_table(path).iloc[0].tolist() == [0.25, 52_000, 0.5]


@pytest.mark.parametrize("error", ["#DIV/0!", "#VALUE!", "#NAME?", "#REF!", "#¡NUM!", "#WERT!", "#NV", "Err:502"])
def test_a_spreadsheets_error_among_numbers_is_missing(saved, error):
    with pytest.warns(CopistaWarning, match='in "a", spreadsheet errors'):
        frame = read_table(saved(f"a,tag\n1.5,#1\n{error},#SALE\n3,#1\n"))
    pd.testing.assert_frame_equal(frame, pd.DataFrame({"a": [1.5, None, 3], "tag": ["#1", "#SALE", "#1"]}))


def test_a_power_is_not_a_digit(saved):
    assert read_table(saved("a\n10²\n")).a.tolist() == ["10²"]


@pytest.mark.parametrize("blank", ["?", "-", ".", "Unknown"])
def test_a_sign_for_no_value_among_many_numbers_is_missing(saved, blank):
    path = saved("a,b\n" + "".join(f"{at / 4},x\n" for at in range(30)) + f"{blank},x\n")
    with pytest.warns(CopistaWarning, match="read as missing"):
        table = read_table(path)
    np.testing.assert_array_equal(table.a, [*np.arange(30) / 4, np.nan])
    assert read_table(path, Space.from_table(table)).a.equals(table.a)


def test_one_dirty_cell_does_not_turn_measurements_into_text(saved):
    with pytest.raises(InputError, match='row 32 holds "about 4"'):
        read_table(saved("a,b\n" + "".join(f"{at / 4},x\n" for at in range(30)) + "about 4,x\n"))
