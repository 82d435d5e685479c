"""Copy a whole scoring system into a tree on the raw columns, beside a tree that is trained on the data."""

import originals
from sklearn.tree import DecisionTreeClassifier
from tally import arguments, show

import copista

CASES = {
    "hmeq-engineered": originals.hmeq_engineered,
    "hmeq-boosted": originals.hmeq_boosted,
    "german-boosted": originals.german_boosted,
}
# Each hypothesis, with its share of the budget. A small copy has no use for the finest detail.
COPIES = {
    "tree": ("large-tree", 1),
    "32 leaves": ({"name": "small-tree", "teacher": "boosted", "points": 40_000}, 0.25),
    "scorecard": ({"name": "scorecard", "teacher": "boosted"}, 0.25),
}


def compare(title, case, options):
    space, records = copista.Space.from_table(case.rows), []

    def record(name, model, size):
        figures = {"fidelity error": case.error(model), "accuracy": case.accuracy(model), "size": size}
        records.append({"model": name, **figures})

    for seed in range(options.seeds):
        for name, (hypothesis, share) in COPIES.items():
            settings = {"budget": int(options.budget * share), "seed": seed, "threads": options.threads}
            model = copista.copy(case.predict, space, hypothesis=hypothesis, **settings).model
            record(name, model, model.size)
        direct = originals.on_raw_columns(DecisionTreeClassifier(random_state=seed)).fit(case.rows, case.labels)
        record("tree trained on the data", direct, direct[-1].get_n_leaves())
    lead = f"{title}, on {len(case.test_rows):,} test rows. The original's accuracy is {case.accuracy(case):.4f}."
    show(lead, records, "model")


if __name__ == "__main__":
    options = arguments(__doc__, budget=40_000, cases=list(CASES)).parse_args()
    for name in options.cases:
        compare(name, CASES[name](options.data), options)
