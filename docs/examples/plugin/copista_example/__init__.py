from copista.plugin import Command, Component, hookimpl


@hookimpl
def copista_components():
    yield Component("sampler", "gaps", "Halves the gaps between unlike neighbours.", f"{__name__}.gaps:Gaps")
    yield Component("hypothesis", "random-layer", "A linear fit on a random layer.", f"{__name__}.layer:RandomLayer")
    yield Component("metric", "worst-class", "The error on the worst class.", f"{__name__}.worst:WorstClass")
    yield Component("recoverer", "multiple", "Finds a multiple of one column.", f"{__name__}.multiple:Multiple")
    yield Component("exporter", "lisp", "An S-expression.", f"{__name__}.lisp:Lisp", claims={".lisp": {}}.get)


@hookimpl
def copista_commands():
    yield Command("shares", "Print each label's share of a run's answers.", f"{__name__}.shares:shares")
