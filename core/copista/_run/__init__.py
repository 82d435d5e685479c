"""One run: its plan, its ledger, the contexts that components are given, and the engine that drives them."""
