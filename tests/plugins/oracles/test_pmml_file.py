"""A PMML file as an original."""

import shutil

import numpy as np
import pandas as pd
import pytest

import copista
from copista.plugin import resolve

pytest.importorskip("pypmml")
pytestmark = pytest.mark.skipif(not shutil.which("java"), reason="no Java")

DOCUMENT = """<PMML xmlns="http://www.dmg.org/PMML-4_4" version="4.4"><Header/>
<DataDictionary>
  <DataField name="age" optype="continuous" dataType="integer">
    <Interval closure="closedClosed" leftMargin="18" rightMargin="90"/></DataField>
  <DataField name="job" optype="categorical" dataType="string"><Value value="cook"/><Value value="vet"/></DataField>
  <DataField name="y" optype="categorical" dataType="string"><Value value="no"/><Value value="yes"/></DataField>
</DataDictionary>
<RegressionModel functionName="classification" normalizationMethod="softmax">
  <MiningSchema><MiningField name="age"/><MiningField name="job"/>
    <MiningField name="y" usageType="target"/></MiningSchema>
  <RegressionTable intercept="-4.05" targetCategory="yes"><NumericPredictor name="age" coefficient="0.1"/>
    <CategoricalPredictor name="job" value="vet" coefficient="1"/></RegressionTable>
  <RegressionTable intercept="0" targetCategory="no"/>
</RegressionModel></PMML>"""
ROWS = pd.DataFrame({"age": [40, 41, 31], "job": ["cook", "cook", "vet"]})


@pytest.fixture
def path(tmp_path):
    (tmp_path / "model.pmml").write_text(DOCUMENT)
    return tmp_path / "model.pmml"


def test_the_space_is_drafted_from_the_data_dictionary(path):
    assert resolve("oracle", path).draft_columns() == {
        "age": {"type": "integer", "min": 18, "max": 90},
        "job": {"type": "categorical", "levels": ["cook", "vet"]},
    }


def test_its_labels_and_its_probabilities_are_copied_from_the_path_alone(path):
    space = resolve("oracle", path).draft_columns()
    assert copista.copy(path, space, budget=300, seed=0).model.predict(ROWS).tolist() == ["no", "yes", "yes"]
    model = copista.copy(str(path), space, budget=400, seed=0, learn_from="scores").model
    scores = model.predict_scores(ROWS)[:, model.labels.index("yes")]
    assert np.allclose(scores, 1 / (1 + np.exp([0.05, -0.05, -0.05])), atol=1e-3)


def test_an_export_can_be_asked_again(tmp_path, path):
    space = resolve("oracle", path).draft_columns()
    model = copista.copy(lambda rows: np.where(rows.age > 40, "b", "a"), space, budget=300, seed=0).model
    model.export(tmp_path / "copy.pmml")
    assert resolve("oracle", tmp_path / "copy.pmml").predict(ROWS) == ["a", "b", "a"]


def test_a_field_that_the_space_lacks_is_named_before_any_query(path):
    with pytest.raises(copista.InputError, match=r'takes the field "age".*"Age"'):
        copista.copy(path, {"Age": {"type": "integer", "min": 18, "max": 90}}, budget=100)
