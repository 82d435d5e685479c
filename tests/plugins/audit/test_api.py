import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import copista
from copista_plugins.cli.shell import main


def test_a_proxy_is_named_and_an_independent_column_has_none(hirer, model, space, rows):
    audit = copista.audit(hirer, model, space, rows=rows)
    sex, creed = audit.columns["sex"].leakage, audit.columns["creed"].leakage
    assert (sex.proxies, sex.chance) == (["role"], 0.5)
    assert sex.balanced_accuracy.value == pytest.approx(0.9, abs=0.03)  # sure of 8 in 10, and guessing at the rest
    assert sex.associations[0].strength == pytest.approx(0.8**0.5, abs=0.03)
    assert (creed.proxies, creed.remains) == ([], False)
    assert creed.balanced_accuracy.value == pytest.approx(creed.chance, abs=0.04)
    assert 'Proxies remain: dropping "sex" has not made the copy fair' in str(audit)
    assert "no proxy was found" in audit.columns["creed"].verdict


def test_columns_that_leak_only_together_are_found(model, rows):
    rows["caste"] = (rows.skill > 0.5) ^ (rows.age >= 40)
    column = copista.audit(None, model, rows=rows, protected=["caste"]).columns["caste"]
    assert (column.leakage.proxies, column.leakage.remains) == ([], True)
    assert "its other columns together" in column.verdict


def test_each_groups_figures_are_its_rows_own(hirer, model, space, rows):
    truth = np.where(rows.skill > 0.5, "yes", "no")
    column = copista.audit(hirer, model, space, rows=rows, labels=truth, protected=["sex"]).columns["sex"]
    for group in column.groups:
        member = (rows.sex == group.name).to_numpy()
        assert group.size == member.sum()
        for figures, said in ((group.original, hirer(rows)), (group.copy, model.predict(rows))):
            counted = {
                "selection_rate": said[member] == "yes",
                "accuracy": said[member] == truth[member],
                "false_positive_rate": said[member & (truth == "no")] == "yes",
                "false_negative_rate": said[member & (truth == "yes")] == "no",
            }
            for name, hits in counted.items():
                assert (figures[name].value, figures[name].size) == (pytest.approx(hits.mean()), len(hits))
                assert figures[name].lower <= figures[name].value < figures[name].upper
    assert column.gaps["original"] == pytest.approx(0.2, abs=0.05)


def test_flips(recorded, hirer, model, space, rows):
    original = recorded(hirer)
    audit = copista.audit(original, model, space, rows=rows, protected=["sex", "creed", "skill"])
    sex, creed, skill = audit.columns.values()
    assert sex.original_flips.value == pytest.approx(rows.skill.between(0.4, 0.6, "right").mean())
    assert sex.copy_flips.value == creed.original_flips.value == 0
    assert skill.copy_flips.value > 0.4
    assert "The copy reads" in skill.verdict
    assert audit.queries == original.queries == 4 * len(rows)


def test_a_budget_samples_the_rows(recorded, hirer, folder, rows):
    original = recorded(hirer)
    audit = copista.audit(original, folder, rows=rows, budget=500)
    assert audit.queries == original.queries == 3 * audit.rows == 498


def test_a_changed_row_that_breaks_a_constraint_is_not_sent(recorded, hirer, model, space, rows):
    original, rows = recorded(hirer), rows[rows.age > 50 * rows.skill]
    audit = copista.audit(original, model, space.constrained(["age > 50 * skill"]), rows=rows, protected=["age"])
    assert (original.rows.age > 50 * original.rows.skill).all()
    assert 0 < audit.columns["age"].original_flips.size < len(rows)


def test_numbers_missing_values_and_many_levels_make_groups(hirer, model, space, rows):
    rng = np.random.default_rng(0)
    rows["born"] = pd.Timestamp("1970-01-01") + pd.to_timedelta(rng.integers(9_000, size=len(rows)), "D")
    rows["town"] = [None if at % 10 == 0 else f"t{at}" for at in range(len(rows))]
    rows["land"] = "ES"
    found = copista.audit(hirer, model, space, rows=rows, protected=["age", "born", "town", "land"]).columns
    assert [group.name[:2] for group in found["age"].groups][::3] == ["20", "51"]
    assert [group.size for group in found["born"].groups] == pytest.approx([375] * 4, abs=2)
    assert [(group.name, group.size) for group in found["town"].groups[-2:]] == [
        ("missing", 150),
        ("1,340 others", 1340),
    ]
    assert (found["land"].leakage, found["land"].copy_flips, found["land"].gaps["copy"]) == (None, None, None)


