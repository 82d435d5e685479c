"""The setting `shares`: how often the original gives each label in real life."""

import tomllib
from collections.abc import Iterator
from typing import Any

from copista.plugin import Extension, RunSetting, Settings, hookimpl


@hookimpl
def copista_settings() -> Iterator[RunSetting]:
    summary = "How often each label is given in real life: approve=0.74,decline=0.26"
    yield RunSetting("shares", summary, metavar="LABEL=SHARE,...", from_text=_from_text)


@hookimpl
def copista_extension(settings: Settings) -> Extension | None:
    from copista_plugins.shares.extension import UnknownShares, WithShares

    if settings.shares is not None:
        return WithShares.checked(settings.shares)
    return UnknownShares() if settings.objective != "balanced" and settings.rows is None else None


def _from_text(text: str) -> Any:
    """LABEL=SHARE pairs with commas between them, or an inline TOML table."""
    try:
        if text.lstrip().startswith("{"):
            return tomllib.loads(f"shares = {text}")["shares"]
        pairs = [pair.rsplit("=", 1) for pair in text.split(",")]
        shares = {label.strip(): _share(share.strip()) for label, share in pairs}
    except ValueError:
        message = "must be like approve=0.74,decline=26%. For a label with a comma, write a TOML table."
        raise ValueError(message) from None
    if len(shares) < len(pairs):
        raise ValueError("names a label twice")
    return shares


def _share(text: str) -> float:
    return float(text[:-1]) / 100 if text.endswith("%") else float(text)
