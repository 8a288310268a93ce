"""Cutting English and Chinese text into sentences, losing no character."""

import re

_END = r"""(?:[。！？]++|(?<![!?])[!?]++(?=[\s"”]|\Z)|\.(?=["”')*]{0,3}(?:\s|\Z)))["”'）)*]{0,3}\s*+|\n\s*+"""
_NO_END = r"(?i)(?:\b(?:mrs?|ms|dr|vs|approx|e\.g|i\.e)|(?:\A|\n)[ \t#*]*(?:[0-9]{1,2}|[a-j]))\Z"
_DISPLAY = r"(?s)\\\[(?:(?!\\\[).){0,600}?\\\]|\$\$[^$]{1,600}\$\$"

CONCLUDES = (
    r"(?:\A|[,;] )[\s*#>-]{0,8}"
    r"(?:so|thus|therefore|hence|in total|in conclusion|finally|altogether|overall)\b"
    r"|所以|因此|综上|故(?![事意障])|可见"
)
"""In folded text: the sentence draws a conclusion."""


def split_sentences(text: str) -> list[str]:
    """Sentences with the space that follows them. A line break ends one, except in displayed LaTeX."""
    unbroken = re.sub(_DISPLAY, lambda display: "x" * len(display[0]), text)
    sentences, start = [], 0
    for end in re.finditer(_END, unbroken):
        abbreviated = end[0] == ". " and re.compile(_NO_END).search(
            text, max(0, end.start() - 10), end.start()
        )
        if not abbreviated:
            sentences.append(text[start : end.end()])
            start = end.end()
    return [*sentences, text[start:]] if start < len(text) else sentences
