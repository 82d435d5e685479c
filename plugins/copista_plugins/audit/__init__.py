"""The parts of `copista.audit` that need an ML library."""
