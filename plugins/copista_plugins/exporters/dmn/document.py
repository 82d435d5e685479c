"""A DMN document: an input for each column that is read, a decision for each step and result, and their diagram."""

import itertools
import re
from collections import defaultdict
from collections.abc import Callable
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from copista import InputError, Model
from copista.plugin import Export
from copista.programs import ByLevel, Cell, Expression, If, Number, Output, Step
from copista_plugins.exporters.dmn.feel import Feel, literal
from copista_plugins.exporters.dmn.tables import DecisionTable, type_of
from copista_plugins.exporters.results import results_of
from copista_plugins.exporters.rewriting import guarded, short_program, with_steps
from copista_plugins.exporters.values import Names, inputs, typed_labels
from copista_plugins.tabulating import Choice, with_named_choices

_NAMESPACES = {
    "xmlns": "https://www.omg.org/spec/DMN/20191111/MODEL/",
    "xmlns:dmndi": "https://www.omg.org/spec/DMN/20191111/DMNDI/",
    "xmlns:dc": "http://www.omg.org/spec/DMN/20180521/DC/",
    "xmlns:di": "http://www.omg.org/spec/DMN/20180521/DI/",
}
_RESERVED = (
    "and between date duration else every exp external false floor for function if in instance item log max min not "
    "null of or return satisfies some then time true"
)
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_WIDTH, _HEIGHT, _GAP = 180, 60, 40


def variable_names(model: Model) -> tuple[Names, list[str], list[str]]:
    """A name that FEEL can read for each column and each result, and the source of further names."""
    names = Names(_RESERVED.split())
    columns = [_variable(names, name) for name in model.space.names]
    return names, columns, [_variable(names, result.name) for result in results_of(model, model.program)]


def _variable(names: Names, name: str) -> str:
    return names.identifier("" if re.match("[A-Za-z]", name) else "value_", name)


