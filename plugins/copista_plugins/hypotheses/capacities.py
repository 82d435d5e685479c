"""The capacities that most families offer to a capacity controller."""


def doublings(first: int, limit: float) -> list[float]:
    """`first`, twice that and so on, while below `limit`."""
    return [first << step for step in range(64) if first << step < limit]
