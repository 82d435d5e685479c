import uuid
import zipfile

import numpy as np
import pandas as pd
import pytest

import copista
from copista import CopistaWarning, InputError, Space
from copista_plugins.tables.reading import read_table

pytestmark = pytest.mark.filterwarnings("error::copista.CopistaWarning")
RNG = np.random.default_rng(0)
PEOPLE = [f"{first} {last}" for first in ("Maria", "John", "Oluwa", "Priya") for last in ("Smith", "Brandt", "Kos")]
NUMBERS = RNG.integers(10**8, 10**9, 40).tolist()
WORDS = ["".join(RNG.choice(list("bcdfg"), 7)) for _ in range(40)]


def repeated(values):
    return pd.Series(values).repeat(5).reset_index(drop=True)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("a", [f"{word}@example.org" for word in WORDS]),
        ("a", ["only@example.org"]),
        ("a", [f"GB29 NWBK 6016 {number}" for number in NUMBERS[:3]]),
        ("a", [f"(555) 010-{number % 9000 + 1000}" for number in NUMBERS]),
        ("a", [f"+34 6{number}" for number in NUMBERS]),
        ("a", [f"06 12 34 {at} {at + 7}" for at in range(10, 50)]),
        ("a", [f"078-05-{number % 9000 + 1000}" for number in NUMBERS]),
        ("a", [f"00{number}" for number in NUMBERS]),
        ("a", [f"C{at:05}" for at in range(40)]),
        ("a", [f"user_{at}" for at in range(40)]),
        ("a", [str(uuid.UUID(bytes=RNG.bytes(16))) for _ in range(9)]),
        ("a", [f"192.0.2.{at}" for at in range(40)]),
        ("a", [f"{at + 1} {word.title()} Street" for at, word in enumerate(WORDS)]),
        ("a", PEOPLE),
        ("a", pd.Categorical(PEOPLE[:2], PEOPLE)),
        ("Surname", WORDS[:4]),
        ("customer_name", WORDS[:4]),
        ("patient", WORDS),
        ("billing_address", WORDS),
        ("ssn", NUMBERS[:2]),
        ("a", NUMBERS),
        ("a", [*NUMBERS, None]),
        ("a", [0, *NUMBERS]),
        ("a", pd.Categorical(NUMBERS)),
        ("a", pd.array(NUMBERS, "Int64")),
        ("a", [4 * 10**18 + number * 10**4 + 1 for number in NUMBERS]),
        ("CustomerID", range(1, 41)),
        ("account no.", [number // 10**4 for number in NUMBERS[:3]]),
        ("session_id", [number // 10**3 for number in NUMBERS]),
        ("home phone", [number // 100 for number in NUMBERS]),
    ],
)
def test_no_identifier_is_stored_although_it_repeats(name, values):
    table = pd.DataFrame({name: repeated(values)})
    with pytest.warns(CopistaWarning, match=f'identifiers or free text: "{name}"'):
        space = Space.from_table(table)
    assert (space.columns[0].type, space.columns[0].value) in (("constant", "(text)"), ("constant", 0))
    assert str(space.decode(space.encode(table))[name].dtype) == str(table[name].dtype)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("telephone", ["yes", "none"]),
        ("phone", ["iPhone", "Android"]),
        ("has_email", [0, 1]),
        ("Street", ["Pave", "Grvl"]),
        ("automobile", WORDS),
        ("claim_num", range(15)),
        ("index", range(80, 130)),
        ("month", ["Jan-2018", "Jan-2019", "Feb-2019"]),
        ("region_id", range(1, 51)),
        ("product_name", WORDS),
        ("customer", ["new", "returning"]),
        ("state", ["New York", "Virginia", "North Carolina", "Georgia", "Washington"]),
        ("job", ["Sales Manager", "Senior Engineer", "Truck Driver"]),
        ("zip", [f"{number % 10**5:05}" for number in NUMBERS]),
        ("band", ["0-99999", "100000-249999", "250000-999999", "1000000+"]),
        ("month", ["2024-01-01", "2024-02-01"]),
        ("LOAN", [number // 10**4 for number in NUMBERS]),
        ("number_of_accounts", range(30)),
        ("revenue", NUMBERS),
        ("a", [number // 1000 * 1000 for number in NUMBERS]),
        ("a", RNG.lognormal(16, 2, 200).astype(int)),
        ("a", [1_700_000_000 + number // 100 for number in NUMBERS]),
        ("a", range(20240101, 20240131)),
    ],
)
def test_categories_and_amounts_are_described(name, values):
    assert Space.from_table({name: repeated(values)}).columns[0].type in ("categorical", "integer")


@pytest.mark.parametrize("as_column", [pd.Series, pd.Categorical])
def test_a_stray_address_among_levels_is_left_out(as_column):
    with pytest.warns(CopistaWarning, match="personal data"):
        space = Space.from_table({"channel": as_column(["post", "phone", "web"] * 9 + ["ask ann@example.org"])})
    assert space.columns[0].levels == ("phone", "post", "web")


def test_a_column_can_be_kept_by_name():
    table = pd.DataFrame({"agent": repeated(PEOPLE)})
    assert set(Space.from_table(table, keep=["agent"]).columns[0].levels) == set(PEOPLE)
    with pytest.raises(InputError, match='Did you mean "agent"'):
        Space.from_table(table, keep=["agnet"])


def test_no_file_of_a_run_holds_an_identifier(tmp_path, saved):
    emails = [f"{word}@example.org" for word in WORDS]
    table = pd.DataFrame({"email": repeated(emails), "account": repeated(NUMBERS), "amount": RNG.random(200)})
    with pytest.warns(CopistaWarning, match="identifiers"):
        space = Space.from_table(table)
    assert read_table(saved(table.to_csv(index=False)), space).account.equals(table.account)

    settings = {"budget": 500, "hypothesis": "tree", "seed": 0, "threads": 1, "folder": tmp_path / "run"}
    copista.copy(lambda rows: rows.amount > 0.5, space, rows=table, **settings)
    stored = b"".join(path.read_bytes() for path in (tmp_path / "run").iterdir() if path.is_file())
    stored += zipfile.ZipFile(tmp_path / "run" / "model.copista").read("manifest.json")
    secrets = [str(value).encode() for value in emails + NUMBERS] + [np.float64(value).tobytes() for value in NUMBERS]
    assert not [secret for secret in secrets if secret in stored]
