"""Copy a model without its protected columns, and audit the copy: on superheroes, and on the adult census."""

import originals
from tally import arguments, show

import copista


def heroes(options):
    case, audits = originals.heroes_network(options.data), []
    space = copista.Space.from_table(case.rows)
    for seed in range(options.seeds):
        settings = {"budget": options.budget, "seed": seed, "threads": options.threads}
        result = copista.copy(case.predict, space, exclude=["gender", "race"], **settings)
        audits.append(("copy", result, audited(case, space, result, seed)))
    tables("Superheroes", case, audits)


def adult(options):
    case, audits = originals.adult_forest(options.data), []
    space = copista.Space.from_table(case.rows)
    for seed in range(options.seeds):
        settings = {"budget": options.budget, "seed": seed, "threads": options.threads, "exclude": ["sex", "race"]}
        for name, more in (("copy", {}), ("parity", {"rows": case.rows, "parity": "sex"})):
            result = copista.copy(case.predict, space, **settings, **more)
            audits.append((name, result, audited(case, space, result, seed)))
    tables("Adult", case, audits)


def audited(case, space, result, seed):
    return copista.audit(case.predict, result.model, space, rows=case.test_rows, labels=case.test_labels, seed=seed)


def tables(title, case, audits):
    copies, leaks, groups = [], [], []
    for name, result, audit in audits:
        figures = {"copy": name, "fidelity error": case.error(result.model), "accuracy": case.accuracy(result.model)}
        copies.append({**figures, "synthetic error": result.fidelity.error, "its floor": result.floor.value})
        for column in audit.columns.values():
            leakage, strongest = column.leakage, column.leakage.associations[0]
            copies[-1][f"gap in {column.name}"] = column.gaps["copy"]
            leaks.append(
                {
                    "column": column.name,
                    "proxies": ", ".join(leakage.proxies[:4]) or "none",
                    "balanced accuracy": leakage.balanced_accuracy.value,
                    "chance": leakage.chance,
                    "strongest association": strongest.strength,
                    "original's gap": column.gaps["original"],
                    "original's flips": column.original_flips.value,
                    "copy's flips": column.copy_flips.value,
                }
            )
            for group in column.groups:
                sides = (("original", group.original), (name, group.copy))
                rates = {
                    f"{side}: {key}": of[key].value for side, of in sides for key in ("accuracy", "selection_rate")
                }
                groups.append({"column": column.name, "group": group.name, "rows": group.size, **rates})
    lead = f"{title}, on {len(case.test_rows):,} test rows. The original's accuracy is {case.accuracy(case):.4f}."
    show(lead, copies, "copy")
    show("Leakage and flips", leaks, ["column", "proxies"])
    show("By group", groups, ["column", "group"])


if __name__ == "__main__":
    cases = {"heroes": heroes, "adult": adult}
    options = arguments(__doc__, budget=20_000, cases=list(cases)).parse_args()
    for name in options.cases:
        cases[name](options)
