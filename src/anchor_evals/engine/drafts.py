"""Guessing a reply's next tokens from the text so far. Replies quote their prompts and repeat themselves."""

import numpy as np

_SHORTEST_MATCH = 2


def guess_next(tokens: list[int], most: int) -> list[int]:
    """What followed the longest earlier run that equals the last tokens. A longer run earns more guesses."""
    if most < 1:
        return []
    text = np.array(tokens)
    ends = np.flatnonzero(text[:-1] == text[-1])
    matched = 1
    while matched <= most and matched < len(text):
        longer = ends[(ends >= matched) & (text[ends - matched] == text[-1 - matched])]
        if not len(longer):
            break
        ends, matched = longer, matched + 1
    if matched < _SHORTEST_MATCH:
        return []
    return [*map(int, np.resize(text[ends[-1] + 1 :], min(most, matched - 1)))]
