"""A copy as one SELECT: read the row, work out the steps, and give the results."""

from collections import defaultdict

from copista import InputError
from copista.plugin import Export
from copista.programs import Apply, ByBand, Cell, Program, Round, Step
from copista_plugins.exporters.results import results_of
from copista_plugins.exporters.rewriting import chained, guarded, simplified, tabulated, with_steps
from copista_plugins.exporters.sql import joins
from copista_plugins.exporters.sql.dialects import DUCKDB, ROW, Dialect, identifier
from copista_plugins.exporters.sql.expressions import Expressions
from copista_plugins.exporters.sql.stages import Stage, in_turn, select
from copista_plugins.exporters.values import Names, inputs

_MOST_VALUES = 1600  # in one SELECT, for PostgreSQL
_LONGEST_NAME = 55  # bytes: PostgreSQL reads 63, and a number may be added


def query(export: Export, dialect: Dialect, table_name: str) -> str:
    """The text of the query."""
    model, sources = export.model, inputs(export.model)
    forms = [node for node in model.program.nodes if isinstance(node, Apply)]
    joined = next((apply.form for apply in forms if dialect is DUCKDB and joins.suits(apply.form)), None)
    program = simplified(export.program(tabulated(export, lambda apply: apply.form is joined)), (Round, ByBand))
    program = guarded(program, lambda cell: export.guess or bool(sources[cell.column].column.missing))
    program = with_steps(chained(program))
    if len(program.columns) + len(program.steps) > _MOST_VALUES:
        raise InputError(f"this copy reads over {_MOST_VALUES:,} values, too many for SQL. Export to .onnx, .py or .c.")

    names = Names([ROW, *model.space.names])
    steps = {step: names.free(_short(step.name)) for step in program.steps}
    printer = Expressions(dialect, sources, steps)
    results = {_heading(result.name): printer.result(result) for result in results_of(model, program)}
    read = {printer.name(Cell(at)): dialect.read(sources[at]) for at in program.columns}
    stages = [Stage("copista_values", read)]
    has_earlier = bool(read)
    table = f"{identifier(table_name)} AS {ROW}"
    for depth, nodes in enumerate(_by_depth(program), 1):
        columns = {printer.name(node): printer.written(node.value) for node in nodes if isinstance(node, Step)}
        stages.append(Stage(f"copista_steps_{depth}", columns, keeps_earlier=has_earlier))
        has_earlier = True
        for apply in (node for node in nodes if isinstance(node, Apply)):
            before = in_turn(table, stages, {}, "*" if read else ROW)
            table, stages = joins.subquery(apply, printer, f"({before})"), []
    if any(isinstance(node, Apply) for node in program.nodes):
        return in_turn(table, stages, results) + " ORDER BY copista_id;\n"
    return select(dialect, stages, results, table)


def _by_depth(program: Program) -> list[list[Step | Apply]]:
    """The steps and forms in groups, each of which reads only earlier groups."""
    depths: dict[int, int] = {}
    groups: dict[int, list[Step | Apply]] = defaultdict(list)
    for node in program.nodes:
        depths[id(node)] = max((depths[id(operand)] for operand in node.operands), default=0)
        if isinstance(node, Step | Apply):
            groups[depths[id(node)]].append(node)
            depths[id(node)] += 1
    return [groups[depth] for depth in sorted(groups)]


def _short(name: str) -> str:
    return name if len(name.encode()) <= _LONGEST_NAME else "copista_step"


def _heading(name: str) -> str:
    return name if name.startswith(("prediction", "predicted_score")) and name.isidentifier() else identifier(name)
