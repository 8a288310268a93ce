"""Saying that there is no solution in the question's own words: "the tank never fills"."""

from collections.abc import Iterator

from anchor_evals.grading.numerals import fold, pattern
from anchor_evals.text.sentences import split_sentences

_NEGATOR = (
    r"\b(?:never|can ?not|can't|(?:will|does) not|won't|doesn't|no (?:number|sequence|amount) of|no way)\b"
    r"|无法|不能|不会|没法"
)
_CLAUSE = r"(?:(?!\b(?:because|since|as|so|but)\b)[^,.;:!?，。；！？\n]){0,60}"
# What is denied only for now, or only of something better, has a solution.
_QUALIFIED = r"\b(?:until|unless|before|than|fewer|less|faster|better|alone|again|twice)\b|更|少于|再"
_COMMON = "what many much does take that this with have will both each from long least 多少 最少 至少 才能"


def find_denials(text: str, question: str) -> Iterator[tuple[int, int]]:
    """Where a negative denies the very thing that the question asks about."""
    sentences = [sentence for sentence in split_sentences(fold(question)) if sentence.strip()]
    asked = _terms(next((it for it in reversed(sentences) if "?" in it or "？" in it), ""))
    text = fold(text)
    for negator in pattern(_NEGATOR).finditer(text) if asked else ():
        clause = pattern(_CLAUSE).match(text, negator.end())
        terms = _terms(clause[0]) if clause and not pattern(_QUALIFIED).search(clause[0]) else set()
        # "We cannot do it in 8 moves" denies only a number of its own.
        if terms & asked and all(term in question for term in terms if term.isdigit()):
            yield negator.span()


def _terms(folded: str) -> set[str]:
    """Numbers, the stems of longer words, and pairs of Chinese characters."""
    terms = pattern(r"[0-9]+|\b[a-z]{4}").findall(folded) + pattern("(?=([一-鿿]{2}))").findall(folded)
    return set(terms) - {word[:4] for word in _COMMON.split()}
