"""The interfaces that plugins implement, each with the context that it is given."""
