"""An original in a PMML file, which pypmml evaluates on Java."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self
from xml.etree import ElementTree

import attrs
import pandas as pd
import pypmml

from copista import InputError, OracleError
from copista.features import suggestion
from copista.plugin import setting
from copista_plugins.oracles.base import InFile, Predict
from copista_plugins.oracles.cells import plain_rows, text_names

_NO_INTEGER = -(2**63)  # what pypmml gives for an integer, if the row is invalid


@attrs.frozen
class Pmml(InFile):
    """Evaluates a PMML file. A row for which it gives no result is a rejected row."""

    output: str | None = setting(None, help="the output field to copy; by default the model's predicted value")

    def _for_labels(self) -> Self | None:
        return None if self.output else self

    def draft_columns(self) -> dict[str, dict[str, Any]]:
        """From the data dictionary's entries for the fields that the model takes."""
        return {name: _draft(field) for name, field in self._input_fields().items()}

    def _input_fields(self) -> dict[str, ElementTree.Element]:
        try:
            root = ElementTree.parse(self.path).getroot()
        except ElementTree.ParseError as error:
            raise InputError(f"{self.path} cannot be read as PMML: {error}") from None
        if (schema := root.find("*/{*}MiningSchema")) is None:
            raise InputError(f"{self.path} holds no PMML model")
        active = {field.get("name") for field in schema if field.get("usageType", "active") == "active"}
        fields = root.iterfind("{*}DataDictionary/{*}DataField")
        return {field.attrib["name"]: field for field in fields if field.get("name") in active}

    @contextmanager
    def _connection(self) -> Iterator[Predict]:
        names = list(self._input_fields())
        if self._use.space and (absent := [name for name in names if name not in self._use.space.names]):
            near = suggestion(absent[0], self._use.space.names)
            raise InputError(f'{self.path.name} takes the field "{absent[0]}", which the space lacks.{near}')
        if not (os.environ.get("JAVA_HOME") or shutil.which("java")):
            raise OracleError("a PMML file needs Java, and there is no program named java on the PATH")
        try:
            model = pypmml.Model.fromFile(str(self.path)).setSupplementOutput(True)
        except Exception as error:  # its errors have no class in common
            raise OracleError(f"pypmml cannot open {self.path}: {error!s:.500}") from error
        fields = self._answer_fields(model.outputFields)

        def predict(frame: pd.DataFrame) -> Any:
            # pypmml would round the numbers of a frame to ten digits, so the rows go as JSON.
            columns = text_names(frame)
            rows = [dict(zip(columns, row, strict=True)) for row in plain_rows(frame)]
            records = [{name: row[name] for name in names if row.get(name) is not None} for row in rows]
            results = json.loads(model.predict(json.dumps(records)))
            cells = [[None if one.get(name) == _NO_INTEGER else one.get(name) for name in fields] for one in results]
            if len(fields) == 1 and not self._use.outputs:
                return [cell for (cell,) in cells]
            return pd.DataFrame(cells, columns=list(fields.values()), dtype=object)

        yield predict

    def _answer_fields(self, fields: list[Any]) -> dict[str, Any]:
        """The output fields that are asked for, each with the class or the output that it stands for."""
        names = [field.name for field in fields]
        for name in (asked := self._use.outputs or ([self.output] if self.output else [])):
            if name not in names:
                raise InputError(f'{self.path.name} has no output field "{name}", only: {", ".join(names)}')
        if asked:
            return {name: name for name in asked}
        classes = {one.value: one.name for one in fields if one.feature == "probability" and one.value is not None}
        if len(classes) > 1:
            self._note_scores_on_offer()
        if self._takes_scores and len(classes) > 1:
            return {name: label for label, name in classes.items()}
        # The first two are what copista's own exports have. Their model may predict a number behind those.
        own = ["predicted_score"] * self._takes_scores + ["prediction"]
        predicted = [field.name for field in fields if field.feature == "predictedValue"]
        if not (found := [name for name in (*own, *predicted) if name in names]):
            raise InputError(f"output: choose one of the fields of {self.path.name}: {', '.join(names)}")
        return {found[0]: found[0]}


def _draft(field: ElementTree.Element) -> dict[str, Any]:
    kind = field.get("dataType", "string")
    if kind == "boolean":
        return {"type": "boolean"}
    is_number = kind in ("integer", "float", "double")
    listed = [one.attrib["value"] for one in field.iterfind("{*}Value") if one.get("property", "valid") == "valid"]
    if listed or not (is_number or kind.startswith("date")):
        levels = [
            int(float(one)) if is_number and float(one).is_integer() else float(one) if is_number else one
            for one in listed
        ]
        return {"type": "categorical", "levels": levels} if levels else {"type": "categorical"}
    column: dict[str, Any] = {"type": "integer" if kind == "integer" else "real" if is_number else "date"}
    for key, margin, outermost in (("min", "leftMargin", min), ("max", "rightMargin", max)):
        if (margins := [one.get(margin) for one in field.iterfind("{*}Interval")]) and all(margins) and is_number:
            limit = outermost(float(str(one)) for one in margins)
            column[key] = int(limit) if kind == "integer" else limit
    return column
