"""Saying that there is no solution: by a set phrase, by naming what is missing, or by "it never fills"."""

import re
from collections.abc import Iterator

from anchor_evals.grading.final_values import NEGATED, amounts, asked_terms, given_values, terms
from anchor_evals.grading.keys import NO_SOLUTION
from anchor_evals.grading.numerals import fold, preceded

_NEGATOR = (
    r"\b(?:never|can ?not|can't|(?:will|does) not|won't|doesn't|no (?:number|sequence|amount) of|no way)\b"
    r"|无法|不能|不会|没法"
)
_CLAUSE = r"(?:(?!\b(?:because|since|as|so|but)\b)[^,.;:!?，。；！？\n]){0,60}"
# What is denied only for now, or only of something better, has a solution.
_QUALIFIED = r"\b(?:until|unless|before|than|fewer|less|faster|better|alone|again|twice)\b|更|少于|再"
_RULES_OUT_BETTER = (
    r"\b(?:do better|faster|quicker|sooner|(?:with|in) (?:fewer|less)(?! than))\b|更[快少短好]"
)
_GIVES_REASON = (
    r"\b(?:since|because)\b|因为|\((?![^()]*\))|\A[ *$]*-?[0-9][0-9./]*(?: [a-z]+|\w)?[* ]*[,;，—–-](?! so)"
)
# A lack of knowledge. To need to give or find something is not one.
_KNOWLEDGE = "information|details|data|know|knowing|told"
_LACKS = (
    r"(?:\b(?:no|not|never|cannot|without|lacks?)|n't) (?!need|matter|change|affect)(?:[a-z]+ ){0,4}"
    rf"(?:{_KNOWLEDGE}|tell|given|gives?|find|say|specif[a-z]+|provided?|stated?|mention(?:ed)?)\b"
    rf"|\b(?:needs?|requires?) (?:[a-z]+ ){{0,4}}(?:{_KNOWLEDGE}|be (?:given|specified|provided))\b"
    r"|\b(?:is|are|be) (?:missing|unspecified)\b"
    r"|(?:没有?|未)(?:给出?|提供|说明|告诉|提到)|缺少|(?<!不)需要(?:知道|补充|更多)"
)


def says_no_solution(text: str, question: str = "") -> bool:
    """Whether a sentence ends on there being no solution, rather than on a value."""
    text, given = fold(text), given_values(question)

    def has_value(part: str) -> bool:
        return any(quantity.number.value not in given for quantity in amounts(part))

    def is_about_a_value(start: int, end: int) -> bool:
        """As "3 eggs are missing" and "she did not give away 8" are."""
        is_reason = re.search(r"\A\W*(?:since|because|因为)|\balways\b|永远|始终", text[:start])
        if re.search("though|虽然", text[:start]) or (has_value(text[:start]) and not is_reason):
            return True
        # A number in "how much one jar holds" only describes what is lacking.
        clause_ends = r"[,.;，。；(]|\b(?:so|but|how|what|which|about|on|of|for|per)\b"
        return has_value(re.split(clause_ends, text[end : end + 40])[0])

    phrases = [phrase.span() for phrase in re.finditer(NO_SOLUTION, text)]
    if not phrases:
        lacks = [*find_denials(text, question), *(lack.span() for lack in re.finditer(_LACKS, text))]
        phrases = [span for span in lacks if not is_about_a_value(*span)]
    if not phrases or preceded(NEGATED + r"|n't \Z", text, phrases[-1][0]):
        return False
    before, after = text[: phrases[-1][0]], text[phrases[-1][1] :]
    clauses = re.compile(r"[,;，；]|\b(?:since|because|as)\b|因为")
    if re.search(_RULES_OUT_BETTER, f"{clauses.split(before)[-1]} {clauses.split(after)[0]}"):
        return False
    # "It takes 8, since the snail will never slip" gives a reason for its value.
    reason = re.search(_GIVES_REASON, before)
    if reason and amounts(before[: reason.end()]):
        return False
    turn = re.search(r"\b(?:so|but|therefore|thus)\b|所以|因此|但", after)
    excused = re.search(r"\bnaive|\bnot\b|\bif\b|套用?公式|如果", after)
    return turn is None or bool(excused) or not has_value(after[turn.end() :])


def find_denials(text: str, question: str) -> Iterator[tuple[int, int]]:
    """Where a negative denies the very thing that the question asks about."""
    text, asked = fold(text), asked_terms(question)
    for negator in re.finditer(_NEGATOR, text) if asked else ():
        clause = re.compile(_CLAUSE).match(text, negator.end())
        if not clause or re.search(_QUALIFIED, clause[0]):
            continue
        # It is the verb that is denied: "sorting cannot add marbles" does not deny marbles.
        verb = next(
            (word for word in clause[0].split() if word not in ("be", "get", "gets", "ever", "to")), ""
        )
        # "We cannot do it in 8 moves" denies only a number of its own.
        on_topic = terms(clause[0]) & asked and terms(verb) & terms(fold(question))
        if on_topic and all(number in question for number in re.findall("[0-9]+", clause[0])):
            yield negator.span()
