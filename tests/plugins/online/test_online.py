import numpy as np
import pytest

import copista

SPACE = copista.Space.from_dict({name: {"type": "real", "min": -1, "max": 1} for name in "xyz"})
LEARNERS = ["logistic", {"name": "mlp", "layers": [24, 12], "activation": "selu", "epochs": 8}]


def original(rows):
    return np.where(rows.x + rows.y > 0, "approve", "decline")


@pytest.fixture(params=LEARNERS, ids=["logistic", "mlp"])
def loaded(request, quick, tmp_path):
    quick(original, SPACE, hypothesis=request.param).model.save(tmp_path / "m.copista")
    return copista.load(tmp_path / "m.copista")


def teach(model, policy, rows, calls=20):
    for some in np.array_split(np.arange(len(rows)), calls):
        model.partial_fit(rows.iloc[some], policy(rows.iloc[some]))


def test_a_new_class_is_learned_and_the_old_ones_are_kept(loaded, fresh, tmp_path):
    def policy(rows):
        return np.where(rows.z > 0.7, "refer", original(rows))

    rows = fresh(SPACE)
    teach(loaded, policy, rows[:2000])
    due, said = policy(rows[2000:]), loaded.predict(rows[2000:])
    assert loaded.classes_.tolist() == ["approve", "decline", "refer"]
    assert np.mean(said[due == "refer"] == "refer") > 0.75
    assert np.mean(said[due != "refer"] == due[due != "refer"]) > 0.94

    loaded.save(tmp_path / "taught.copista")
    again = copista.load(tmp_path / "taught.copista")
    for model in (loaded, again):
        teach(model, policy, rows[:100], calls=1)
    assert np.array_equal(again.predict_proba(rows), loaded.predict_proba(rows))


def test_rows_of_the_new_class_alone_do_not_take_over(loaded, fresh):
    rows = fresh(SPACE)
    teach(loaded, lambda some: ["refer"] * len(some), rows[rows.z > 0.7])
    assert np.mean(loaded.predict(rows[rows.z > 0.8]) == "refer") > 0.6
    assert np.mean(loaded.predict(far := rows[rows.z < 0.3]) == original(far)) > 0.96


def test_a_drifted_boundary_is_followed(loaded, fresh):
    def policy(rows):
        return np.where(rows.x + rows.y > 0.4, "approve", "decline")

    rows = fresh(SPACE)
    before = np.mean(loaded.predict(rows) != policy(rows))
    teach(loaded, policy, rows[:3000], calls=30)
    assert np.mean(loaded.predict(rows) != policy(rows)) < before / 2


def test_a_taught_copy_claims_no_fidelity(loaded, fresh):
    teach(loaded, original, fresh(SPACE, 60), calls=3)
    assert loaded.fidelity is None
    assert loaded.provenance["changes"] == [{"by": "partial_fit", "calls": 3, "rows": 60}]


def test_bad_labels_leave_the_copy_alone(loaded, fresh):
    with pytest.raises(copista.InputError):
        loaded.partial_fit(fresh(SPACE, 10), ["approve"] * 9)
    assert loaded.fidelity is not None


def test_trees_cannot_learn(quick, fresh):
    with pytest.raises(copista.CopistaError, match='"logistic" or "mlp"'):
        quick(original, SPACE).model.partial_fit(fresh(SPACE, 2), ["approve", "decline"])
