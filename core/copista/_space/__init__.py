"""The description of an original's inputs, and the geometry that follows from it."""
