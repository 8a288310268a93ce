"""How long a reply may be where nobody has set a limit."""

HOSTED_TOKENS = 32_768
LEAST_TOKENS = 2_048
_LOCAL_TOKENS = 16_384
_PROMPT_TOKENS = 8_192


def local_token_limit(context_length: int | None) -> int:
    """Room for a long chain, yet a model that loops is stopped while a follow-up still fits its context."""
    if context_length is None:
        return _LOCAL_TOKENS
    return max(LEAST_TOKENS, min(_LOCAL_TOKENS, context_length - _PROMPT_TOKENS))
