"""The columns of a workbook's sheet of rows: the inputs, a formula for each step, and one for each result."""

from functools import cached_property

import attrs
from openpyxl.utils import get_column_letter

from copista import InputError
from copista.plugin import Export
from copista.programs import Call, Cell, Expression, If, Program, Step
from copista_plugins.exporters.excel.formulas import Formulas
from copista_plugins.exporters.excel.tables import Tables
from copista_plugins.exporters.results import results_of
from copista_plugins.exporters.rewriting import chained, short_program, with_steps
from copista_plugins.exporters.values import Names, inputs
from copista_plugins.tabulating import with_named_choices

_MOST_PARTS = 12  # terms of a sum, or branches of a choice, in one formula. Excel nests at most 64 functions.
_LONGEST_FORMULA, _MOST_COLUMNS = 8_000, 16_000


class Columns:
    """A formula has `ROW` for its row's number."""

    def __init__(self, export: Export) -> None:
        self.model, self.inputs, self.tables = export.model, inputs(export.model), Tables()
        named = with_named_choices(chained(short_program(export, "a workbook")), self.model.space)
        self._program = with_steps(_in_short_formulas(named))
        self.results, self._guess = results_of(self.model, self._program), export.guess
        nodes = [*map(Cell, range(len(self.inputs))), *self._program.steps]
        if len(nodes) > _MOST_COLUMNS:
            raise InputError(f"the copy needs {len(nodes):,} columns, which is more than a workbook has")
        self._letters = {node: get_column_letter(at) for at, node in enumerate(nodes, 1)}

    @cached_property
    def formulas(self) -> dict[str, str]:
        """By heading. The results come last."""
        strict, usual = (Formulas(self.inputs, self._letters, self.tables, one) for one in (True, self._guess))
        names, formulas = Names([*self.model.space.names, *(result.name for result in self.results)]), {}
        for step, name in self._program.steps.items():
            printer = strict if step.name == "ruled out" else usual
            printer.title = names.free(name)
            formulas[printer.title] = printer.written(step.value)
        # Text where a number belongs is not a missing value, and has no answer.
        numbers = [Cell(at) for at in self._program.columns if not self.inputs[at].is_leveled]
        may_be_blank = [usual.name(cell) for cell in numbers if self._guess or self.inputs[cell.column].column.missing]
        has_text = ", ".join(f"ISTEXT({cell})" for cell in may_be_blank)
        for result in self.results:
            usual.title = result.name
            text = usual.result(result)
            formulas[result.name] = f"IF(OR({has_text}), NA(), {text})" if has_text else text
        if long := [name for name, formula in formulas.items() if len(formula) > _LONGEST_FORMULA]:
            raise InputError(f'the formula for "{long[0]}" is longer than Excel allows. Export to another format.')
        return formulas


def _in_short_formulas(program: Program) -> Program:
    """With a column for each rule that has several conditions, and with long sums and choices in parts."""

    def change(node: Expression) -> Expression:
        if isinstance(node, Call) and node.function == "+" and len(node.arguments) > _MOST_PARTS:
            first = Step("subtotal", Call("+", node.arguments[:_MOST_PARTS]))
            return change(Call("+", (first, *node.arguments[_MOST_PARTS:])))
        if not isinstance(node, If):
            return node
        if len(node.values) > _MOST_PARTS:
            later = Step(
                "otherwise", change(If(node.conditions[_MOST_PARTS:], node.values[_MOST_PARTS:], node.otherwise))
            )
            node = If(node.conditions[:_MOST_PARTS], node.values[:_MOST_PARTS], later)
        return attrs.evolve(node, conditions=[Step("rule", one) if _is_rule(one) else one for one in node.conditions])

    return program.rewritten(change)


def _is_rule(condition: Expression) -> bool:
    return isinstance(condition, Call) and condition.function == "and"
