"""Sample where a committee of trees is split."""

import attrs
import numpy as np

from copista.forms import Encoder
from copista.plugin import Array, Points, Round, Sampler, setting
from copista_plugins.samplers.pool import lowest, warm_up
from copista_plugins.training.scikit_warnings import many_classes_allowed


@attrs.frozen
class Disagreement(Sampler):
    """Query by committee. The members are trees, each grown on its own resample of the labelled points."""

    members: int = setting(16, help="trees in the committee", least=2)
    pool: int = setting(8, help="draws for each point that is chosen", least=1)

    def sample(self, round: Round) -> Points:
        """The draws on which the committee's two best classes are closest."""
        from sklearn.ensemble import RandomForestClassifier

        if not warm_up(round):
            return round.reference.draw(round.remaining, round.rng)
        seen = round.seen
        encoder = Encoder.for_trees(round.space, seen)
        seed, resample = int(round.rng.integers(2**31)), min(len(seen), 50_000)
        committee = RandomForestClassifier(self.members, max_samples=resample, random_state=seed)
        with many_classes_allowed():
            committee.fit(encoder.encode(seen.points), seen.labels)

        def lead(points: Points) -> Array:
            votes = np.sort(committee.predict_proba(encoder.encode(points)), axis=1)
            return np.asarray(votes[:, -1] - votes[:, -2])

        return lowest(round, lead, round.remaining, self.pool)
