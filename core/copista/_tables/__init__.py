"""Table files in and out: CSV, Parquet and xlsx, as people save them."""

from copista._tables.reading import read_table
from copista._tables.writing import write_csv

__all__ = ["read_table", "write_csv"]
