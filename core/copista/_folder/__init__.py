"""A run's folder, in which every answer is kept before it is used. docs/runs.md describes its format."""
