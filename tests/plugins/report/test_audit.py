import html

import numpy as np
import pytest

import copista

pytestmark = pytest.mark.filterwarnings("ignore:.*outside the space's range")


@pytest.fixture(scope="module")
def rows(space):
    """Cooks are those with an `idle` of 0."""
    rows = space.decode(space.draw(1_200, np.random.default_rng(1)))
    return rows.assign(idle=np.where(rows.job == "cook", 0, rows.idle.clip(lower=1)))


@pytest.fixture(scope="module")
def fair(make, rows):
    return make(exclude=["job"], parity="job", rows=rows, hypothesis="logistic")


def text_of(folder):
    return " ".join(html.unescape((folder / "report.html").read_text("utf-8").split("<script")[0]).split())


def test_the_rows_that_judged_the_copy_are_audited_at_no_query(fair):
    figures = copista.report(fair)
    audit, price = figures["audit"], figures["result"]["parity"]
    assert (audit["rows"], figures["queries"]) == (price["size"], 0)
    assert audit["columns"][0]["gaps"] == pytest.approx({"original": price["original_gap"], "copy": price["gap"]})
    for words in ('It can still tell the groups by "idle"', "even a perfect copy", "The price is a fidelity error"):
        assert words in text_of(fair)


def test_given_rows_share_the_budget_and_their_text_stays_text(fair, rows, lender):
    original, rows = lender(), rows.assign(clan=np.where(rows.debt > 0.5, "<script>", "</td>"))
    labels = lender().predict(rows)
    figures = copista.report(fair, rows=rows, labels=labels, protected=["clan"], original=original, budget=1_000)
    assert figures["audit"]["queries"] == 500
    assert figures["queries"] == original.rows <= 1_000
    assert "False negative rate" in text_of(fair)
    assert (fair / "report.html").read_text("utf-8").count("<script") == 1


def test_a_copy_with_no_real_rows_is_said_to_be_unaudited(make):
    folder = make(exclude=["job"], budget=1_000)
    assert copista.report(folder)["audit"] is None
    assert "has not been audited" in text_of(folder)
    with pytest.raises(copista.InputError, match="rows: are required"):
        copista.report(folder, protected=["job"])


def test_a_copy_that_was_changed_gets_no_report(make, rows, lender):
    path = make(hypothesis="logistic", budget=500) / "model.copista"
    copista.load(path).partial_fit(rows, lender().predict(rows)).save(path)
    with pytest.raises(copista.InputError, match="has been changed since its run"):
        copista.report(path.parent)
