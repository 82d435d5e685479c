"""Copy a frozen loan model into a network that goes on learning: move its operating point, and add a class."""

from copy import deepcopy

import numpy as np
import originals
import pandas as pd
from matplotlib.figure import Figure
from tally import arguments, show

import copista

NETWORK = {"name": "mlp", "layers": [256, 128, 64, 32, 16], "activation": "selu", "loss": "squared", "epochs": 5}
SAMPLER = {"name": "adaptive", "pool": 4}  # so deep a network is slow to score a larger pool
NEW_ROWS = (0, 100, 200, 400, 800, 1600)
CALLS, ROWS_IN_A_CALL = 30, 100


def operating_points(case, model, rng):
    """Both recalls on half of the test rows, once some of the other half have been used to make them equal."""
    stream, judging = np.array_split(rng.permutation(len(case.test_rows)), 2)
    truth = case.test_labels[judging]
    for count in NEW_ROWS:
        moved = deepcopy(model)
        if count:
            moved.set_operating_point(
                case.test_rows.iloc[stream[:count]], case.test_labels[stream[:count]], recall="equal"
            )
        said = moved.predict(case.test_rows.iloc[judging])
        yield {"new rows": count, **{label: np.mean(said[truth == label] == label) for label in ("flag", "pass")}}


def new_class(case, model, rng):
    """Large loans are now to be referred, whatever their risk."""

    def policy(rows):
        return np.where(rows.funded_amnt >= 30_000, "refer", case.predict(rows))

    due, updated = policy(case.test_rows), deepcopy(model)
    for some in rng.choice(len(case.rows), (CALLS, ROWS_IN_A_CALL), replace=False):
        updated.partial_fit(rows := case.rows.iloc[some], policy(rows))
    before, after, old = model.predict(case.test_rows), updated.predict(case.test_rows), due != "refer"
    return {
        "recall of refer": np.mean(after[~old] == "refer"),
        "precision of refer": np.mean(due[after == "refer"] == "refer"),
        "old classes before": np.mean(before[old] == due[old]),
        "old classes after": np.mean(after[old] == due[old]),
    }


def plot(recalls, path):
    by_count, figure = pd.DataFrame(recalls).groupby("new rows"), Figure((6, 3.2), layout="constrained")
    axes = figure.subplots()
    for label, name in (("flag", "bad loans"), ("pass", "good loans")):
        axes.errorbar(list(map(str, NEW_ROWS)), by_count[label].mean(), by_count[label].std(), fmt="o-", label=name)
    axes.set(xlabel="new labelled rows", ylabel="recall", ylim=(0, 1))
    axes.legend(frameon=False)
    figure.savefig(path, dpi=100)


def main():
    parser = arguments(__doc__, budget=200_000)
    parser.add_argument("--plot", default="recalls.png")
    options = parser.parse_args()
    case, copies, recalls = originals.lending_network(options.data), [], []
    space = copista.Space.from_table(case.rows)
    for seed in range(options.seeds):
        settings = {"budget": options.budget, "seed": seed, "threads": options.threads}
        result = copista.copy(case.predict, space, hypothesis=NETWORK, sampler=SAMPLER, **settings)
        rng = np.random.default_rng(seed)
        errors = {"fidelity error": case.error(result.model), "synthetic error": result.fidelity.error}
        copies.append({"copy": "selu", **errors, **new_class(case, result.model, rng)})
        recalls += operating_points(case, result.model, rng)
    show(f"On {len(case.test_rows):,} test rows", copies, "copy")
    show("Recalls after the operating point is moved", recalls, "new rows")
    plot(recalls, options.plot)


if __name__ == "__main__":
    main()
