"""A copy in words, from its plain form alone."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from copista import Space
from copista.forms import Block, Fitted, Linear, Lookup, Scaled, Trees
from copista.plugin import Copy, Ordered
from copista_plugins.readable.text.additive import Additive
from copista_plugins.readable.text.outline import Outline
from copista_plugins.readable.text.terms import is_additive, linear_terms, tree_terms

Reading: TypeAlias = Additive | Outline


def reading(copy: Copy, space: Space, labels: Sequence[Any], order: Sequence[int]) -> Reading | None:
    """None unless the copy is one tree, or a sum with a term for each column. `order` sorts the class codes."""
    if not isinstance(copy, Fitted) or not all(_has_words(block, space) for block in copy.encoder.blocks):
        return None
    form = copy.form
    if isinstance(form, Linear):
        return Additive.of(copy, labels, order, *linear_terms(form, copy.encoder, space))
    if not isinstance(form, Trees):
        return None
    if form.link == "softmax" and is_additive(form, copy.encoder):
        return Additive.of(copy, labels, order, *tree_terms(form, copy.encoder, space))
    return Outline(copy.encoder, form, space, labels) if len(form.roots) == 1 else None


def _has_words(block: Block, space: Space) -> bool:
    if not isinstance(space.columns[block.column], Ordered):
        return True
    return block.scale > 0 if isinstance(block, Scaled) else not isinstance(block, Lookup)
