"""Hypotheses whose copies a person can read."""
