"""Which of the numbers in a conclusion is its answer. The question has a say in that, and the key none."""

import re
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise

from anchor_evals.grading.numerals import find_numerals, fold, preceded
from anchor_evals.grading.quantities import StatedQuantity, asked_unit, find_quantities
from anchor_evals.text.sentences import split_sentences

ASKS_RANK = r"\b(?:what|which) (?:place|position|rank|floor|day|term)|第几"
NEGATED = (
    r"(?:\b(?:not|than|instead of|isn't|neither|nor)(?: [a-z]+ly| just| quite| always| equal to)?"
    r"(?: on| at| the)?|不(?:一定)?是|而非|并非|不为|比)(?:[ *$\"“'‘「]|\\\(|\\(?:boxed|text)\{){0,4}\Z"
)
"""What follows is denied. An adverb may come between, and so may any mark that opens a quote or formula."""
_REJECTED = (
    r"[*$”\")]{0,3}(?: ?(?:is|was) (?:not(?! wrong| incorrect)|wrong|incorrect)\b|是?(?:错|有误|不对|不正确))"
)
_ASIDE = (
    r"\((?=[^()]{0,200}[a-z一-鿿]{2})(?<!\\\()[^()]{0,200}\)"
    r"|\b(?:because|since|assuming)\b[^,;]*|因为[^，；]*"
)
_STATES = (
    r"(?:\b(?:is|are|be|was|takes?|needs?|has|have|costs?|only|still|gives|total of"
    r"|(?:left|leav\w+ \w+) with)"
    r"|[:是为要需有剩共了])[ *$\\(]{0,5}\Z"
)
_CIRCUMSTANCE = r"\b(?:after|for|in|into|with|of|from|on|by|over|all|the|each|per|among) \$?\Z"
_ENDS_CLAUSE = r"[*$\\)} ]*(?:[a-z]+ ?|[一-鿿]){0,3}(?:[^\w ]|\Z|\b(?:for|in|to|as|after)\b)"
_OPENS_RANGE = r"(?:between|(?:anywhere|anything|number|ranges?) from) \$?\Z"
_BEFORE_RESULT = r"[^,;，；—]*(?:=|≈|\\approx)| of \$?[0-9][0-9.,]* which"
_OPERATOR = r"(?:[-+×*/÷x]|\\times|\\div|\\cdot) ?\\?\$?\Z"
_COMMON = "what many much does take that this with have will both each from long least 多少 最少 至少 才能"


@dataclass(frozen=True)
class Conclusion:
    """The text in which a reply gives its answer."""

    text: str
    explicit: bool
    """It was boxed or announced, so it begins with the answer."""
    rivals: tuple[str, ...] = ()
    """Sentences with as good a claim. There is no verdict that one of them contradicts."""
    others: tuple[str, ...] = ()
    """Sentences with a lesser claim. The reply is not called wrong if one of them is right."""
    unsure: bool = False
    """It is taken back, or is only a check or a remark."""


def terms(folded: str) -> set[str]:
    """The stems of longer words, and pairs of Chinese characters."""
    found = re.findall(r"\b[a-z]{4}", folded) + re.findall("(?=([一-鿿]{2}))", folded)
    return set(found) - {word[:4] for word in _COMMON.split()}


@lru_cache(maxsize=64)
def asked_terms(question: str) -> frozenset[str]:
    """The terms of the sentence that asks."""
    sentences = ["", *split_sentences(question.strip())]
    asking = [sentence for sentence in sentences if "?" in sentence or "？" in sentence]
    return frozenset(terms(fold((asking or sentences)[-1])))


@lru_cache(maxsize=64)
def given_values(question: str) -> frozenset[Fraction]:
    """The numbers that the question holds."""
    return frozenset(number.value for number in find_numerals(question))


def amounts(folded: str, preferred: str = "amount") -> list[StatedQuantity]:
    """The quantities in the `preferred` role, or all of them if none has it."""
    quantities = find_quantities(folded)
    return [quantity for quantity in quantities if quantity.number.role == preferred] or quantities


