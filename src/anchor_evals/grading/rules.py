"""Grading by rule: does a reply's final answer equal the key?"""

import math
import re
from collections.abc import Callable
from dataclasses import replace
from difflib import get_close_matches
from fractions import Fraction
from functools import partial

from anchor_evals.grading.citations import refers_to_given_answer
from anchor_evals.grading.conclusions import ANNOUNCES, find_conclusion
from anchor_evals.grading.denials import says_no_solution
from anchor_evals.grading.final_lines import stops_short
from anchor_evals.grading.final_values import NEGATED, Conclusion, final_quantities, given_values, hedges
from anchor_evals.grading.keys import NO, NO_SOLUTION, WEEKDAYS, YES, Key, read_key
from anchor_evals.grading.latex import is_readable, plain_latex, real_value, same_expression
from anchor_evals.grading.numerals import Numeral, fold, preceded
from anchor_evals.grading.options import find_choice
from anchor_evals.grading.quantities import StatedQuantity, asked_unit, find_odds, find_quantities, find_times
from anchor_evals.text.sentences import split_sentences

_NAME = r"(?<![A-Za-z])(?:[A-Z][a-z]+|[B-HJ-Z])(?![A-Za-z])|[甲乙丙丁]|小[一-鿿]"
_NO_NAME = (
    "the|an|if|in|on|at|it|its|is|he|she|they|we|you|there|this|that|so|but|as|by|therefore|thus|小时|小于"
)
_SAYS_SOMETHING = (
    r"(?!(?:i )?hope|let me know|feel free|sure|great question|希望|好的|如上|同上"
    r"|.{0,20}\b(?:as|see|like)\b.{0,20}\b(?:said|stated|above|before|earlier)\W*\Z)\W*+\w"
)
_GIVES_UP = r"\bi (?:do not|don't) know|\bno idea\b|\bi(?: am|'m) not sure|我不知道"
_NEGATIVE = r"\b(?:not?|never|cannot|none|nothing|nobody|without|depends?|unknown)\b|n't|[不无没未?？]|取决"
_REQUESTS = (
    r"\b(?:(?:please|you) (?:provide|give|share|specify|clarify|tell)|tell me|missing|i need"
    r"|let me know (?:the|how|what|which))\b|请(?:提供|补充|告诉)"
)
_COUNT_WORDS: dict[Fraction | int, str] = {0: "no|none|nothing", 1: "once", 2: "twice", 3: "thrice"}
_IS_FORMULA = r"[0-9} ](?:\^(?!\{?\\circ)|!(?= ?[-+*/}]))|sqrt|√|π|\\pi|\\frac\{[^{}]*[a-z+]"
_HAS_UNKNOWN = r"[0-9][b-fknp-rt-z]\b|[+×] ?[a-z]\b|\b[a-z] ?[-+×] ?[0-9]|\btimes the\b"
_ENDS_ON_MASK = rf"(?:{ANNOUNCES})[\s*$]*(?:\\(?:boxed|text)\{{)*\[mask\][}}*$]*(?: [a-z/]+){{0,2}}\W*\Z"
_LAST_WORDS = 200
_CLEAR_LEAD = 2
_POLARITY = (
    rf"(?:\A|[\n,，:。]|\. |\bso |所以|因此)[ *\"]{{0,4}}(?:\\text\{{)?"
    rf"(?:({YES})|{NO})(?=[*}}\"]{{0,2}}(?:[,，.。!！;；:\n]| [-—(]|\Z))"
)


def can_decide(answer: str) -> bool:
    """Whether rules can hold any reply to this key."""
    key = read_key(answer)
    return key.kind != "prose" and (key.kind != "expression" or is_readable(key.text))


