from copista_plugins.hypotheses.capacities import doublings

__all__ = ["doublings"]
