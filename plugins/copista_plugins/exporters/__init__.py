"""Exporters: formats in which a copy runs without copista."""