def match_answer(reply: str, answer: str, question: str = "", *, by_wording: bool = False) -> bool | None:
    """Whether the reply's final answer equals `answer`. None where rules cannot decide.

    A prose key is never decided: rules would know some right replies to it and no wrong one, and the
    accuracy of those that they knew would be near 100%. Other words than a text key's may be a synonym,
    so they are undecided too, unless `by_wording` asks only whether the reply says what `answer` says.
    """
    key = read_key(answer)
    if not can_decide(answer):
        return None
    # To copy the mask is wrong under every key. Left undecided under some, it would raise their accuracy.
    if re.search(_ENDS_ON_MASK, fold(reply[-_LAST_WORDS:])):
        return False
    if re.fullmatch("[A-J]", key.text) and (choice := find_choice(reply, [""] * 10)):
        return choice.letter == key.text
    conclusion = find_conclusion(reply, partial(_holds, key, question), question=question)
    # "No solution", "no" and "none" can be said in more ways than rules know.
    in_own_words = key.kind in ("no_solution", "yes_no") or key.text == "0"
    if conclusion is None or re.match(rf"\W*(?:{_GIVES_UP})\W*\Z", fold(conclusion.text)):
        return False if re.search(_GIVES_UP, fold(reply)) and not in_own_words else None
    if conclusion.unsure or not conclusion.text.strip("* ") or stops_short(conclusion.text):
        return None
    match = partial(_MATCHERS[key.kind], key=key, question=question)
    verdict = match(conclusion)
    rival_verdicts = [match(Conclusion(rival, explicit=False)) for rival in conclusion.rivals]
    if verdict is None or (not verdict) in rival_verdicts:
        return None
    if verdict:
        return True
    # It fails to match. That makes it wrong only where nothing else would explain the failure.
    if not _holds(key, question, conclusion.text) and not re.search(r"[0-9\\]", conclusion.text):
        return None
    if key.kind == "text" and not by_wording and not _is_another_text(conclusion, key, question):
        return None
    if key.kind == "no_solution" and _leaves_open(reply, conclusion, question):
        return None
    if in_own_words and not conclusion.explicit and key.kind != "yes_no":
        return None if re.search(_NEGATIVE, fold(reply)) else False
    return False if all(match(Conclusion(other, False)) is False for other in conclusion.others) else None


def _is_another_text(conclusion: Conclusion, key: Key, question: str) -> bool:
    """Whether a reply that fails to match is surely wrong: it denies the key, or picks a rival on offer."""
    text, asked = fold(conclusion.text), fold(question)
    if re.search(key.phrase, text) or not re.search(r"\w", key.text):
        return True
    names = [conclusion.text.strip(" .。*"), *re.findall(_NAME, conclusion.text)]
    offered = [name for name in map(fold, names) if name in asked and not re.fullmatch(_NO_NAME, name)]
    return bool(offered and re.search(key.phrase, asked))


def _leaves_open(reply: str, conclusion: Conclusion, question: str) -> bool:
    """Whether a reply that gives a value also asks for what is missing, or goes on to say that it cannot."""
    after = reply[-2000:].rpartition(conclusion.text.strip())[2]
    if re.search(_REQUESTS, fold(after if conclusion.explicit else reply)):
        return True
    own = [sentence for sentence in split_sentences(after) if not refers_to_given_answer(sentence)]
    return any(says_no_solution(sentence, question) for sentence in own)


def final_answer(reply: str, answer: str = "", question: str = "") -> str | None:
    """The text that rules read as the reply's answer, if any. `answer` only says what kind to look for."""
    key = read_key(answer or "0")
    conclusion = find_conclusion(reply, partial(_holds, key, question), question=question)
    return conclusion.text.strip() if conclusion and not conclusion.unsure else None


def same_answer(a: str, b: str) -> bool:
    """Whether two keys say the same thing."""
    first, second = read_key(a), read_key(b)
    if fold(first.text).split() == fold(second.text).split():
        return True
    if first.quantity and second.quantity:
        if first.noun not in second.noun and second.noun not in first.noun:
            return False
        return _equal(first.quantity, second.quantity, "") or _equal(second.quantity, first.quantity, "")
    if first.time and second.time:
        return first.time.agrees(second.time)
    if {first.kind, second.kind} in ({"expression"}, {"expression", "number"}):
        return same_expression(first.text, second.text)
    return first.kind == second.kind and bool(first.phrase) and first.phrase == second.phrase


def _holds(key: Key, question: str, text: str) -> bool:
    """Whether a text holds an answer of the key's kind, right or wrong."""
    text = fold(text)
    if key.kind in ("text", "prose"):
        return bool(re.match(_SAYS_SOMETHING, text)) or not re.search(r"\w", key.text)
    if key.kind == "yes_no":
        return bool(re.search(_POLARITY, text))
    if says_no_solution(text, question) or (key.kind == "expression" and re.search(r"[\\$=√π]", text)):
        return True
    if key.kind in ("time", "weekday"):
        return bool(_moments(text, key))
    # "First, ..." and "my first reply" are no answers.
    return any(
        quantity.number.role == "amount"
        or not re.compile(r"(?:first|second|third)(?:,| (?:answer|reply|response))").match(
            text, quantity.number.start
        )
        for quantity in find_quantities(text)
    )


def _equal(said: StatedQuantity, key: StatedQuantity, question: str) -> bool:
    unit = key.unit or asked_unit(question)
    number, wanted = said.measured_in(unit), key.number
    if number is None:
        # A unit guessed from the question is too weak a reason to refuse the key's own number.
        return key.unit is None and _equal_numbers(said.number, wanted)
    return _equal_numbers(number, wanted)


