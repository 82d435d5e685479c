"""The checks of `copista.testing`."""
