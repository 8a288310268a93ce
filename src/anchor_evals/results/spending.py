"""The columns that say what a row's calls cost."""

from collections.abc import Sequence
from typing import Any

from inspect_ai.model import ModelUsage

from anchor_evals.asking.receipts import ROLES, Receipt

MEASURES = ("calls", "input_tokens", "output_tokens", "cost")
HEADINGS = ("Calls", "Input tokens", "Output tokens", "Cost")
SPENDING_COLUMNS = (
    *(f"{role}_{measure}" for role in ROLES for measure in MEASURES),
    "reused_calls",
    "asked_again",
)

Spent = dict[str, float | None]
"""By measure. None where any call's is unknown."""


def spending_columns(
    receipts: Sequence[Receipt], branches: Sequence[str], roles: Sequence[str] = ROLES
) -> dict[str, dict[str, Any]]:
    """By branch. A call that names none of them counts towards the first, so that rows add up to the run."""
    by_branch: dict[str, list[Receipt]] = {branch: [] for branch in branches}
    for receipt in receipts:
        by_branch[receipt.branch if receipt.branch in by_branch else branches[0]].append(receipt)
    return {branch: _columns(own, roles) for branch, own in by_branch.items()}


def dollars(amount: float) -> str:
    """Small sums keep their digits, so that a pilot does not look free."""
    return f"${amount:,.2f}" if amount >= 0.1 or not amount else f"${amount:.4f}"


def _columns(receipts: Sequence[Receipt], roles: Sequence[str]) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for role in roles:
        usages = [receipt.usage for receipt in receipts if receipt.role == role]
        told = [usage for usage in usages if usage]
        total = sum(told, ModelUsage())
        cached = (total.input_tokens_cache_read or 0) + (total.input_tokens_cache_write or 0)
        # A sum with a part missing is unknown, and not a smaller sum.
        counted = len(told) == len(usages)
        priced = counted and all(usage.total_cost is not None for usage in told)
        columns |= {
            f"{role}_calls": len(usages),
            f"{role}_input_tokens": total.input_tokens + cached if counted else None,
            f"{role}_output_tokens": sum(map(_output_tokens, told)) if counted else None,
            f"{role}_cost": total.total_cost or 0.0 if priced else None,
        }
    return columns | {
        "reused_calls": sum(receipt.reused for receipt in receipts),
        "asked_again": any(receipt.asked_again for receipt in receipts if receipt.role == "model"),
    }


def _output_tokens(usage: ModelUsage) -> int:
    """With the thinking, which some services count apart from the output but within the total."""
    cached = (usage.input_tokens_cache_read or 0) + (usage.input_tokens_cache_write or 0)
    with_thinking = usage.output_tokens + (usage.reasoning_tokens or 0)
    is_apart = usage.total_tokens == usage.input_tokens + cached + with_thinking
    return with_thinking if is_apart else usage.output_tokens