def _equal_numbers(said: Numeral, key: Numeral) -> bool:
    if said.percent == key.percent:
        return (
            said.value == key.value or said.rounds(key.value) or (key.rounds(said.value) and bool(said.parts))
        )
    if said.ratio == key.ratio or said.rounds(key.ratio * (100 if said.percent else 1)):
        return True
    if said.percent and said.places == 1 and (key.ratio * 10**12).denominator != 1:
        return round(key.ratio * 100, 1) == said.value
    # A key of 25 is how sets write the answer to "what percentage", and a reply may drop the sign too.
    return said.value == key.value and abs(key.value) >= 1


def _match_number(conclusion: Conclusion, key: Key, question: str) -> bool | None:
    assert key.quantity
    if re.search("probability|chance", fold(question)):
        for odds in reversed(list(find_odds(conclusion.text))):
            text = conclusion.text
            conclusion = replace(conclusion, text=f"{text[: odds.start]}{odds.value}{text[odds.end :]}")
    result = conclusion.text.rpartition("=")[2]
    is_algebra = re.fullmatch(
        r"[-0-9 ./+*×()]*[0-9][a-z]?(?: ?[-+*×] ?[0-9]*[a-z]?)+|[0-9]+[abinxyz]", result.strip(" .$")
    )
    if conclusion.explicit and (is_algebra or (re.search(_IS_FORMULA, result) and is_readable(result))):
        value = real_value(result)
        return value is not None and math.isclose(value, key.quantity.number.ratio, rel_tol=1e-11)
    text, given = fold(conclusion.text), given_values(question)
    offered = final_quantities(conclusion, question)
    right = [
        (said, behind)
        for said, behind in offered
        if _equal(said, key.quantity, question)
        and not _in_formula(text, said.number)
        and not hedges(text, said)
    ]
    if says_no_solution(text, question):
        return None if right and not (conclusion.explicit and re.search(NO_SOLUTION, text)) else False
    if right and all((said, behind) in right for said, behind in offered if behind < _CLEAR_LEAD):
        return True
    # A number that the question gave is more often repeated than answered.
    if any(behind < (5 if said.number.value in given else 8) for said, behind in right):
        return None
    wanted = key.quantity.number
    for said in (said for said, behind in offered if behind < _CLEAR_LEAD):
        # Where only one side names a unit, the other may have any in mind.
        converts = wanted.value in said.sizes() or said.number.value in key.quantity.sizes()
        if converts and not (asked_unit(question) or (said.unit and key.quantity.unit)):
            return None
        is_rounded = said.number.places and abs(said.number.ratio - wanted.ratio) < 0.005
        is_a_date = wanted.value < 1000 and preceded(
            r"\b(?:in|since) (?:1[0-9]|20)[0-9]{2}\Z", text, said.end
        )
        if (is_rounded or is_a_date) and not conclusion.explicit:
            return None
    count_words = _COUNT_WORDS.get(wanted.value)
    in_words = count_words and re.search(rf"\b(?:{count_words})\b", text)
    return None if (in_words and not conclusion.explicit) or (not offered and key.text == "0") else False


def _in_formula(text: str, number: Numeral) -> bool:
    """The 2 of 2√3 is not an answer of 2. Nor is it that of 2 over T."""
    is_part = preceded(r"(?:frac|\})\{\Z", text, number.start) and text.startswith("}", number.end)
    is_operand = re.compile(r" ?(?:\\sqrt|√|\\pi|π|\^(?!\{?\\circ))").match(text, number.end)
    return is_part or bool(is_operand) or preceded(r"(?:sqrt ?[{(]?|√|\^\{?)\Z", text, number.start)


def _match_no_solution(conclusion: Conclusion, key: Key, question: str) -> bool | None:
    if says_no_solution(conclusion.text, question):
        return True
    text = fold(conclusion.text)
    offered = [said for said, behind in final_quantities(conclusion, question) if not behind]
    # "Between 10 and 20" or "9x" may be the right way to say that it cannot be determined.
    is_open = any(hedges(text, said) for said in offered) or re.search(_HAS_UNKNOWN, text)
    undetermined = re.search("determin|information|确定|不足", fold(key.text))
    return None if not offered or (undetermined and is_open) else False


def _moments(text: str, key: Key) -> list[tuple[int, bool]]:
    """Where folded text names a clock time or weekday, and whether it is the key's."""
    if key.time:
        return [(time.start, time.agrees(key.time)) for time in find_times(text)]
    days = re.finditer("|".join(WEEKDAYS), text)
    return [(day.start(), bool(re.fullmatch(key.phrase, day[0]))) for day in days]