def final_quantities(conclusion: Conclusion, question: str) -> list[tuple[StatedQuantity, int]]:
    """The quantities that may be a conclusion's answer, each with how far it lies behind the likeliest."""
    text = fold(conclusion.text)
    without_asides = re.sub(_ASIDE, lambda aside: " " * len(aside[0]), text)
    role = "ordinal" if re.search(ASKS_RANK, fold(question)) else "amount"
    found = amounts(without_asides, role) or amounts(text, role)
    given = given_values(question)
    if all(quantity.number.value in given for quantity in found):
        # "Half of it is covered on the 36th day."
        in_any_role = find_quantities(without_asides)
        found = [said for said in in_any_role if said in found or said.number.value > 3] or found
    found = [
        quantity
        for quantity in found
        if not preceded(NEGATED, text, quantity.number.start)
        and not re.compile(_REJECTED).match(text, quantity.end)
    ]
    unit, asked = asked_unit(question), fold(question)
    nouns = re.findall(r"how many (?:more )?([a-z]{3,})|(?:多少|几)([一-鿿])", asked)
    noun = "".join(nouns[-1]).removesuffix("s") if nouns else None
    asks_time = re.search("how long|多久|多长时间", asked)
    in_unit = any(unit and quantity.unit == unit for quantity in found)

    def weight(quantity: StatedQuantity) -> int:
        start, end = quantity.number.start, quantity.number.end
        is_operand = bool(re.compile(_BEFORE_RESULT).match(without_asides, end)) or (
            quantity is not found[0] and preceded(_OPERATOR, text.replace("**", "  "), start)
        )
        # A fraction before "≈" is the exact result.
        if quantity.number.parts and re.compile(r"[ *$]*(?:≈|\\approx)").match(text, end):
            is_operand = preceded(_OPERATOR, text.replace("**", "  "), start)
        leads = (
            conclusion.explicit and quantity is found[0] and not re.compile(r"\w{2}").search(text, 0, start)
        )
        # "5 crossings, 195 minutes" leads with something that was not asked.
        leads = leads and not (in_unit and not quantity.unit and re.compile(" [a-z]{4}").match(text, end))
        named = noun is not None and text[end : end + 30].lstrip(" *\\)$").startswith(noun)
        named = named or (noun is not None and text.endswith((f"{noun}: ", f"{noun}s: "), 0, start))
        timed = asks_time and quantity.unit and quantity.unit[0] == "time"
        # A reply answers in the question's words: "a final temperature of 18", 鸡有27只.
        lead_up = re.compile(r"(?:[a-z]+ (?:of |is )?|[一-鿿]{2})[ *$]*\Z").search(
            text, max(0, start - 24), start
        )
        echoes = bool(lead_up and terms(lead_up[0]) & asked_terms(question))
        return (
            -20 * is_operand
            + 10 * bool(leads and re.compile(_ENDS_CLAUSE).match(text, quantity.end))
            + 6 * (text.count("**", 0, start) % 2)
            + 4 * bool(named or timed or (unit and quantity.unit == unit))
            + 3 * (quantity.number.value not in given and text[start:end] not in ("one", "一"))
            + 3 * echoes
            + 2 * preceded(_STATES + r"|(?:=|≈|\\approx) ?\\?\$?\Z", text, start)
            + 2 * preceded(r"(?:, so\b.*|，所以.*|which (?:is|gives) \$?)\Z", text, start)
            - 2 * (preceded(_CIRCUMSTANCE, text, start) and not (echoes or preceded(_STATES, text, start)))
        )

    weights = [weight(quantity) for quantity in found]
    return [(quantity, max(weights) - own) for quantity, own in zip(found, weights, strict=True)]


def hedges(text: str, quantity: StatedQuantity) -> bool:
    """Whether a quantity in folded text is one of several offered: "8 or 9", "between 8 and 10", "(3, 8)"."""
    found = find_quantities(text)
    for left, right in pairwise(found):
        between, converted = text[left.end : right.number.start], right.measured_in(left.unit)
        is_range = between in (" and ", " to ") and preceded(_OPENS_RANGE, text, left.number.start)
        offers = is_range or re.fullmatch(
            r"[ ,，*$]*(?:or(?: maybe| perhaps)?|或者?|[-–~到至])[ *$]*", between
        )
        restates = converted and (converted.ratio == left.number.ratio or converted.rounds(left.number.ratio))
        if quantity in (left, right) and offers and not restates and "=" not in text[right.end :]:
            return True
    is_list = len(found) > 1 and re.fullmatch(r"[-0-9., ()\[\]]+", text)
    return bool(is_list) or preceded(r"(?:±|\\pm) ?\Z", text, quantity.number.start)
