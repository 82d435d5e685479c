"""Large trees for DuckDB, as data: it plans a million CASE branches slowly, and joins a million nodes at once."""

import numpy as np

from copista.forms import Form, Trees
from copista.plugin import Array
from copista.programs import Apply, Expansion
from copista_plugins.exporters.sql.expressions import Expressions
from copista_plugins.exporters.trees import levels

_FEWEST_LEAVES = 2_000
_MOST_LEVELS = 100

_OUTPUTS = """(WITH copista_nodes AS MATERIALIZED (
  SELECT
    {nodes}
), copista_rows AS MATERIALIZED (
  SELECT row_number() OVER () AS copista_id, *, [
    {features}
  ] AS copista_features
  FROM {table}
), copista_level_0 AS (
  SELECT copista_id, copista_features AS features, {roots} AS node, {outputs} AS output FROM copista_rows
){descent}, copista_sums AS (
  SELECT copista_id,
    {sums}
  FROM copista_level_{depth} LEFT JOIN copista_nodes USING (node) GROUP BY copista_id
)
SELECT * FROM copista_rows JOIN copista_sums USING (copista_id))"""
_LEVEL = """, copista_level_{below} AS (
  SELECT copista_id, features, output, if(coalesce(features[feature] <= threshold, missing_left), low, high) AS node
  FROM copista_level_{above} LEFT JOIN copista_nodes USING (node)
)"""


def suits(form: Form) -> bool:
    """Whether it is trees that are large enough to gain by joins, and not too deep for them."""
    return isinstance(form, Trees) and form.size >= _FEWEST_LEAVES and len(levels(form)) <= _MOST_LEVELS


def subquery(apply: Apply, printer: Expressions, table: str) -> str:
    """The subquery for the columns of `table`, a number for each row, and the scores of the trees.

    Each join goes one level down the trees. A row that has reached a leaf stays there.
    """
    trees, expansion = apply.form, Expansion(apply)
    assert isinstance(trees, Trees)
    numbers, splits, depth = np.arange(len(trees.left)), trees.left >= 0, len(levels(trees)) - 1
    used = np.unique(trees.feature[splits])
    values = {f"value_{at}": np.where(splits, 0, own) for at, own in enumerate(trees.values.T)}
    nodes = {
        "node": numbers,
        "feature": np.searchsorted(used, trees.feature) * splits + 1,
        "threshold": expansion.thresholds,
        "missing_left": trees.missing_left,
        "low": np.where(splits, trees.left, numbers),
        "high": np.where(splits, trees.right, numbers),
        **values,
    }
    scores = [printer.number(bias) for bias in trees.bias.tolist()]
    for first in np.unique(trees.outputs):
        for code, value in enumerate(values, first):
            scores[code] += f" + sum({value}) FILTER (output = {first})"
    return _OUTPUTS.format(
        nodes=",\n    ".join(f"{_unnested(array)} AS {name}" for name, array in nodes.items()),
        features=",\n    ".join(printer.written(expansion.feature(at)) for at in used.tolist()) or "0",
        roots=_unnested(trees.roots),
        outputs=_unnested(trees.outputs),
        descent="".join(_LEVEL.format(above=level, below=level + 1) for level in range(depth)),
        sums=",\n    ".join(f"{score} AS copista_score_{at}" for at, score in enumerate(scores)),
        depth=depth,
        table=table,
    )


def _unnested(array: Array) -> str:
    """One text for the parser, where a list would be an expression for each item."""
    kind = {"f": "DOUBLE", "b": "BOOLEAN"}.get(array.dtype.kind, "INTEGER")
    return f"unnest(CAST('{array.tolist()}' AS {kind}[]))"
