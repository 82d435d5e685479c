import json
import shutil

import numpy as np
import pytest

import copista

ODD = [
    "say \"hi\" 'x'",
    "*/ '); --",
    "<b>bold</b>",
    "</script><i>",
    "=SUM(A1)",
    "select",
    "größe 収入 دخل",
    r"$\frac$",
    "{{ 7*7 }} &amp;",
]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Opens a file, and sees that it logs nothing and asks for nothing but itself."""
    page, messages, requests = browser.new_page(), [], []
    page.on("console", lambda message: messages.append(message.text))
    page.on("pageerror", lambda error: messages.append(error.message))
    page.on("request", lambda request: requests.append(request.url))

    def opened(path, width=1200):
        page.set_viewport_size({"width": width, "height": 900})
        page.goto(path.as_uri(), wait_until="networkidle")
        page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
        assert messages == []
        assert {url for url in requests if not url.startswith("data:")} == {path.as_uri()}
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        return page

    yield opened
    page.close()


@pytest.fixture(scope="module")
def full_report(make, lender, space):
    rows = space.decode(space.draw(400, np.random.default_rng(0)))
    folder = make(budget=3000, loop="alternating", capacity={"name": "tolerance", "epsilon": 0.02}, rows=rows)
    log = space.decode(space.draw(400, np.random.default_rng(1)))
    return folder, copista.report(folder, rows=log, answers=lender().predict(log), original=lender(), budget=2000)


@pytest.mark.parametrize("width", [1200, 360])
def test_a_full_report_opens_offline_and_fits(visit, full_report, width):
    folder, figures = full_report
    page = visit(folder / "report.html", width)

    assert json.loads(page.text_content("#figures")) == figures
    assert page.locator("section").first.get_attribute("id") == "verdict"
    assert f"{figures['result']['real_fidelity']['error']:.2%}" in page.inner_text(".verdict")
    assert [plot.bounding_box()["width"] > 250 for plot in page.locator("svg").all()] == [True] * 4
    assert page.locator("section").nth(1).get_attribute("id") == "description"
    (table,) = figures["tables"]
    assert page.locator("#description tbody th").all_inner_texts() == [line["when"] for line in table["lines"]]
    assert len(table["lines"]) == copista.load(folder).size
    assert sum(line["rows"] for line in table["lines"]) == figures["validation"]["size"]


def test_odd_names_stay_text(visit, make):
    columns = {name: {"type": "real", "min": 0, "max": 1} for name in ODD}
    columns[ODD[2]] = {"type": "categorical", "levels": ODD}

    def original(rows):
        return np.array(ODD)[(rows[ODD[2]].cat.codes + (rows[ODD[7]] > 0.5)) % len(ODD)]

    folder = make(original, columns, hypothesis={"name": "tree", "max_leaves": 12})
    figures = copista.report(folder, columns=[ODD[7], ODD[2]])
    page = visit(folder / "report.html", 360)

    assert json.loads(page.text_content("#figures")) == figures
    assert not page.locator("b:text('bold'), i:not(.legend i), script:not(#figures)").count()
    assert sorted(page.locator("#influence tbody th").all_text_contents()) == sorted(ODD)
    assert sorted(page.locator("#volumes tbody th").all_text_contents()) == sorted(f"“{name}”" for name in ODD)
    assert {ODD[7], ODD[2], ODD[4], ODD[6]} <= set(page.locator("#slice svg text").all_text_contents())
    rules = [region["rule"] for region in figures["regions"][0]["regions"]]
    assert page.locator(".regions code").all_text_contents() == rules != []


def test_a_result_shows_in_a_notebook_and_leaves_its_host_alone(visit, space, tmp_path):
    def original(rows):
        return np.where(rows.debt + rows.idle / 5 > 1, ODD[2], ODD[3])

    result = copista.copy(original, space, budget=1000, seed=0, loop="single-pass", hypothesis="tree", threads=1)
    cell = tmp_path / "cell.html"
    cell.write_text(f'<!doctype html><meta charset="utf-8"><h3 id="host">x</h3>{result._repr_html_()}', "utf-8")
    page = visit(cell)

    assert f"to {result.outlook.upper:.2%}" in page.inner_text(".verdict")
    assert f"at most {result.fidelity.upper:.2%}" in page.inner_text(".verdict + p")
    assert "no promise about real rows" in page.inner_text(".copista")
    assert set(page.locator("tbody th").all_text_contents()) == {f"“{ODD[2]}”", f"“{ODD[3]}”"}
    assert page.evaluate("getComputedStyle(host).fontSize") == "18.72px"
