import attrs

from copista.plugin import Exporter
from copista.programs import Call, Cell, If, Number, Step


def printed(node):
    match node:
        case Number(value):
            return "nil" if value is None else repr(value)
        case Cell(column):
            return f"(cell {column})"
        case Step(_, value):
            return printed(value)
        case Call(function, arguments):
            return f"({function} {' '.join(map(printed, arguments))})"
        case If(conditions, values, otherwise):
            branches = [f"({printed(test)} {printed(value)})" for test, value in zip(conditions, values, strict=True)]
            return f"(cond {' '.join(branches)} (t {printed(otherwise)}))"
    return printed(node.simplified())


@attrs.frozen
class Lisp(Exporter):
    forms, supports = ("linear", "trees", "rules"), ("programs",)

    def write(self, export):
        export.path.write_text(printed(export.program().outputs[-1].values[0]))
