"""How many tokens a chain's draws may take, and what that costs."""

from collections.abc import Sequence

from inspect_ai.model import get_model, get_model_info

USUAL_DRAWS = 25
"""By default, a chain may spend what this many draws from every place would cost."""
MOST_TOKENS = 5_000_000
"""It may not spend more than this by default, so that a run's cost is known before its chains are."""
TOO_SMALL = "budget_too_small"
"""Why a chain is skipped where the budget would not pay for one draw from every place."""


def chain_budget(asked_for: int | None, costs: Sequence[float]) -> float:
    """Give a chain's budget in output tokens, from what one draw costs at each of its places."""
    return asked_for or min(USUAL_DRAWS * sum(costs), MOST_TOKENS)


def describe_budget(asked_for: int | None, problems: int) -> str:
    """Say what one epoch can spend."""
    each = asked_for or MOST_TOKENS
    total = each * problems
    text = (
        f"resample: a budget of {each:,} output tokens for each chain, so {total:,} for each epoch"
        f"{_in_dollars(total)}. Each draw also sends the question and the chain so far."
    )
    if asked_for is None:
        text += f" A chain of S sentences and T tokens gets only about {USUAL_DRAWS / 2:g} × S × T of it."
        text += " Set another budget with -T budget=TOKENS."
    return text


def _in_dollars(tokens: int) -> str:
    try:
        info = get_model_info(get_model())
    except ValueError:  # A task that is built in Python has no model yet.
        info = None
    if info is None or info.cost is None:
        return ", at a price that Inspect does not know (--model-cost-config gives it one)"
    return f", or about ${tokens * (info.cost.input + info.cost.output) / 1e6:,.2f} with as many input tokens"
