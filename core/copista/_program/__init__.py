"""The expression language. `copista.programs` is its public face, and specifies it."""
