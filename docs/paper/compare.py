"""Set a bench's figures beside the paper's table 3, and draw figure 6: python compare.py CELLS TABLE3 [PICTURE]"""

import sys

import pandas as pd
from matplotlib.figure import Figure

METHODS = ("tree", "logistic", "forest")


def joined(cells, table3):
    """A row for each table and kind of copy: our means over seeds, and the paper's figures where they are legible."""
    ours = pd.read_csv(cells).groupby(["problem", "original", "method"], sort=False).mean(numeric_only=True)
    ours, paper = ours.reset_index(), pd.read_csv(table3, index_col="dataset")
    for figure in ("accuracy", "fidelity_error"):
        ours[f"paper_{figure}"] = [paper.at[row.problem, f"{row.method}_{figure}"] for row in ours.itertuples()]
    return ours


def findings(both):
    legible = both.dropna(subset="paper_fidelity_error")
    return {
        "tables": len(both),
        "original's accuracy": both.original_accuracy.mean(),
        "copy's accuracy": both.accuracy.mean(),
        "estimated accuracy": both.estimated_accuracy.mean(),
        "accuracy within 0.05 of the original's": (both.original_accuracy - both.accuracy).abs().le(0.05).sum(),
        "estimate within 0.05": (both.estimated_accuracy - both.accuracy).abs().le(0.05).sum(),
        "estimate lower": (both.estimated_accuracy < both.accuracy).sum(),
        "spread of the estimate's error": (both.estimated_accuracy - both.accuracy).std(),
        "error on synthetic points": both.synthetic_error.mean(),
        "error on training rows": both.training_rows_error.mean(),
        "its median": both.training_rows_error.median(),
        "error on test rows": both.error.mean(),
        "legible tables": len(legible),
        "on those, ours": legible.training_rows_error.mean(),
        "on those, the paper's": legible.paper_fidelity_error.mean(),
        "rank correlation": legible.training_rows_error.corr(legible.paper_fidelity_error, method="spearman"),
    }


def figure_6(both, path):
    figure = Figure((9, 6), layout="constrained")
    for column, method in zip(figure.subplots(2, 3).T, METHODS, strict=True):
        runs = both[both.method == method]
        for axes, other in zip(column, ("original_accuracy", "estimated_accuracy"), strict=True):
            axes.axline((0, 0), slope=1, color="grey", linewidth=0.6)
            axes.scatter(runs[other], runs.accuracy, 10, clip_on=False)
            axes.set(xlim=(0, 1), ylim=(0, 1), xlabel=other.replace("_", " "), ylabel="copy's accuracy", aspect=1)
        column[0].set_title(method)
    figure.savefig(path, dpi=90)


def main(cells, table3, picture=None):
    both = joined(cells, table3)
    print(pd.DataFrame({method: findings(runs) for method, runs in both.groupby("method", sort=False)}).round(3))
    shown = ["problem", "original", "method", "original_accuracy", "accuracy", "paper_accuracy", "estimated_accuracy"]
    print(both[[*shown, "training_rows_error", "paper_fidelity_error"]].round(3).to_csv(index=False))
    if picture:
        figure_6(both, picture)


if __name__ == "__main__":
    main(*sys.argv[1:])
