"""Quoting text in the Markdown that `inspect view` renders, so that it stays text."""

import re


def as_code(line: str) -> str:
    """A code span that nothing in `line` can close."""
    fence = _fence(line, 1)
    return f"{fence} {line} {fence}" if "`" in line else f"`{line}`"


def as_block(text: str) -> str:
    """A code block that nothing in `text` can close."""
    fence = _fence(text, 3)
    return f"{fence}text\n{text}\n{fence}"


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])
