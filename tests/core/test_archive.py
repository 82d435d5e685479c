import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier

import copista

GOLDEN = Path(__file__).parent / "golden"


@pytest.fixture
def saved(quick, disc, square, tmp_path):
    quick(disc, square).model.save(tmp_path / "m.copista")
    return tmp_path / "m.copista"


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(files["manifest.json"])
    change(manifest, files)
    files["manifest.json"] = json.dumps(manifest)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def npy(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


@pytest.mark.parametrize("form", ["linear", "network", "kernel", "bumps", "tree", "boosted"])
def test_version_1_opens_whole(form):
    model = copista.load(GOLDEN / f"{form}-v1.copista")
    expected = pd.read_csv(GOLDEN / "rows-v1.csv", keep_default_na=False, na_values=[""])
    assert model.predict(expected).tolist() == expected[form].tolist()
    assert model.predict_proba(expected)[:, 0] == pytest.approx(expected[f"{form} score"].to_numpy(), abs=1e-4)
    assert model.space == copista.Space.read(GOLDEN / "space-v1.toml")
    assert (model.provenance["settings"]["seed"], model.fidelity.size) == (0, 40)


@pytest.mark.parametrize("kind", ["bands", "number", "rules"])
def test_version_2_opens_whole(kind):
    model, expected = copista.load(GOLDEN / f"{kind}-v2.copista"), pd.read_csv(GOLDEN / "rows-v2.csv")
    assert model.predict(expected).tolist() == expected[kind].tolist()
    assert model.space.derived == {"ltv": "loan / value"}
    if kind != "rules":
        assert model.predict_scores(expected) == pytest.approx(expected[f"{kind} score"].to_numpy(), abs=1e-6)
        assert model.score_fidelity.size == 40


def test_version_3_opens_whole():
    expected = pd.read_csv(GOLDEN / "rows-v3.csv")
    for kind in ("formula", "gated"):
        assert copista.load(GOLDEN / f"{kind}-v3.copista").predict(expected).tolist() == expected[kind].tolist()
    given = copista.load(GOLDEN / "outputs-v3.copista").predict(expected)
    assert given.decision.tolist() == expected.decision.tolist()
    assert given.reasons.map(";".join).tolist() == expected.reasons.fillna("").tolist()
    assert given.price.equals(expected.price)


@pytest.mark.parametrize("path", sorted(GOLDEN.glob("*-v[12].copista")), ids=lambda path: path.stem)
def test_an_earlier_copy_answers_the_same_as_a_program_and_when_saved_again(path, tmp_path):
    model = copista.load(path)
    points = model.space.draw(500, np.random.default_rng(0))
    rows, last = model.space.decode(points), model.program.outputs[-1]
    values = model.program.evaluate(points)[last.name][:, 0]
    answers = [last.labels[int(code)] for code in values] if last.labels else values.tolist()
    model.save(tmp_path / "again.copista")
    assert answers == model.predict(rows).tolist() == copista.load(tmp_path / "again.copista").predict(rows).tolist()


def test_a_taught_copy_of_version_1_goes_on_learning():
    model, rows = (
        copista.load(GOLDEN / "taught-v1.copista"),
        pd.read_csv(GOLDEN / "rows-v1.csv", keep_default_na=False, na_values=[""]),
    )
    assert model.predict(rows).tolist() == rows.taught.tolist()
    size = model.size
    assert np.mean(model.partial_fit(rows, rows.taught).predict(rows) == rows.taught) > 0.9
    assert model.size == size


def test_a_saved_copy_keeps_everything(quick, lender, loans, fresh, tmp_path):
    model = quick(lender, loans, rows=fresh(loans, 200)).model
    model.save(tmp_path / "m.copista")
    loaded = copista.load(tmp_path / "m.copista")
    for name in ("space", "labels", "fidelity", "real_fidelity", "provenance", "size"):
        assert getattr(loaded, name) == getattr(model, name)
    assert loaded.provenance["settings"]["hypothesis"] == {"name": "tree", "max_leaves": None}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda manifest, files: manifest.update(version=99), "version 99.*upgrade copista"),
        (lambda manifest, files: manifest.update(labels=["one"]), "damaged"),
        (lambda manifest, files: manifest["form"].update(kind="os.system"), "damaged"),
        (lambda manifest, files: files.pop("arrays/0.npy"), "damaged"),
        (lambda manifest, files: files.update({"arrays/0.npy": npy(np.array([print]))}), "allow_pickle"),
        (lambda m, files: files.update({m["form"]["left"]["array"]: npy(np.zeros(9, int))}), "after its parent"),
    ],
)
def test_a_bad_file_is_refused(saved, change, cause):
    with pytest.raises(copista.InputError, match=cause):
        copista.load(rewritten(saved, change))


def test_a_cut_or_absent_file_is_refused(saved):
    saved.write_bytes(saved.read_bytes()[:-200])
    with pytest.raises(copista.InputError, match="damaged"):
        copista.load(saved)
    with pytest.raises(copista.InputError, match="cannot read"):
        copista.load(saved.with_name("absent.copista"))


def test_a_file_that_unpacks_past_the_limit_is_refused_unread(saved):
    with zipfile.ZipFile(saved, "a") as archive:
        archive.writestr("arrays/99.npy", b"")
        archive.getinfo("arrays/99.npy").file_size = 5 * 2**30
    with pytest.raises(copista.InputError, match="over 4 GiB"):
        copista.load(saved)


def test_a_copy_without_a_form_leaves_an_earlier_file_alone(quick, disc, square, saved):
    with pytest.raises(copista.CopistaError, match="no plain form"):
        quick(disc, square, hypothesis=KNeighborsClassifier()).model.save(saved)
    assert copista.load(saved).size