def test_a_space_with_its_levels_in_another_order_gives_the_same_figures(model, space, rows):
    columns = space.to_dict()
    columns["role"] = {"type": "categorical", "levels": columns["role"]["levels"][::-1]}
    one, other = (copista.audit(None, model, given, rows=rows, protected=["sex"]) for given in (space, columns))
    assert one.columns["sex"].groups == other.columns["sex"].groups


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"space": None}, 'space: give one that has "sex", "creed"'),
        ({"rows": None}, "synthetic points cannot show a proxy"),
        ({"copy": "hirer"}, "copy: must be a copy"),
        ({"protected": ["Sex"]}, 'Did you mean "sex"'),
        ({"protected": "sex"}, "must be a list"),
        ({"labels": "role"}, "labels: none of .* is among the copy's classes"),
        ({"labels": "hired"}, 'no column "hired"'),
        ({"labels": ["yes"]}, "one label for each of 1,500 rows"),
        ({"positive": "Yes"}, "positive: must be one of"),
        ({"budget": 5}, "budget: must be at least 100"),
    ],
)
def test_faults_cost_no_query(recorded, hirer, model, space, rows, settings, message):
    original = recorded(hirer)
    with pytest.raises(copista.InputError, match=message):
        copista.audit(original, **{"copy": model, "space": space, "rows": rows, **settings})
    assert not original.queries


def test_the_command_audits_a_log_in_a_file(hirer, folder, model, rows, tmp_path):
    rows = rows.assign(said=hirer(rows), due=np.where(rows.skill > 0.5, "yes", "no"))
    rows.to_csv(tmp_path / "rows.csv", index=False)
    expected = copista.audit("said", model, rows=rows, labels="due", positive="no").to_dict()
    for copy in (folder, folder / "model.copista"):
        arguments = [str(copy), str(tmp_path / "rows.csv"), "--oracle", "said", "--labels", "due", "--positive", "no"]
        printed = json.loads(CliRunner().invoke(main, ["audit", *arguments, "--json"], catch_exceptions=False).stdout)
        assert (printed["queries"], printed["columns"][0]["original_flips"]) == (0, None)
        assert printed["columns"][0]["groups"] == expected["columns"][0]["groups"]


def test_a_polars_frame_is_read_by_name(hirer, folder, rows):
    import polars

    swapped = polars.from_pandas(rows[rows.columns[::-1]])
    one, other = (copista.audit(hirer, folder, rows=table, protected=["sex"]) for table in (rows, swapped))
    assert one.to_dict() == other.to_dict()


def test_a_copy_of_scores_is_audited_by_its_rule_and_a_plain_number_is_refused(space, rows):
    def chance(rows):
        return 1 / (1 + np.exp(2 - 4 * rows.skill - (rows.sex == "m")))

    settings = {"budget": 200, "seed": 0, "learn_from": "scores", "hypothesis": "logistic", "loop": "single-pass"}
    banded = {"name": "python", "model": chance, "threshold": [0.3, 0.7], "labels": ["no", "maybe", "yes"]}
    result = copista.copy(banded, space, **settings)
    expected = (chance(rows) >= 0.7).groupby(rows.sex).mean().tolist()
    for original in (banded, chance, chance(rows)):
        audit = copista.audit(original, result, rows=rows, protected=["sex"], positive="yes")
        assert [group.original["selection_rate"].value for group in audit.columns["sex"].groups] == expected
    with pytest.raises(copista.InputError, match="copy: gives a plain number"):
        copista.audit(chance, copista.copy(chance, space, **settings), rows=rows, protected=["sex"])


def shape(value):
    if isinstance(value, dict):
        return {key: shape(item) for key, item in value.items()}
    return [shape(value[0])] if isinstance(value, list) else type(value).__name__.replace("int", "float")


def test_the_json_keeps_its_shape(hirer, folder, rows):
    found = copista.audit(hirer, folder, rows=rows, labels=hirer(rows), protected=["sex"]).to_dict()
    golden = json.loads(Path(__file__).with_name("audit-1.json").read_text())
    assert shape(json.loads(json.dumps(found, allow_nan=False))) == shape(golden)
