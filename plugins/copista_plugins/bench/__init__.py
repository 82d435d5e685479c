"""The parts of `copista bench` that need an ML or plotting library."""
