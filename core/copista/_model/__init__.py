"""The finished copy: the model, its saved file, and how it is exported."""
