"""A formula under an exponential link, written as factors and powers. Its constants are often rounder that way."""

import numpy as np

from copista_plugins.formulas.nodes import (
    Function,
    Node,
    Power,
    Product,
    Sum,
    Table,
    add,
    apply,
    is_constant,
    multiply,
)
from copista_plugins.formulas.tidying import flattened
from copista_plugins.formulas.trees import rebuilt


def as_product(root: Node) -> Node | None:
    """None if it has no exponential of a sum with a table or a logarithm."""
    changed = rebuilt(root, lambda _, node: _factored(node))
    return None if changed is root else flattened(changed)


def _factored(node: Node) -> Node:
    if not (isinstance(node, Function) and node.name == "exp" and isinstance(inner := node.children[0], Sum)):
        return node
    factors = {term: factor for term in inner.children if (factor := _exponential_of(term))}
    rest = [term for term in inner.children if term not in factors]
    return multiply(*factors.values(), *([apply("exp", add(*rest))] if rest else [])) if factors else node


def _exponential_of(term: Node) -> Node | None:
    match term:
        case Table():
            return term.but(constants=np.exp(term.constants))
        case Product(children=(weight, Function(name="log") as logarithm)) if is_constant(weight):
            return Power(children=logarithm.children, constants=weight.constants)
    return None
