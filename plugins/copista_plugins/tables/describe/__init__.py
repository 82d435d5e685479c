"""Describe the columns of a space from what a user has: a table, or a data dictionary."""