class Document:
    def __init__(self, export: Export) -> None:
        model, self._inputs = export.model, inputs(export.model)
        program = with_named_choices(short_program(export, "a decision table"), model.space)
        program = with_steps(
            guarded(program, lambda cell: export.guess or bool(model.space.columns[cell.column].missing))
        )
        names, columns, results = variable_names(model)
        self._names: dict[Any, str] = {Cell(at): name for at, name in enumerate(columns)}
        self._names |= {step: _variable(names, name) for step, name in program.steps.items()}
        self._root = Element("definitions", _NAMESPACES, id="copy", name="copy", namespace="urn:copista:copy")
        self._ids, self._layers, self._arrows = itertools.count(1), dict[str, int](), list[tuple[str, str, str]]()

        for at in program.columns:
            self._add_element("inputData", columns[at], self._inputs[at].name, type_of(self._inputs[at].kind))
        for step, label in program.steps.items():
            self._add_decision(self._names[step], label, Output(label, "number", [step.value]))
        for name, result in zip(results, results_of(model, program), strict=True):
            self._add_decision(name, result.name, result)
        self._add_diagram()

    def text(self) -> bytes:
        ElementTree.indent(self._root)
        text = ElementTree.tostring(self._root, "unicode")
        if found := _NOT_IN_XML.search(text):
            raise InputError(f"XML cannot hold the character {found.group()!r}, which is in one of the copy's names")
        return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'.encode()

    def _add_element(self, tag: str, name: str, label: str, type: str) -> Element:
        element = SubElement(self._root, tag, id=f"id_{name}", name=name, label=label)
        SubElement(element, "variable", name=name, typeRef=type)
        self._layers[name] = 0
        return element

    def _add_decision(self, name: str, label: str, output: Output) -> None:
        feel, type = Feel(self._inputs, self._names), _type_of(output)
        logic = self._logic(output, feel, name)
        decision = self._add_element("decision", name, label, type)
        for node in feel.read:
            needed, arrow = self._names[node], self._id()
            requirement = SubElement(decision, "informationRequirement", id=arrow)
            SubElement(
                requirement, "requiredDecision" if isinstance(node, Step) else "requiredInput", href=f"#id_{needed}"
            )
            self._arrows.append((arrow, needed, name))
        self._layers[name] = 1 + max((self._layers[self._names[node]] for node in feel.read), default=0)
        decision.append(logic)

    def _logic(self, output: Output, feel: Feel, name: str) -> Element:
        if output.type == "set":
            return self._expression("literalExpression", _members(output, feel))
        value = output.values[0]
        leaf: Callable[[Expression], str] = feel.written
        if output.type == "label":
            value, leaf = _with_constant_leaves(value, len(output.labels)), _label_writer(output)
        if not isinstance(value, Choice):
            return self._expression("literalExpression", leaf(value))
        table, element = DecisionTable.of(value, feel, leaf), Element("decisionTable", id=self._id(), hitPolicy="FIRST")
        for text, type in table.inputs:
            column = SubElement(element, "input", id=self._id(), label=text)
            column.append(self._expression("inputExpression", text, typeRef=type))
        SubElement(element, "output", id=self._id(), label=name, typeRef=_type_of(output))
        for entries, chosen in table.rows:
            rule = SubElement(element, "rule", id=self._id())
            rule.extend(
                [*(self._expression("inputEntry", one) for one in entries), self._expression("outputEntry", chosen)]
            )
        return element

    def _expression(self, tag: str, text: str, **attributes: str) -> Element:
        element = Element(tag, attributes, id=self._id())
        SubElement(element, "text").text = text
        return element

    def _id(self) -> str:
        return f"part_{next(self._ids)}"

    def _add_diagram(self) -> None:
        """The inputs stand at the bottom, and each decision above all that it needs."""
        diagram = SubElement(SubElement(self._root, "dmndi:DMNDI"), "dmndi:DMNDiagram", id=self._id())
        layers, corners = defaultdict[int, list[str]](list), {}
        for name, layer in self._layers.items():
            layers[layer].append(name)
        for layer, names in layers.items():
            margin = (max(map(len, layers.values())) - len(names)) / 2
            for at, name in enumerate(names):
                x, y = (
                    _GAP + round((margin + at) * (_WIDTH + _GAP)),
                    _GAP + (max(layers) - layer) * (_HEIGHT + 2 * _GAP),
                )
                shape = SubElement(diagram, "dmndi:DMNShape", id=self._id(), dmnElementRef=f"id_{name}")
                SubElement(shape, "dc:Bounds", x=str(x), y=str(y), width=str(_WIDTH), height=str(_HEIGHT))
                corners[name] = x, y
        for arrow, start, end in self._arrows:
            edge = SubElement(diagram, "dmndi:DMNEdge", id=self._id(), dmnElementRef=arrow)
            for (x, y), down in ((corners[start], 0), (corners[end], _HEIGHT)):
                SubElement(edge, "di:waypoint", x=str(x + _WIDTH // 2), y=str(y + down))


def _type_of(output: Output) -> str:
    if output.type == "label":
        return {str: "string", bool: "boolean", int: "number"}[type(typed_labels(output.labels)[0])]
    return "Any" if output.type == "set" else "boolean" if output.values[0].is_condition else "number"


def _label_writer(output: Output) -> Callable[[Expression], str]:
    labels = typed_labels(output.labels)
    return lambda code: literal(
        labels[int(code.value)] if isinstance(code, Number) and code.value is not None else None
    )


def _with_constant_leaves(code: Expression, classes: int) -> Expression:
    if isinstance(code, If):
        values = [_with_constant_leaves(one, classes) for one in (*code.values, code.otherwise)]
        return If(code.conditions, values[:-1], values[-1])
    is_constant = all(isinstance(one, Number) for one in code.operands[1:]) and isinstance(code, Choice | Number)
    return code if is_constant else ByLevel(code, range(classes), range(classes))


def _members(output: Output, feel: Feel) -> str:
    """A list, or null for a row that has no answer."""
    if not output.values:
        return "[]"
    flags, labels = [feel.operand(value, "==") for value in output.values], typed_labels(output.labels)
    items = [f"if {flag} = 1 then {literal(label)} else null" for flag, label in zip(flags, labels, strict=True)]
    return f"if {flags[0]} = null then null else [{', '.join(items)}][item != null]"
