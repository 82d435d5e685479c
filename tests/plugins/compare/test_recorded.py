import numpy as np
import pytest

import copista

QUICK = {"seed": 0, "loop": "single-pass", "hypothesis": {"name": "tree", "max_leaves": 4}, "threads": 1}
GRID = {name: {"type": "integer", "min": 0, "max": 59} for name in "ab"}


def diagonal(rows):
    return rows.a > rows.b


def test_a_folder_shows_a_change_that_its_copy_hides(original, flipped, space, tmp_path):
    result = copista.copy(original, space, budget=20_000, folder=tmp_path, reference="correlated", **QUICK)  # even ages
    changed = flipped(lambda rows: (rows.age > 85) & (rows.job == "cook"))
    assert copista.compare(tmp_path, original).changed is False
    assert copista.compare(changed, result, budget=1000, seed=0).changed is False
    comparison = copista.compare(tmp_path, changed, seed=0)
    assert comparison.changed is True
    assert set(comparison.regions[0].conditions) == {"age", "job"}
    assert copista.compare(tmp_path, changed, budget=50).fidelity.size == 50


@pytest.mark.parametrize("budgets", [[3000], [4000], [1000, 3000], [3000, 3000]])
def test_a_folder_gives_back_the_figure_of_its_latest_copy(tmp_path, budgets):
    """Points are drawn twice here, or met in training, or listed; and a later run learns from an earlier's judges."""
    for seed, budget in enumerate(budgets):
        result = copista.copy(diagonal, GRID, budget=budget, folder=tmp_path, **QUICK | {"seed": seed})
    again = copista.compare(tmp_path, result).fidelity
    assert (again.size, again.error, again.exact) == (
        result.fidelity.size,
        result.fidelity.error,
        result.fidelity.exact,
    )


def test_an_original_that_was_noisy_in_its_run_is_not_called_changed(original, flipped, space, tmp_path):
    rng = np.random.default_rng(0)
    noisy = flipped(lambda rows: rng.random(len(rows)) < 0.05)
    with pytest.warns(copista.CopistaWarning, match="changed its mind"):
        copista.copy(noisy, space, budget=3000, folder=tmp_path, **QUICK)
    assert copista.compare(tmp_path, noisy).changed is False
    assert copista.compare(tmp_path, flipped(lambda rows: rows.owner)).changed is True


def test_a_folder_takes_no_other_rows(tmp_path):
    copista.copy(diagonal, GRID, budget=100, folder=tmp_path, **QUICK)
    with pytest.raises(copista.InputError, match="brings its own space and rows"):
        copista.compare(tmp_path, diagonal, rows={"a": [1], "b": [2]})


def test_drawn_points_keep_the_constraints_of_a_copys_space():
    def strict(rows):
        assert (rows.a + rows.b < 70).all()
        return diagonal(rows)

    result = copista.copy(strict, copista.Space.from_dict(GRID, ["a + b < 70"]), budget=1000, **QUICK)
    assert copista.compare(strict, result, budget=500, seed=0).changed is False
