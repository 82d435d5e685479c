"""A bench's TOML file, checked all at once and before any cell is run."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import Any

import attrs

from copista import InputError
from copista.features import Faults, checked_settings, chosen_components, read_document, suggestion
from copista.plugin import Metric, Settings, name_of, resolve, setting
from copista_plugins.bench.equal_rounds import CONTROL, CONTROL_SAMPLER, EqualRounds
from copista_plugins.bench.problems import BUNDLED, RULE, Described
from copista_plugins.bench.toys import TOYS
from copista_plugins.tables.reading import PARQUET, WORKBOOKS

VERSION = 1
_ARGUMENTS = ("hypothesis", "sampler", "loop", "capacity", "reference", "objective", "learn_from")
_SUFFIXES = (".csv", ".csv.gz", ".tsv", *PARQUET, *WORKBOOKS)
_USUAL_ORIGINAL = "xgboost"


@attrs.frozen(kw_only=True)
class Keys:
    """The keys of the file. The manual's reference is made from these lines."""

    problems: tuple[str, ...] = setting(
        (), help="toys, bundled tables, and files of `tables` by name; by default, every file"
    )
    tables: Path | None = setting(None, help="a folder of your own tables, from the spec's folder")
    label: str | None = setting(None, help="the column of classes in those tables; by default, the last")
    originals: tuple[str, ...] = setting(
        (), help="each is tried on each of `problems`; by default, a toy's rule, and xgboost on a table"
    )
    pairs: Any = setting(None, help="more problems, as a list for each original")
    space: Described = setting("summary", help="what copiers are told: a column's type and quantiles, or four numbers")
    budgets: tuple[int, ...] = setting(help="the queries of a run; each is a run of its own", least=20)
    seeds: int = setting(3, help="repetitions, with the seeds 0, 1 and so on", least=1)
    samplers: tuple[Any, ...] = setting((), help="samplers to compare with each other and with a random control")
    rounds: int = setting(6, help="rounds in which those samplers choose points", least=1)
    methods: Any = setting(None, help="other methods by name, each a table of arguments of `copista.copy`")
    shared: Any = setting(None, help="arguments for every sampler and method")
    metrics: tuple[Any, ...] = setting((), help="further metrics, each a column of the results")
    threads: int = setting(1, help="cores for each cell", least=1)


@attrs.frozen
class Spec:
    """A bench, with its problems and methods spelled out."""

    keys: Keys
    files: Mapping[str, Path]
    """The user's tables, by name."""
    pairs: list[tuple[str, str]]
    """Each problem with each of its originals."""
    methods: Mapping[str, Mapping[str, Any]]
    """The arguments of each. The first is the baseline of the paired test."""

    @property
    def learns_scores(self) -> bool:
        """Whether any method learns from the original's scores."""
        return any(arguments.get("learn_from") == "scores" for arguments in self.methods.values())


def read_spec(path: Path, tables: Path | None = None) -> Spec:
    """`tables` is a folder that takes the place of the spec's own."""
    keys, faults = checked_settings(Keys, read_document(path, VERSION, "bench spec")), Faults()
    folder = tables or (keys.tables and path.parent / keys.tables.expanduser())
    files = _files(folder) if folder else {}
    with faults.under():
        pairs = _pairs(keys, files)
    with faults.under():
        methods = _methods(keys)
    for position, metric in enumerate(keys.metrics):
        with faults.under(f"metrics[{position}]"):
            resolve("metric", metric)
    faults.add(*([] if keys.budgets else ["budgets: is empty"]), *_repeats("budgets", keys.budgets))
    faults.raise_any()
    spec = Spec(keys, files, pairs, methods)
    if spec.learns_scores and any(original == RULE for _, original in pairs):
        faults.add(f'originals: a toy\'s "{RULE}" gives labels only. To learn from scores, name a fitted original.')
    faults.add(*_repeats("metrics", map(name_of, metrics_of(keys.metrics))))
    faults.raise_any()
    return spec


def metrics_of(given: tuple[Any, ...]) -> list[Metric]:
    """The metrics that a spec names."""
    return [resolve("metric", metric) for metric in given]


def components_of(arguments: Mapping[str, Any]) -> list[object]:
    """A method's components with the defaults filled in, as any problem would get them."""
    space = {"x": {"type": "real", "min": 0, "max": 1}}
    return chosen_components(
        Settings(**{"original": TOYS["moons"], "space": space, "budget": 100, "seed": 0, **arguments})
    )


