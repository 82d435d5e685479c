"""A library that finds the tables in a program, for those who print it in words or in another format."""

from copista_plugins.tabulating.cards import as_cards, bands_of, point_size
from copista_plugins.tabulating.cells import Cells, End, is_stepwise, quantities_of
from copista_plugins.tabulating.rows import Choice, rows_of, with_named_choices
from copista_plugins.tabulating.sums import Sums, Term, terms_of

__all__ = [
    "Cells",
    "Choice",
    "End",
    "Sums",
    "Term",
    "as_cards",
    "bands_of",
    "is_stepwise",
    "point_size",
    "quantities_of",
    "rows_of",
    "terms_of",
    "with_named_choices",
]
