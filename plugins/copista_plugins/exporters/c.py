"""A C99 function that allocates nothing."""

import re
import shutil
import struct
import tempfile
import unicodedata
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import attrs

from copista import InputError, Model
from copista.plugin import Export, Exporter, NoRuntimeError, Trial, TrialResult, setting
from copista_plugins.exporters.arithmetic import Arithmetic
from copista_plugins.exporters.programs import FORMS, lines, numbers, write_program
from copista_plugins.exporters.runtimes import output_of
from copista_plugins.exporters.scoring import SUPPORTED, Scoring
from copista_plugins.exporters.values import Input, inputs, typed_labels, unused

_FLAGS = ("-std=c99", "-Wall", "-Werror")
_TYPES = {"l": "int32_t", "f": "float", "d": "double"}
_RETURNED = {str: "const char *", int: "long long ", bool: "int ", float: "double "}
_PRINTED = {str: "%s", int: "%lld", bool: "%d", float: "%.17g"}
_NOT_FINITE = {"inf": "INFINITY", "-inf": "-INFINITY", "nan": "NAN"}
_PLAIN = re.compile(r"[A-Za-z0-9 _.,:;<>=+()\[\]-]")

# Each cell arrives as a double. That of a text is its length, or -1 for none, and its bytes follow.
_DRIVER = """
#include <stdio.h>
#include <stdlib.h>
double read_number(void) {{
    double value;
    if (fread(&value, sizeof value, 1, stdin) != 1) exit(0);
    return value;
}}
const char *read_text(void) {{
    double size = read_number();
    char *value = size < 0 ? NULL : calloc((size_t)size + 1, 1);
    if (size > 0 && fread(value, (size_t)size, 1, stdin) != 1) exit(1);
    return value;
}}
int main(void) {{
    for (;;) {{
        struct {prefix}_row row;
        {reads}
        printf("{format}%c", {prefix}_predict(&row), 0);
        {print_scores}
    }}
}}
"""
_PRINT_SCORES = """
        double scores[{prefix}_score_count];
        {prefix}_predict_scores(&row, scores);
        for (int at = 0; at < {prefix}_score_count; at++) printf("%.17g%c", scores[at], 0);
"""


@attrs.frozen
class C(Exporter):
    """Writes a source file with a struct for the row, and functions that predict from it."""

    prefix: str = setting("copy", help="starts the public names, so that one program can hold several copies")

    def __attrs_post_init__(self) -> None:
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", self.prefix):
            raise InputError(f"prefix: must be a letter and then letters, digits or _; got {self.prefix!r:.80}")

    @property
    def forms(self) -> Collection[str]:
        """Every form but the kernel."""
        return FORMS

    @property
    def supports(self) -> Collection[str]:
        """Scores and derived columns."""
        return SUPPORTED

    def write(self, export: Export) -> None:
        """Write the source file."""
        fields = _fields(export.model)
        arithmetic = Arithmetic(
            column=lambda source: f"row->{fields[source]}",
            number=repr,
            operation=self._operation,
            finite=self._finite,
        )
        write_program(
            export,
            "copy.c.jinja",
            _literal,
            _array,
            read=arithmetic.written,
            prefix=self.prefix,
            fields=fields,
            labels=typed_labels(export.model),
            label_type=_RETURNED[_prediction_type(export.model)],
        )

    def run(self, trial: Trial) -> TrialResult:
        """Compile the file with a small program that reads rows and prints what the file gives for them."""
        if not (compiler := shutil.which("cc")):
            raise NoRuntimeError("there is no C compiler named cc on the PATH")
        columns = [_packed(source, trial.columns[source.name]) for source in inputs(trial.model)]
        rows = b"".join(b"".join(row) for row in zip(*columns, strict=True))
        with tempfile.TemporaryDirectory() as folder:
            driver, program = Path(folder, "driver.c"), Path(folder, "driver")
            driver.write_text(self._driver(trial.model))
            output_of([compiler, *_FLAGS, "-include", trial.path, driver, "-o", program, "-lm"])
            printed = output_of([program], rows).decode().split("\0")[:-1]

        scoring, kind = Scoring.of(trial.model), _prediction_type(trial.model)
        width = 1 + (scoring.count if scoring else 0)
        labels = [int(text) if kind is bool else kind(text) for text in printed[::width]]
        scores = [float(text) for at, text in enumerate(printed) if at % width]
        version = output_of([compiler, "--version"]).decode().splitlines()[0]
        return TrialResult(version, labels, scores or None)

    def _operation(self, operator: str, left: str, right: str) -> str:
        # A product passes through a function, so that it is rounded before anything is added to it.
        return self._finite(f"{left} * {right}") if operator == "*" else f"({left} {operator} {right})"

    def _finite(self, value: str) -> str:
        return f"{self.prefix}_finite({value})"

    def _driver(self, model: Model) -> str:
        reads = [
            f"row.{field} = read_{'text' if source.kind == 'text' else 'number'}();"
            for source, field in _fields(model).items()
        ]
        return _DRIVER.format(
            prefix=self.prefix,
            reads="\n".join(reads),
            format=_PRINTED[_prediction_type(model)],
            print_scores=_PRINT_SCORES.format(prefix=self.prefix) if Scoring.of(model) else "",
        )


def _prediction_type(model: Model) -> type:
    return type(typed_labels(model)[0]) if model.labels else float


def _fields(model: Model) -> dict[Input, str]:
    """The start of "in_" keeps each name clear of C's keywords and macros."""
    fields: dict[Input, str] = {}
    for source in inputs(model):
        letters = unicodedata.normalize("NFKD", source.name).encode("ascii", "ignore").decode()
        fields[source] = unused("in_" + re.sub(r"\W+", "_", letters).strip("_"), set(fields.values()))
    return fields


def _literal(value: Any) -> str:
    """Text is escaped so that it is safe in a comment too, and makes no trigraph."""
    if not isinstance(value, str):
        return repr(float(value)) if isinstance(value, float) else f"{int(value)}LL"
    if "\0" in value:
        raise InputError(f"C cannot hold the text {value!r:.80}, which has a NUL in it. Export to .py or .onnx.")
    return '"' + "".join(chr(byte) if _PLAIN.match(chr(byte)) else f"\\{byte:03o}" for byte in value.encode()) + '"'


def _array(given: Any, name: str) -> str:
    array = numbers(given)
    words = [_NOT_FINITE.get(word, word) for word in array.words] or ["0"]  # C has no empty arrays
    body = ",\n    ".join(lines(words, ", "))
    return f"static const {_TYPES[array.type]} {name}[] = {{\n    {body}\n}};"


def _packed(source: Input, cells: Any) -> Iterator[bytes]:
    if source.kind != "text":
        return (struct.pack("d", value) for value in source.doubles(cells))
    texts = [None if text is None else text.encode() for text in source.texts(cells)]
    return (struct.pack("d", -1 if text is None else len(text)) + (text or b"") for text in texts)
