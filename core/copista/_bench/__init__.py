"""`copista bench`: a grid of problems, originals, methods, budgets and seeds."""
