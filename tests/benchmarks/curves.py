"""Plot the error against the budget, for each kind of original: python curves.py YARDSTICK OUT [PROBLEM ...]

Each run leaves a file in OUT. One that is there already is not made again.
"""

import importlib
import itertools
import json
import sys
import time
import warnings
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from scipy.stats import beta

import copista

BUDGETS = (1_000, 3_000, 10_000, 30_000, 100_000)
SEED = 2
# Of the judge's two problems for each kind, the one with more test rows.
KINDS = {
    "bank": "AdaBoost",
    "waveform": "Boosted trees",
    "magic": "Random forest",
    "musk-2": "Linear SVM",
    "spambase": "Kernel SVM",
    "connect-4": "Neural network",
}


def run(name, source, budget):
    case, started = importlib.import_module("scored").load(name), time.process_time()

    def labels(rows):
        return case.original(rows).argmax(axis=1)

    oracle = labels if source == "labels" else {"name": "python", "model": case.original, "argmax": True}
    model = copista.copy(oracle, case.space, budget=budget, seed=SEED, threads=1, learn_from=source).model
    figures = {"error": case.error(model.predict(case.test_rows)), "rows": len(case.test_rows)}
    return {"problem": name, "source": source, "budget": budget, **figures, "seconds": time.process_time() - started}


def plot(runs, path):
    """A band is the 95% interval of an error, given the number of test rows."""
    figure = Figure((10, 5.5), layout="constrained")
    for axes, (name, kind) in zip(figure.subplots(2, 3, sharex=True).flat, KINDS.items(), strict=True):
        for source, curve in runs[runs.problem == name].sort_values("budget").groupby("source"):
            band = beta.interval(0.95, curve.error * curve.rows + 0.5, (1 - curve.error) * curve.rows + 0.5)
            axes.plot(curve.budget, curve.error, "o-", ms=3, label=f"from {source}", clip_on=False)
            axes.fill_between(curve.budget, *band, alpha=0.15)
        axes.set(xscale="log", ylim=(0, None))
        axes.set_xticks(BUDGETS, [f"{budget // 1000}k" for budget in BUDGETS])
        axes.set_title(f"{kind} ({name})", size=10)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    figure.supxlabel("queries")
    figure.supylabel("error on real rows")
    figure.savefig(path, dpi=90)


def main(yardstick, out, *names):
    warnings.simplefilter("ignore")
    sys.path.insert(0, yardstick)
    (out := Path(out)).mkdir(parents=True, exist_ok=True)
    for budget, name, source in itertools.product(BUDGETS, names or KINDS, ("labels", "scores")):
        if not (path := out / f"{name}-{source}-{budget}.json").exists():
            path.write_text(json.dumps(run(name, source, budget)))
            print(path.read_text(), flush=True)
    runs = pd.DataFrame([json.loads(path.read_text()) for path in out.glob("*.json")])
    print(runs.pivot_table("error", ["problem", "source"], "budget").round(4))
    plot(runs, out / "error-against-queries.png")


if __name__ == "__main__":
    main(*sys.argv[1:])
