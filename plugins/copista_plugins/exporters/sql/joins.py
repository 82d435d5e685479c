"""Large trees for DuckDB, as data: it plans a million CASE branches slowly, and joins a million nodes at once."""

from collections.abc import Sequence

import numpy as np

from copista.forms import Trees
from copista.plugin import Array
from copista_plugins.exporters.sql.dialects import ROW
from copista_plugins.exporters.sql.reading import Reading
from copista_plugins.exporters.trees import levels

_FEWEST_LEAVES = 2_000
_MOST_LEVELS = 100

_OUTPUTS = """(WITH copista_nodes AS MATERIALIZED (
  SELECT
    {nodes}
), copista_rows AS MATERIALIZED (
  SELECT row_number() OVER () AS id, {row}, [
    {features}
  ] AS features
  FROM {table}
), copista_level_0 AS (
  SELECT id, features, {roots} AS node, {outputs} AS output FROM copista_rows
){descent}, copista_sums AS (
  SELECT id,
    {sums}
  FROM copista_level_{depth} LEFT JOIN copista_nodes USING (node) GROUP BY id
)
SELECT {row}, copista_sums.* FROM copista_rows JOIN copista_sums USING (id))"""
_LEVEL = """, copista_level_{below} AS (
  SELECT id, features, output, if(coalesce(features[feature] <= threshold, missing_left), low, high) AS node
  FROM copista_level_{above} LEFT JOIN copista_nodes USING (node)
)"""


def suits(trees: Trees) -> bool:
    """Whether the trees are large enough to gain by joins, and not too deep for them."""
    return trees.size >= _FEWEST_LEAVES and len(levels(trees)) <= _MOST_LEVELS


def subquery(trees: Trees, raw_thresholds: Array, reading: Reading, names: Sequence[str], table: str) -> str:
    """The subquery for each row with its `id`, and the form's outputs under these `names`.

    Each join goes one level down the trees. A row that has reached a leaf stays there.
    """
    numbers, splits, depth = np.arange(len(trees.left)), trees.left >= 0, len(levels(trees)) - 1
    used = np.unique(trees.feature[splits])
    values = {f"value_{at}": np.where(splits, 0, own) for at, own in enumerate(trees.values.T)}
    nodes = {
        "node": numbers,
        "feature": np.searchsorted(used, trees.feature) * splits + 1,
        "threshold": np.where(np.isnan(raw_thresholds), trees.threshold, raw_thresholds),
        "missing_left": trees.missing_left,
        "low": np.where(splits, trees.left, numbers),
        "high": np.where(splits, trees.right, numbers),
        **values,
    }
    scores = [reading.dialect.number(bias) for bias in trees.bias.tolist()]
    for first in np.unique(trees.outputs):
        for code, value in enumerate(values, first):
            scores[code] += f" + sum({value}) FILTER (output = {first})"
    return _OUTPUTS.format(
        nodes=",\n    ".join(f"{_unnested(array)} AS {name}" for name, array in nodes.items()),
        features=",\n    ".join(map(reading.feature_from_row, used)) or "0",
        roots=_unnested(trees.roots),
        outputs=_unnested(trees.outputs),
        descent="".join(_LEVEL.format(above=level, below=level + 1) for level in range(depth)),
        sums=",\n    ".join(f"{score} AS {name}" for score, name in zip(scores, names, strict=True)),
        depth=depth,
        row=ROW,
        table=table,
    )


def _unnested(array: Array) -> str:
    """One text for the parser, where a list would be an expression for each item."""
    kind = {"f": "DOUBLE", "b": "BOOLEAN"}.get(array.dtype.kind, "INTEGER")
    return f"unnest(CAST('{array.tolist()}' AS {kind}[]))"
