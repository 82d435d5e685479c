"""Changes to a finished copy. Each ends its claim to the fidelity that its run measured."""
