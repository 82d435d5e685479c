"""The hooks, and the registry of what the installed plugins announce through them."""
