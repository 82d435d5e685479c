"""A C99 function that allocates nothing."""

import re
import shutil
import struct
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

import attrs

from copista import InputError, Model
from copista.plugin import Export, Exporter, NoRuntimeError, Trial, TrialResult, setting
from copista.programs import Call, Expression, If, In, Output
from copista_plugins.exporters.results import results_of, trial_result
from copista_plugins.exporters.runtimes import output_of
from copista_plugins.exporters.source import FORMS, Source, lines, numbers
from copista_plugins.exporters.values import Input, Names, inputs, typed_labels

_FLAGS = ("-std=c99", "-Wall", "-Werror")
_TYPES = {"l": "int32_t", "f": "float", "d": "double"}
_RETURNED = {str: "const char *", int: "long long ", bool: "int ", float: "double "}
_NO_ANSWER = {str: "NULL", int: "LLONG_MIN", bool: "-1"}
_PRINTERS = {str: "print_text", int: "print_whole", bool: "print_flag", float: "print_number"}
_NOT_FINITE = {"inf": "INFINITY", "-inf": "-INFINITY", "nan": "NAN"}
_PLAIN = re.compile(r"[A-Za-z0-9 _.,:;<>=+()\[\]-]")

# Each cell arrives as a double. That of a text is its length, or -1 for none, and its bytes follow.
_DRIVER = """
#include <limits.h>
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
void print_text(const char *value) {{ printf("%s%s%c", value ? "t" : "", value ? value : "", 0); }}
void print_whole(long long value) {{ value == LLONG_MIN ? putchar(0) : printf("i%lld%c", value, 0); }}
void print_flag(int value) {{ value < 0 ? putchar(0) : printf("b%d%c", value, 0); }}
void print_number(double value) {{ printf("d%.17g%c", value, 0); }}
int main(void) {{
    for (;;) {{
        struct {prefix}_row row;
        {statements}
    }}
}}
"""
_READERS: dict[str, Any] = {"t": str, "i": int, "b": lambda text: text == "1", "d": float, "": lambda text: None}


@attrs.frozen
class C(Exporter):
    """Writes a source file with a struct for the row, and functions that predict from it."""

    forms = FORMS
    supports = ("programs",)
    prefix: str = setting("copy", help="starts the public names, so that one program can hold several copies")

    def __attrs_post_init__(self) -> None:
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", self.prefix):
            raise InputError(f"prefix: must be a letter and then letters, digits or _; got {self.prefix!r:.80}")

    def write(self, export: Export) -> None:
        """Write the source file."""
        model, source = export.model, _File(export, self.prefix)
        kinds = [_type_of(result) for result in source.results]
        source.write(
            export,
            "copy.c.jinja",
            _literal,
            _array,
            p=self.prefix,
            fields=_output_fields(model),
            types=[_RETURNED[kind] for kind in kinds],
            no_answers=[_NO_ANSWER.get(kind) for kind in kinds],
            labels=[typed_labels(result.labels) for result in source.results],
        )

    def run(self, trial: Trial) -> TrialResult:
        """Compile the file with a small program that reads rows and prints what the file gives for them."""
        if not (compiler := shutil.which("cc")):
            raise NoRuntimeError("there is no C compiler named cc on the PATH")
        columns = [list(_packed(source, trial.columns[source.name])) for source in inputs(trial.model)]
        rows = b"".join(b"".join(row) for row in zip(*columns, strict=True))
        with tempfile.TemporaryDirectory() as folder:
            driver, program = Path(folder, "driver.c"), Path(folder, "driver")
            driver.write_text(self._driver(trial.model))
            output_of([compiler, *_FLAGS, "-include", trial.path, driver, "-o", program, "-lm"])
            printed = output_of([program], rows).decode().split("\0")[:-1]

        values = iter(_READERS[text[:1]](text[1:]) for text in printed)

        def answer(result: Output) -> Any:
            if result.type != "set":
                return next(values)
            flags = [next(values) for _ in result.labels]
            return None if None in flags else [label for label, flag in zip(result.labels, flags, strict=True) if flag]

        results = results_of(trial.model, trial.model.program)
        version = output_of([compiler, "--version"]).decode().splitlines()[0]
        return trial_result(version, trial.model, [[answer(result) for result in results] for _ in columns[0]])

    def _driver(self, model: Model) -> str:
        names, prefix = Names(), self.prefix
        statements = [
            f"row.{names.identifier('in_', source.name)} = read_{'text' if source.kind == 'text' else 'number'}();"
            for source in inputs(model)
        ]
        results = results_of(model, model.program)
        if model.outputs:
            statements.append(f"struct {prefix}_outputs given = {prefix}_predict(&row);")
            for field, result in zip(_output_fields(model), results, strict=True):
                flags = [f"print_flag(given.{field}[{at}]);" for at in range(len(result.labels))]
                statements += flags if result.type == "set" else [f"{_PRINTERS[_type_of(result)]}(given.{field});"]
        else:
            if count := len(results) - 1:
                statements.append(f"double scores[{count}]; {prefix}_predict_scores(&row, scores);")
                statements.append(f"for (int at = 0; at < {count}; at++) print_number(scores[at]);")
            statements.append(f"{_PRINTERS[_type_of(results[-1])]}({prefix}_predict(&row));")
        return _DRIVER.format(prefix=prefix, statements="\n".join(statements))


class _File(Source):
    operators: ClassVar[Mapping[str, str]] = {
        **{name: name for name in ("+", "-", "*", "/", "<", "<=", ">", ">=", "==")},
        "and": "&&",
        "or": "||",
    }
    functions: ClassVar[Mapping[str, str]] = {
        "floor": "floor({0})",
        "!=": "islessgreater({0}, {1})",
        "missing": "isnan({0})",
        "not": "!({0})",
    }

    def __init__(self, export: Export, prefix: str) -> None:
        super().__init__(export)
        self._prefix, self.finite = prefix, f"{prefix}_finite"

    def written(self, node: Expression) -> str:
        match node:
            case In():
                return f"({super().written(node)})"
            case Call("min" | "max" as function, arguments):
                sign, listed = 1 if function == "max" else -1, ", ".join(map(self.written, arguments))
                return f"{self._prefix}_extreme({sign}, {len(arguments)}, (double[]){{{listed}}})"
            case Call("exp" | "log" as function, (value,)):
                return f"{self.finite}({function}({self.written(value)}))"
            case Call("power", (base, exponent)):
                return f"{self._prefix}_power({self.written(base)}, {self.written(exponent)})"
        return super().written(node)

    def operand(self, node: Expression, function: str, is_right: bool = False) -> str:
        text = super().operand(node, function, is_right)
        return f"({text})" if function == "or" and isinstance(node, Call) and node.function == "and" else text

    def is_checked_later(self, node: Expression, function: str, is_right: bool) -> bool:
        """A product always passes through a function, so that it is rounded before anything is added to it."""
        return super().is_checked_later(node, function, is_right) and getattr(node, "function", None) != "*"

    def number(self, value: float | None) -> str:
        return "(double)NAN" if value is None else repr(value)

    def choice(self, node: If) -> str:
        pairs = zip(node.conditions, node.values, strict=True)
        branches = "".join(f"\n        {self.written(test)} ? {self.written(value)} :" for test, value in pairs)
        return f"({branches.lstrip() if len(node.values) == 1 else branches} {self.written(node.otherwise)})"


def _type_of(result: Output) -> type:
    return type(typed_labels(result.labels)[0]) if result.labels else float


def _output_fields(model: Model) -> list[str]:
    names = Names()
    return [names.identifier("out_", name) for name in model.outputs]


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
