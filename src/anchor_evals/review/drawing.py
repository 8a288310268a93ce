"""Which verdicts a person is asked to check."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import sqrt
from typing import Any

from anchor_evals.core.errors import InputError
from anchor_evals.results.strata import stratum_of
from anchor_evals.review.items import Item


def select(items: Iterable[Item], kinds: Sequence[str], only: Sequence[str]) -> list[Item]:
    """Give the verdicts of these kinds, in groups with one of these values. Empty means all.

    Replies that no judge read are given only where there is no verdict to check.
    """
    found = list(items)
    if not found:
        raise InputError(
            "These logs hold no verdict to check. Add a judge's with: inspect score LOG --scorer SCORER "
            "--model-role grader=GRADER."
        )
    _refuse_unknown("--verdicts", kinds, [item.judgement.name for item in found])
    found = [item for item in found if not kinds or item.judgement.name in kinds]
    found = [item for item in found if item.is_judged] or found
    _refuse_unknown("--only", only, [value for item in found for value in item.group])
    return [item for item in found if not only or not set(only).isdisjoint(item.group)]


def _refuse_unknown(flag: str, given: Sequence[str], known: list[str]) -> None:
    if unknown := sorted(set(given) - set(known)):
        raise InputError(
            f"{flag} {','.join(unknown)}: these logs have no such verdicts. "
            f"Use any of: {', '.join(dict.fromkeys(known))}."
        )


def draw_sample(items: Sequence[Item], size: int, seed: int) -> list[Item]:
    """Random within each log, group and verdict. With one seed, a larger sample holds a smaller one.

    Each such cell gets one row, and then rows in proportion to the square root of its size. That keeps
    most labels where most replies are, and still gives a rare verdict enough.
    """
    cells = _cells(items)
    if size < len(cells):
        raise InputError(
            f"--size {size} is too small: each verdict needs a label in each group and log, which makes "
            f"{len(cells)}. Raise it, or check fewer groups with --only or --verdicts."
        )
    queue = [
        (place / sqrt(len(cell)), item)
        for cell in cells
        for place, item in enumerate(_shuffled(cell, f"draw {seed}"))
    ]
    # A stable sort: ties between cells must not depend on which replies stand at their heads.
    drawn = [item for _, item in sorted(queue, key=lambda entry: entry[0])[:size]]
    # The order gives no verdict away, and whoever stops early has still labelled a random sample.
    return _shuffled(drawn, f"order {seed}")


def _cells(items: Sequence[Item]) -> list[list[Item]]:
    """Split the items by log, group and verdict, and by the verdicts of any earlier draw."""
    groups: dict[Any, list[Item]] = defaultdict(list)
    for item in items:
        groups[item.log, item.judgement.name, item.group].append(item)
    cells: dict[Any, list[Item]] = defaultdict(list)
    for group, members in groups.items():
        drawn_under = {assessment for item in members for assessment in item.record.drawn_under}
        drawn_under |= {item.assessment for item in members}
        for item in members:
            cells[group, stratum_of(item.record.verdicts, drawn_under)].append(item)
    return list(cells.values())


def draw_disputes(items: Iterable[Item], size: int, seed: int) -> list[Item]:
    """Verdicts on which the last two judges differ."""
    disputes = [item for item in items if item.is_disputed]
    if not disputes:
        raise InputError(
            "No verdict is disputed. To compare two judges, add the second to the same log: "
            "inspect score LOG --scorer SCORER --model-role grader=OTHER --action append"
        )
    return _shuffled(disputes, f"draw {seed}")[:size]


def _shuffled(items: list[Item], salt: str) -> list[Item]:
    """The order depends on the replies alone, so a draw after a regrade starts with the labelled ones."""
    return sorted(items, key=lambda item: hashlib.sha256(f"{salt} {item.reply_hash}".encode()).digest())
