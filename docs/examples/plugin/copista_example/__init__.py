from copista.plugin import Component, hookimpl


@hookimpl
def copista_components():
    yield Component("sampler", "gaps", "Halves the gaps between unlike neighbours.", f"{__name__}.gaps:Gaps")
    yield Component("hypothesis", "random-layer", "A linear fit on a random layer.", f"{__name__}.layer:RandomLayer")
    yield Component("metric", "worst-class", "The error on the worst class.", f"{__name__}.worst:WorstClass")
