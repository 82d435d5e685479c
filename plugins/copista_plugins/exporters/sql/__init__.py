"""One SELECT, for SQLite, PostgreSQL or DuckDB."""
