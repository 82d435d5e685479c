"""A DMN 1.3 document, with decision tables and FEEL expressions."""
