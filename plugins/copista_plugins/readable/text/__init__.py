"""A copy in words: what `describe` and `explain` say of it."""
