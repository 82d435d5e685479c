"""How often the summary's forecast holds at twice the budget: python check_forecast.py YARDSTICK SEED ...

The forecast's limits were chosen on seeds 20 to 22, so check it on others.
"""

import importlib
import itertools
import sys
import warnings

import pandas as pd

import copista
from copista_plugins.summary.forecast import SHARES, trend

BUDGETS = (3_000, 6_000, 12_000, 24_000, 48_000)
JUDGING_POINTS = 20_000


def runs(case, seed):
    """For each budget, the run's trend and its copy's error on many more points than the run could afford."""
    space = copista.Space.from_table(case.rows)
    for budget in BUDGETS:
        result = copista.copy(case.original.predict, space, budget=budget, seed=seed, threads=1)
        compared = copista.compare(case.original.predict, result.model, budget=JUDGING_POINTS, seed=seed)
        yield budget, trend(result), compared.fidelity.error
        if not trend(result):  # a larger budget would leave too few mistakes as well
            return


def main(yardstick, *seeds):
    warnings.simplefilter("ignore")
    sys.path.insert(0, yardstick)
    fresh, forecasts = importlib.import_module("fresh"), []
    for seed, name in itertools.product(map(int, seeds), fresh.NAMES):
        for (budget, found, error), (_, _, doubled) in itertools.pairwise(runs(fresh.load(name, seed), seed)):
            least, most = SHARES[found]
            forecasts.append((found, doubled / error, least <= doubled / error <= most))
            print(f"{name:12} seed={seed} budget={budget:<6} {found:8} share={doubled / error:.2f}", flush=True)
    table = pd.DataFrame(forecasts, columns=["trend", "share", "held"])
    print(table.groupby("trend").agg(runs=("held", "size"), held=("held", "sum"), mean_share=("share", "mean")))


if __name__ == "__main__":
    main(*sys.argv[1:])
