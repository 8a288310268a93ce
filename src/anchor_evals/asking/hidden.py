"""Whether a model thought in words that it did not show."""

import re

from inspect_ai.model import ModelUsage

# These think unless they are told not to, and some gateways pass on no sign of it.
_THINK_IN_PRIVATE = re.compile(
    r"(?:\A|[/.])(?:o[1-9](?:-|\Z)|gpt-[5-9]|gemini-(?:2\.5|[3-9])|grok-(?:3-mini|[4-9]))"
    r"(?!.*(?:-chat|-lite|non-reasoning))"
)
_MARKUP_TOKENS = 256
"""A generous allowance for tokens that stand for no text."""


def thought_unseen(model: str, usage: ModelUsage | None, shown: str | None) -> bool:
    """Whether a call's count of tokens or, failing that, the model's name says that the model thought.

    Args:
        model: The model's name, with or without its provider.
        usage: What the call cost.
        shown: All the text of a finished reply from a service. None for any other reply, whose count may
            include padding or words that were dropped.
    """
    # Each token of text is at least one byte long.
    if usage and shown is not None and usage.output_tokens > len(shown.encode()) + _MARKUP_TOKENS:
        return True
    if usage and usage.reasoning_tokens is not None:
        return usage.reasoning_tokens > 0
    return bool(_THINK_IN_PRIVATE.search(model.lower()))
