"""A PMML 4.4 document, for decision engines."""