def _files(folder: Path) -> dict[str, Path]:
    if not folder.is_dir():
        raise InputError(f"tables: {folder} is not a folder")
    found = [
        (path.name[: -len(suffix)], path)
        for path, suffix in product(sorted(folder.iterdir()), _SUFFIXES)
        if path.name.lower().endswith(suffix) and not path.name.startswith((".", "~$"))
    ]
    for fault in _repeats(f"tables: in {folder}", (name for name, _ in found)):
        raise InputError(fault)
    return dict(found)


def _pairs(keys: Keys, files: Mapping[str, Path]) -> list[tuple[str, str]]:
    toys, faults = set(TOYS) - set(files), Faults()
    pairs = [
        (problem, original)
        for problem in keys.problems or (() if keys.pairs else files)
        for original in keys.originals or [RULE if problem in toys else _USUAL_ORIGINAL]
    ]
    for original, problems in _table("pairs", keys.pairs).items():
        if isinstance(problems, list) and all(isinstance(problem, str) for problem in problems):
            pairs += [(problem, original) for problem in problems]
        else:
            faults.add(f"pairs.{original}: must be a list of the names of problems; got {problems!r:.80}")
    known = [*files, *TOYS, *BUNDLED]
    unknown = [name for name in dict(pairs) if name not in known]
    if len(unknown) > 3 and not files:
        faults.add(f'problems: no problem "{unknown[0]}", nor {len(unknown) - 1} others. Give their folder: --tables')
    else:
        built_in = f" Built in are {', '.join([*TOYS, *BUNDLED])}; your own are the files of `tables`."
        faults.add(*(f'problems: no problem "{name}".{suggestion(name, known) or built_in}' for name in unknown))
    for original in dict.fromkeys(original for _, original in pairs if original != RULE):
        from copista_plugins.bench.originals import unfitted  # scikit-learn is slow to load, and a toy needs none

        with faults.under("originals"):
            unfitted(original)
    ruled = [problem for problem, original in pairs if original == RULE and problem not in toys]
    faults.add(*(f'originals: only a toy has a "{RULE}", and "{problem}" is none' for problem in ruled))
    faults.add(*([] if pairs else ["problems: name some, or give a folder that has tables"]))
    faults.add(*_repeats("problems", (" with ".join(pair) for pair in pairs)))
    faults.raise_any()
    return pairs


def _methods(keys: Keys) -> dict[str, dict[str, Any]]:
    shared, faults = _arguments("shared", keys.shared), Faults()
    for kind in sorted(set(shared) - {"objective", "learn_from"}):  # once here, and not again for each method
        with faults.under(f"shared.{kind}"):
            resolve(kind, shared[kind])
    if keys.samplers:
        clashes = [key for key in ("loop", "sampler") if key in shared]
        faults.add(*(f"shared.{key}: cannot be set with `samplers`, which run in the bench's loop" for key in clashes))
    faults.raise_any()

    found: list[tuple[str, str, dict[str, Any]]] = []
    if keys.samplers:
        in_rounds = {**shared, "loop": EqualRounds(keys.rounds)}
        found.append(("shared", CONTROL, {**in_rounds, "sampler": CONTROL_SAMPLER}))
        for position, sampler in enumerate(keys.samplers):
            if sampler != CONTROL:
                found.append((f"samplers[{position}]", _title(sampler), {**in_rounds, "sampler": sampler}))
    for name, arguments in _table("methods", keys.methods).items():
        with faults.under():
            found.append((f"methods.{name}", name, shared | _arguments(f"methods.{name}", arguments)))
    for where, _, arguments in found:
        with faults.under(where):
            components_of(arguments)
    faults.add(*([] if found or faults.found else ["methods: give `samplers`, or a [methods.NAME] table"]))
    faults.add(*_repeats("methods", (name for _, name, _ in found)))
    faults.raise_any()
    return {name: arguments for _, name, arguments in found}


def _title(sampler: Any) -> str:
    if not isinstance(sampler, Mapping):
        return str(sampler)
    return " ".join([str(sampler.get("name")), *(f"{key}={value}" for key, value in sampler.items() if key != "name")])


def _table(where: str, given: Any) -> dict[str, Any]:
    if not isinstance(given, dict | None):
        raise InputError(f"{where}: must be a table; got {given!r:.80}")
    return given or {}


def _arguments(where: str, given: Any) -> dict[str, Any]:
    allowed = f" A method sets {', '.join(_ARGUMENTS)}."
    if unknown := [key for key in _table(where, given) if key not in _ARGUMENTS]:
        raise InputError.of([f"{where}.{key}: no such key.{suggestion(key, _ARGUMENTS) or allowed}" for key in unknown])
    return given or {}


def _repeats(where: str, names: Any) -> Iterator[str]:
    return (f'{where}: "{name}" comes {count} times' for name, count in Counter(names).items() if count > 1)
