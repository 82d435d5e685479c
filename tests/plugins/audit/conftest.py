import numpy as np
import pandas as pd
import pytest

import copista


def _people(size, seed):
    """`role` gives away `sex`, and nothing gives away `creed`."""
    rng = np.random.default_rng(seed)
    sex = rng.choice(["f", "m"], size, p=[0.4, 0.6])
    role = np.where(rng.random(size) < 0.8, np.where(sex == "f", "wife", "husband"), "single")
    columns = {"creed": rng.choice(["a", "b", "c"], size), "age": rng.integers(20, 60, size)}
    return pd.DataFrame({"sex": sex, "role": role, "skill": rng.random(size).round(3), **columns})


def _hirer(rows):
    assert list(rows) == ["sex", "role", "skill", "creed", "age"]
    return np.where(rows.skill > np.where(rows.sex == "m", 0.4, 0.6), "yes", "no")


@pytest.fixture(scope="session")
def hirer():
    return _hirer


@pytest.fixture
def rows():
    return _people(1_500, 1)


@pytest.fixture(scope="session")
def space():
    return copista.Space.from_table(_people(2_000, 0))


@pytest.fixture(scope="session")
def folder(tmp_path_factory, space):
    settings = {"budget": 4_000, "seed": 0, "threads": 1, "loop": "single-pass", "hypothesis": "tree"}
    folder = tmp_path_factory.mktemp("run")
    copista.copy(_hirer, space, exclude=["sex", "creed"], rows=_people(2_000, 0), folder=folder, **settings)
    return folder


@pytest.fixture
def model(folder):
    return copista.load(folder / "model.copista")