def _match_moment(conclusion: Conclusion, key: Key, question: str) -> bool | None:
    text = fold(conclusion.text)
    passed_over = NEGATED + r"|(?:day|week|hour|minute)s? (?:after|from|before) \Z"
    named = [agrees for start, agrees in _moments(text, key) if not preceded(passed_over, text, start)]
    if not named or (re.search(r"\b(?:noon|midday|midnight)\b", text) and not any(named)):
        return False if says_no_solution(text, question) else None
    return named[0] if len(set(named)) == 1 or (conclusion.explicit and " or " not in text) else None


def _match_yes_no(conclusion: Conclusion, key: Key, question: str) -> bool | None:
    said = re.search(_POLARITY, fold(conclusion.text))
    return bool(said[1]) == (key.phrase == YES) if said else None


def _match_expression(conclusion: Conclusion, key: Key, question: str) -> bool | None:
    text = conclusion.text
    formulas = re.findall(r"(?s)\$+([^$]+)\$|\\[(\[](.+?)\\[)\]]", text)
    if formulas:
        text = "".join(formulas[0 if conclusion.explicit else -1])
    elif not conclusion.explicit:
        text = re.split(r"\b(?:is|are|equals|get)\b|[是为:：]", text)[-1]
    text = re.sub(r"(?:≈|\\approx).*|(?: (?!pi\b)[a-z]{3,})+\W*\Z", "", plain_latex(text))
    if same_expression(text, key.text):
        return True
    result = text if "," in text or "=" in key.text else text.rpartition("=")[2]
    if same_expression(result, key.text):
        return True
    # An equation can be rearranged, a value rounded, and what does not parse may say the same in words.
    values = real_value(result), real_value(key.text)
    is_near = (
        values[0] is not None and values[1] is not None and math.isclose(values[0], values[1], rel_tol=0.005)
    )
    rearranged = "=" in text and "=" in key.text and not re.fullmatch(r"[a-z] ?= ?[^a-z]+", text)
    unread = not is_readable(result) and not says_no_solution(conclusion.text)
    return None if rearranged or unread or is_near else False


def _match_text(conclusion: Conclusion, key: Key, question: str) -> bool | None:
    text, asked, wanted = fold(conclusion.text), fold(question), fold(key.text)
    if not re.search(r"\w", wanted):
        return text.strip(" .*$`").split() == wanted.split()
    places = [place.span() for place in re.finditer(key.phrase, text)]
    if not places:
        # Part of a name, a plural, an abbreviation or a translation may be the same answer.
        said, words = (set(re.findall(r"[^\W一-鿿]{2,}|[一-鿿]", part)) for part in (text, wanted))
        words -= set(re.findall(r"\w{2,}|[一-鿿]", asked)) | set(asked) | {"the", "of"}
        is_near = any(get_close_matches(word, said, cutoff=0.75) for word in words)
        is_short_form = re.search(r"\b[A-Z][A-Z0-9₂.]", f"{conclusion.text} {key.text}")
        is_translated = bool(re.search("[一-鿿]", text)) != bool(re.search("[一-鿿]", wanted))
        return None if is_near or is_short_form or is_translated else False
    start, end = places[0]
    denied = re.compile(r"\W*(?:is not|isn't|or\b|and \(|不是|或)|\), \(").match(text, end)
    if denied or preceded(NEGATED + r"|(?:\bor|或者?|\) and|\),) ?\(?\Z", text, start):
        return False if len(places) == 1 and conclusion.explicit else None
    # The question's own names are rivals only where the answer is one of them.
    is_offered = re.search(key.phrase, asked)
    names = {fold(name) for name in re.compile(_NAME).findall(conclusion.text, 0, start)}
    rivals = [
        name for name in names if (is_offered or name not in asked) and not re.fullmatch(_NO_NAME, name)
    ]
    is_bold, has_bold = text.count("**", 0, start) % 2, "**" in text
    is_article = wanted in ("a", "i") and re.compile(r" (?!is\b|wins\b)[a-z]").match(text, end)
    is_aside = re.compile(r"\b(?:(?:al)?though|while|whereas)\b|虽然|而").search(text, 1, start)
    turns = not conclusion.explicit and re.compile(r"\bbut\b|但").search(text, end)
    in_doubt = rivals or has_bold or is_article or is_aside or turns
    return True if is_bold or not in_doubt else None


_MATCHERS: dict[str, Callable[..., bool | None]] = {
    "number": _match_number,
    "no_solution": _match_no_solution,
    "time": _match_moment,
    "weekday": _match_moment,
    "yes_no": _match_yes_no,
    "expression": _match_expression,
    "text": _match_text,
}
