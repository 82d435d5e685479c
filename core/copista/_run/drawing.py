"""Draw points outside any run, of the kind on which a run judges its copy."""

from copista._base.arrays import Points
from copista._contracts.reference import Reference
from copista._run.conditioning import build_reference
from copista._run.generators import Generators
from copista._space.space import Space


def draw_points(space: Space, reference: Reference, size: int, seed: int) -> tuple[Points, str]:
    """`size` valid points from the reference, and the words for a figure's `measured_on`.

    If `space.count` is at most `size`, it gives every point of the space once.
    """
    if space.count <= size:
        points = space._listing()
        return points, f"all {len(points):,} possible rows, each counted once"
    generators = Generators(seed)
    distribution = build_reference(reference, space, generators)
    # A role of its own, so that the seed of a run does not draw the points that its copy has met.
    points = space.snap(distribution.draw(size, generators("comparing")))
    return points, f"fresh synthetic points drawn {distribution.description}"
