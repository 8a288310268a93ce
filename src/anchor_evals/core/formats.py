"""Versions of what we store. Every earlier one opens, and a later one is refused by name."""

from anchor_evals.core.errors import InputError

RELEASE = "0.1.0"
"""The version of the package, which every stored file records."""


def check_format(place: object, kind: str, found: int, newest: int) -> None:
    """Refuse a log, store, probe or result that a later release wrote."""
    if found > newest:
        raise InputError(
            f"{place} has {kind} format {found}, and this version reads up to {newest}. Upgrade anchor-evals."
        )
