"""Copy an RBF SVM of scikit-learn's digits from 200 unlabelled images, with three samplers."""

import originals
from tally import arguments, show

import copista

SAMPLERS = {"normal": "normal", "adaptive": "adaptive", "autoencoder": "autoencoder"}


def main():
    options = arguments(__doc__, budget=10_000, data=False).parse_args()
    case, records = originals.digits_svm(), []
    for seed in range(options.seeds):
        rows = case.rows.sample(200, random_state=seed)
        space = copista.Space.from_table(rows)
        for name, sampler in SAMPLERS.items():
            settings = {"budget": options.budget, "seed": seed, "threads": options.threads}
            model = copista.copy(case.predict, space, rows=rows, sampler=sampler, **settings).model
            records.append({"sampler": name, "fidelity error": case.error(model), "accuracy": case.accuracy(model)})
    show(
        f"On {len(case.test_rows)} test images. The original's accuracy is {case.accuracy(case):.4f}.",
        records,
        "sampler",
    )


if __name__ == "__main__":
    main()
