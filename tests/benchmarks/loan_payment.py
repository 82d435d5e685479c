"""Copy a loan's monthly payment, and print the copy and its worst relative error over the whole of the ranges."""

import numpy as np

import copista

SPACE = copista.Space.from_dict(
    {
        "amount": {"type": "integer", "min": 1_000, "max": 200_000},
        "rate": {"type": "real", "min": 0.01, "max": 0.2},
        "months": {"type": "integer", "min": 12, "max": 360},
    }
)


def payment(rows):
    return (rows.amount * rows.rate / 12 / (1 - (1 + rows.rate / 12) ** -rows.months.astype(float))).round(2)


if __name__ == "__main__":
    result = copista.copy(payment, SPACE, budget=10_000, learn_from="scores", seed=1, threads=1)
    rows = SPACE.decode(SPACE.draw(20_000, np.random.default_rng(5), "uniform"))
    print(result.model.describe() if result.model.readable else "", result, sep="\n")
    print(f"Worst relative error: {np.abs(result.model.predict(rows) / payment(rows) - 1).max():.4%}")
