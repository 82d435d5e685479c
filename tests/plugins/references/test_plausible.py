import numpy as np
import pytest

import copista
from copista.plugin import Evidence, Feedback, Scored, resolve

DICTIONARY = {
    "balance": {"type": "real", "min": 0, "max": 1e6, "missing": 0.05},
    "arrears": {"type": "integer", "min": 0, "max": 12, "special": [999]},
    "age": {"type": "integer", "min": 18, "max": 90},
    "job": {"type": "categorical", "levels": ["clerk", "cook", "nurse"]},
    "owner": {"type": "boolean"},
    "known": {"type": "real", "min": 0, "max": 1, "quantiles": [0, 0.9, 1]},
}
SPACE = copista.Space.from_dict(DICTIONARY)


def built(space=SPACE, seed=0):
    evidence = Evidence(space, np.empty((0, len(space.columns))), np.random.default_rng(seed))
    return resolve("reference", "plausible").build(evidence)


def drawn(distribution, space=SPACE):
    return space.decode(distribution.draw(8_000, np.random.default_rng(1)))


class Standin(Scored):
    size = 1

    def __init__(self, score):
        self.score = score

    def scores(self, points):
        return np.column_stack([np.zeros(len(points)), self.score(np.nan_to_num(points))])


def revised(distribution, score, shares=None):
    real_shares = shares and (lambda found: np.array(shares))
    feedback = Feedback(copy=Standin(score), classes=2, real_shares=real_shares, rng=np.random.default_rng(2))
    return distribution.revised(feedback)


def test_a_bare_amount_is_mostly_small_has_a_spike_at_zero_and_still_reaches_its_top():
    balance = drawn(built()).balance
    assert balance.median() < 2e5
    assert 0.1 < (balance == 0).mean() < 0.5
    assert (balance > 8e5).mean() > 0.01


def test_what_the_space_does_say_is_kept():
    rows = drawn(built())
    assert rows.balance.isna().mean() == pytest.approx(0.05, abs=0.01)
    assert (rows.arrears == 999).mean() == pytest.approx(0.05, abs=0.01)
    assert rows.known.median() == pytest.approx(0.9, abs=0.02)


def test_many_points_of_a_wide_table_are_in_no_columns_tail():
    space = copista.Space.from_dict({f"count {at}": {"type": "integer", "min": 0, "max": 50} for at in range(15)})
    rows = drawn(built(space), space)
    assert (rows <= rows.quantile(0.75)).all(axis=1).mean() > 0.2  # independent columns would give 0.02


def test_no_level_is_favoured_on_average_though_each_population_has_its_favourites():
    populations, rng = built(), np.random.default_rng(3)
    assert drawn(populations).job.value_counts(normalize=True).max() < 0.37
    commonest = [drawn(populations.one(rng)).job.value_counts(normalize=True).max() for _ in range(10)]
    assert np.mean(commonest) > 0.5


@pytest.mark.parametrize("seed", range(20))
def test_any_range_gives_valid_points_before_and_after_a_revision(seed):
    rng, columns = np.random.default_rng(seed), {}
    for name in "abcd":
        low = int(rng.choice([0, 1, -1, -5_000, 10**9]))
        high = low + int(rng.choice([0, 1, 2, 30, 10**6]))
        kind, unit = ("integer", 1) if rng.random() < 0.5 else ("real", float(rng.choice([1e-9, 1, 1e20])))
        columns[name] = {"type": kind, "min": low * unit, "max": high * unit, "missing": rng.choice([0, 0.3, 1])}
    space = copista.Space.from_dict(columns)
    first = built(space, seed)
    for distribution in (first, revised(first, lambda points: np.sign(points[:, 0] - points[:, 1]), (0.9, 0.1))):
        points = distribution.draw(300, rng)
        np.testing.assert_array_equal(space.snap(points), points)


@pytest.mark.parametrize(("shares", "least", "most"), [((0.95, 0.05), 0.02, 0.12), ((0.3, 0.7), 0.6, 0.8)])
def test_shares_move_the_column_that_decides_and_leave_the_others(shares, least, most):
    before = drawn(built())
    after = drawn(revised(built(), lambda points: np.sign(points[:, 0] - 1e5), shares))
    assert least < (after.balance > 1e5).mean() < most
    assert after.age.mean() == pytest.approx(before.age.mean(), abs=2)


def test_shares_show_which_level_is_common():
    after = drawn(revised(built(), lambda points: np.sign((points[:, 3] == 1) - 0.5), (0.3, 0.7)))
    assert (after.job == "cook").mean() > 0.55


def test_the_points_move_to_where_the_copy_has_its_cuts():
    def cut_within(low, high):
        steps = revised(built(), lambda points: np.searchsorted(np.linspace(low, high, 30), points[:, 0]) - 15.0)
        return drawn(steps).balance.median()

    assert cut_within(1e3, 3e4) < drawn(built()).balance.median() < cut_within(3e5, 8e5)


def test_constraints_that_only_a_corner_keeps_are_still_met():
    columns = {name: {"type": "real", "min": 0, "max": 100} for name in "xyz"}
    space = copista.Space.from_dict(columns, ["x > 85", "y > 85", "z > 85"])
    result = copista.copy(lambda rows: rows.x > 90, space, budget=300, seed=0, hypothesis="tree", threads=1)
    assert result.fidelity.error < 0.1


def test_it_is_the_default_only_where_a_column_is_bare(quick):
    def chosen(columns, **settings):
        result = quick(lambda rows: rows.known > 0.9, columns, budget=100, **settings)
        return result.model.provenance["settings"]["reference"]["name"]

    assert chosen(DICTIONARY) == "plausible"
    assert chosen({"known": DICTIONARY["known"]}, shares={True: 0.5}) == "correlated"
    rescaled = {"known": {"type": "real", "min": -1, "max": 1}, "job": DICTIONARY["job"]}
    assert (chosen(rescaled), chosen(rescaled, shares={True: 0.05})) == ("correlated", "plausible")


def test_skewed_rows_are_copied_better_than_with_even_columns():
    rng = np.random.default_rng(0)
    rows = copista.Space.from_dict({name: {"type": "real", "min": 0, "max": 60} for name in "abcdef"})
    space, rows = rows, rows.decode(np.minimum(rng.lognormal(size=(3_000, 6)), 60))

    def original(rows):
        return np.log1p(rows).sum(axis=1) > 5

    def error(**settings):
        result = copista.copy(original, space, budget=800, seed=0, hypothesis="boosted", threads=1, **settings)
        return np.mean(result.model.predict(rows) != original(rows))

    assert error(shares={True: round(original(rows).mean(), 2)}) < 0.6 * error(
        reference="correlated", objective="balanced"
    )
