"""Every public name is kept for ever, so each is listed in public_names.txt.

To add one on purpose: python tests/test_public_names.py > tests/public_names.txt
"""

import importlib
import inspect
import pkgutil
from collections import defaultdict
from pathlib import Path

import attrs
import click

import copista
from copista._registry import hooks
from copista._registry.plugins import feature, feature_names, imported, registry, run_settings
from copista._space.document import _TYPES
from copista_plugins.bench.spec import Keys
from copista_plugins.cli.shell import main

# Users meet these as results, though no module exports them.
RETURNED = {
    "copista._model.exporting": ["Exported"],
    "copista._registry.plugins": ["Plugin"],
    "copista._run.rechecks": ["Rechecks"],
    "copista._run.result": ["CapacityTrial"],
    "copista_plugins.fairness.findings": ["Floor", "ParityCost"],
    "copista_plugins.outlook.estimate": ["Outlook"],
    "copista_plugins.readable.text.explanation": ["Explanation", "Reason"],
}


def public(names):
    return sorted({name for name in names if not name.startswith("_")})


def members(thing):
    """A function's parameters, or what copista's own classes give a class."""
    if inspect.isfunction(thing):
        return public(inspect.signature(thing).parameters)
    if not inspect.isclass(thing):
        return []
    ours = [base for base in thing.__mro__ if base.__module__.startswith("copista")]
    found = [name for base in ours for name in (*vars(base), *inspect.get_annotations(base))]
    # scikit-learn writes its set_..._request methods into each subclass.
    return public(name for name in found if not name.endswith("_request"))


def settings(cls):
    return [field.alias for field in attrs.fields(cls) if field.init] if attrs.has(cls) else []


def surface():
    """Each public thing, with the names that belong to it."""
    modules = public(found.name for found in pkgutil.iter_modules(copista.__path__))
    for module in map(importlib.import_module, ["copista", *(f"copista.{name}" for name in modules)]):
        for name in module.__all__:
            yield f"{module.__name__}.{name}", members(thing := getattr(module, name))
            for member in members(thing) if inspect.isclass(thing) else ():
                if inspect.isroutine(method := getattr(thing, member, None)) and callable(method):
                    parameters = [one for one in inspect.signature(method).parameters if one != "self"]
                    yield from [(f"{module.__name__}.{name}.{member}", parameters)] if parameters else []
    for owner in ("Model", "Result"):
        yield f"copista.{owner}", public(feature_names(owner))
        for name in public(feature_names(owner)):
            if inspect.isfunction(method := feature(name, owner)) and method.__code__.co_argcount > 1:
                yield f"copista.{owner}.{name}", list(inspect.signature(method).parameters)[1:]
    yield "copista.Result", list(copista.copy(lambda rows: rows.x, {"x": {"type": "boolean"}}, budget=2)._findings)
    yield "copista.plugin.Settings", [record.name for record in run_settings()]
    for module, names in RETURNED.items():
        yield from ((f"returned {name}", members(imported(f"{module}:{name}"))) for name in names)
    yield from ((f"hook {name}", members(hook)) for name, hook in vars(hooks).items() if name.startswith("copista_"))
    context = click.Context(main)
    for name in main.list_commands(context):
        options = [one for one in main.get_command(context, name).params if isinstance(one, click.Option)]
        yield f"command {name}", [flag for one in options for flag in (*one.opts, *one.secondary_opts)]
    for record, package in registry().records:
        if package == "copista":
            yield f"{record.kind} {record.name}", settings(imported(record.target))
    yield from ((f"column {name}", settings(cls)) for name, cls in _TYPES.items())
    yield "bench spec", settings(Keys)


def lines():
    merged = defaultdict(set)
    for thing, names in surface():
        merged[thing].update(names)
    return sorted(f"{thing}: {' '.join(sorted(names))}".strip() for thing, names in merged.items())


def each_name(listed):
    parted = [line.partition(":") for line in listed]
    return {f"{thing} {name}".strip() for thing, _, names in parted for name in ("", *names.split())}


def test_no_name_is_lost_and_none_is_added_by_accident():
    pinned = each_name(Path(__file__).with_name("public_names.txt").read_text().splitlines())
    present = each_name(lines())
    assert not pinned - present, "these public names are gone"
    assert not present - pinned, "make these private, or add them to public_names.txt"


if __name__ == "__main__":
    print(*lines(), sep="\n")
