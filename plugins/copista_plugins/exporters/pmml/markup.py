"""XML elements as text, and PMML's expressions and predicates made of them."""

import re
from typing import Any
from xml.sax.saxutils import escape

from copista import InputError

_NOT_IN_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_ENTITIES = {'"': "&quot;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}  # a parser would change these three

TRUE, FALSE = "<True/>", "<False/>"


def element(tag: str, /, *children: str, **attributes: Any) -> str:
    """An element with other elements in it. An attribute that is None is left out."""
    start = _start(tag, attributes)
    if not children:
        return f"<{start}/>"
    return f"<{start}>\n " + "\n".join(children).replace("\n", "\n ") + f"\n</{tag}>"


def text_element(tag: str, value: Any, /, **attributes: Any) -> str:
    """An element with one value in it."""
    return f"<{_start(tag, attributes)}>{_written(value)}</{tag}>"


def data_type(value: Any) -> str:
    """PMML's name for the type of a level or a label."""
    if isinstance(value, bool):
        return "boolean"
    return "string" if isinstance(value, str) else "integer" if isinstance(value, int) else "double"


def constant(value: float) -> str:
    """The expression for a number."""
    return text_element("Constant", float(value), dataType="double")


def field(name: str) -> str:
    """The expression for a field's value."""
    return element("FieldRef", field=name)


def apply(function: str, *arguments: str | float, **attributes: Any) -> str:
    """The expression that applies one of PMML's functions to other expressions, or to numbers."""
    written = [argument if isinstance(argument, str) else constant(argument) for argument in arguments]
    return element("Apply", *written, function=function, **attributes)


def predicate(name: str, operator: str, value: Any = None) -> str:
    """A test of one field. Of a missing value, only "isMissing" holds."""
    return element("SimplePredicate", field=name, operator=operator, value=value)


def compound(operator: str, predicates: list[str]) -> str:
    """The predicates joined by "and" or by "or"."""
    if len(predicates) > 1:
        return element("CompoundPredicate", *predicates, booleanOperator=operator)
    return predicates[0] if predicates else TRUE if operator == "and" else FALSE


def _start(tag: str, attributes: dict[str, Any]) -> str:
    return tag + "".join(f' {key}="{_written(value)}"' for key, value in attributes.items() if value is not None)


def _written(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return repr(float(value) + 0.0).removesuffix(".0")
    text = str(value)
    if _NOT_IN_XML.search(text):
        raise InputError(
            f"XML cannot hold the text {text!r:.80}, which has a control character. Export to .py or .onnx."
        )
    return escape(text, _ENTITIES)
