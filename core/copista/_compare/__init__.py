"""Compare two classifiers, or one with a log: how often they differ, and where."""
