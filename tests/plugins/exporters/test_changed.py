"""What is done to a copy reaches its exports. `export` runs each file, and compares its labels with `predict`'s."""

import numpy as np
import pytest

import copista

SPACE = copista.Space.from_dict(
    {
        "gender": {"type": "categorical", "levels": ["woman", "man"]},
        "skill": {"type": "real", "min": 0, "max": 1},
        "hours": {"type": "real", "min": 0, "max": 1},
    }
)


def hirer(rows):
    return np.where(rows.skill + rows.hours / 2 + 0.2 * (rows.gender == "man") > 0.9, "hire", "pass")


CARD = {"name": "scorecard", "teacher": "logistic", "points": 2_000}


@pytest.fixture(scope="module", params=["logistic", {"name": "boosted", "rounds": 20}, CARD], ids=str)
def changed(request, tmp_path_factory):
    """A saved copy without the column "gender", whose operating point is moved after it is loaded."""
    folder = tmp_path_factory.mktemp("run")
    settings = {"budget": 800, "seed": 0, "loop": "single-pass", "threads": 1, "exclude": ["gender"]}
    copista.copy(hirer, SPACE, hypothesis=request.param, folder=folder, **settings)
    model = copista.load(folder / "model.copista")
    rows = SPACE.decode(SPACE.draw(1_000, np.random.default_rng(1)))
    before = model.predict(rows)
    model.set_operating_point(rows, np.where(rows.skill + rows.hours / 2 > 0.5, "hire", "pass"), recall="equal")
    assert np.mean(model.predict(rows) != before) > 0.05
    return model


def test_an_export_has_the_operating_point_and_no_excluded_column(export, changed):
    exported = export(changed)  # it is run on rows that lack the column
    assert exported.agreement > 0.99
    assert not any(word in exported.path.read_bytes() for word in (b"gender", b"woman"))
