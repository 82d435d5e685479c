"""Exporters: formats in which a copy runs without copista."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from copista.plugin import Command, Component, Export, Exporter, hookimpl


def _claims(suffix: str, given: Any) -> dict[str, Any] | None:
    return {} if isinstance(given, str) and given == suffix else None


def _exporter(name: str, suffix: str, summary: str, target: str, **extra: Any) -> Component:
    claims = partial(_claims, suffix)
    return Component("exporter", name, f"{summary} ({suffix}).", f"{__name__}.{target}", claims=claims, **extra)


@hookimpl
def copista_components() -> Iterator[Component]:
    """One exporter for each format."""
    needs_onnx = {"requires": ("onnx",), "install": "copista[onnx]"}
    yield _exporter("onnx", ".onnx", "An ONNX graph", "onnx.exporter:Onnx", **needs_onnx)
    yield _exporter("pmml", ".pmml", "A PMML 4.4 document, for decision engines", "pmml.exporter:Pmml")
    yield _exporter("python", ".py", "A module that needs only the standard library", "python:Python")
    yield _exporter("c", ".c", "A C99 function that allocates nothing", "c:C")
    yield _exporter("sql", ".sql", "One SELECT for SQLite, PostgreSQL or DuckDB", "sql.exporter:Sql")
    needs_excel = {"requires": ("formualizer", "openpyxl"), "install": "copista[excel]"}
    yield _exporter("excel", ".xlsx", "A workbook with live formulas", "excel.exporter:Excel", **needs_excel)
    yield _exporter("dmn", ".dmn", "DMN 1.3 decision tables, with FEEL expressions", "dmn.exporter:Dmn")


@hookimpl
def copista_check_export(exporter: Exporter, draft: Export, model: Any, path: Path) -> dict[str, Any]:
    """The check that every exporter's files get."""
    from copista_plugins.exporters.checking.comparison import check_file

    return check_file(exporter, draft, model, path)


@hookimpl
def copista_commands() -> Iterator[Command]:
    """`copista export`."""
    yield Command("export", "Write a saved copy in a format that runs without copista.", f"{__name__}.command:export")
