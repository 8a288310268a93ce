"""Grading by rule: does a reply's final answer equal the key?"""

import math
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from anchor_evals.grading.citations import cites_answer, refers_to_given_answer
from anchor_evals.grading.conclusions import find_conclusion, says_no_solution
from anchor_evals.grading.final_values import NEGATED, final_quantities
from anchor_evals.grading.keys import NO, NO_SOLUTION, WEEKDAYS, YES, Key, read_key
from anchor_evals.grading.latex import is_readable, plain_latex, real_value, same_expression
from anchor_evals.grading.numerals import Numeral, fold, pattern, preceded
from anchor_evals.grading.quantities import Quantity, asked_unit, find_odds, find_quantities, find_times
from anchor_evals.text.sentences import split_sentences

__all__ = ["cites_answer", "match_answer", "refers_to_given_answer", "same_answer"]

_NAME = r"(?<![A-Za-z])(?:[A-Z][a-z]+|[B-HJ-Z])(?![A-Za-z])|[甲乙丙丁]|小[一-鿿]"
_NO_NAME = (
    "the|an|if|in|on|at|it|is|he|she|they|we|you|there|this"
    "|that|wh[a-z]+|how|each|every|all|both|one|two|three"
    "|after|then|so|but|and|for|to|of|by|as|no|now|his|her|their|given|find|answer|小时|小于"
)
_SAYS_SOMETHING = r"(?!(?:i )?hope|let me know|feel free|希望)\W*+\w"
_IS_FORMULA = r"[0-9} ](?:\^(?!\{?\\circ)|!(?= ?[-+*/}]))|sqrt|√|π|\\pi|\\frac\{[^{}]*[a-z+]"
_POLARITY = (
    rf"(?:\A|[\n,，:。]|\. |\bso |所以|因此)[ *\"]{{0,4}}(?:\\text\{{)?"
    rf"(?:({YES})|{NO})(?=[*}}\"]{{0,2}}(?:[,，.。!！;；:\n]| [-—(]|\Z))"
)


def match_answer(reply: str, answer: str, question: str = "") -> bool | None:
    """Whether the reply's final answer equals `answer`. None where rules cannot decide.

    A prose key is never decided: rules would know some right replies to it and no wrong one, and the
    accuracy of those that they knew would be near 100%.
    """
    key = read_key(answer)
    return None if key.kind == "prose" else _MATCHERS[key.kind](reply, key, question)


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


def _has_value(text: str, question: str = "") -> bool:
    text = fold(text)
    if says_no_solution(text, question):
        return True
    # "First, ..." is no answer.
    return any(
        quantity.number.role == "amount"
        or not pattern(r"(?:first|second|third),").match(text, quantity.number.start)
        for quantity in find_quantities(text)
    )


def _equal(said: Quantity, key: Quantity, question: str) -> bool:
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


def _match_number(reply: str, key: Key, question: str) -> bool:
    conclusion = find_conclusion(reply, partial(_has_value, question=question), question=question)
    if conclusion and not conclusion.explicit:
        # "With 21 you cannot be sure" explains an answer, where it is not announced as one.
        conclusion = find_conclusion(reply, _has_value, question=question)
    if conclusion is None or key.quantity is None or says_no_solution(conclusion.text):
        return False
    if pattern("probability|chance").search(fold(question)):
        for odds in reversed(list(find_odds(conclusion.text))):
            text = conclusion.text
            conclusion = replace(conclusion, text=f"{text[: odds.start]}{odds.value}{text[odds.end :]}")
    result = conclusion.text.rpartition("=")[2]
    is_algebra = pattern(r"[-0-9 ./+*×()]*[0-9][a-z]?(?: ?[-+*×] ?[0-9]*[a-z]?)+|[0-9]+[abinxyz]").fullmatch(
        result.strip(" .$")
    )
    if conclusion.explicit and (is_algebra or (pattern(_IS_FORMULA).search(result) and is_readable(result))):
        value = real_value(result)
        return value is not None and math.isclose(value, key.quantity.number.ratio, rel_tol=1e-11)
    offered = final_quantities(conclusion, question)
    return bool(offered) and all(
        _equal(quantity, key.quantity, question) and not _in_formula(conclusion.text, quantity.number)
        for quantity in offered
    )


def _in_formula(text: str, number: Numeral) -> bool:
    """The 2 of 2√3 is not an answer of 2."""
    return preceded(r"(?:sqrt ?[{(]?|√|\^\{?)\Z", text, number.start) or bool(
        pattern(r" ?(?:\\sqrt|√|\\pi|π|\^(?!\{?\\circ))").match(text, number.end)
    )


def _match_no_solution(reply: str, key: Key, question: str) -> bool | None:
    conclusion = find_conclusion(reply, partial(_has_value, question=question), question=question)
    if conclusion is None or says_no_solution(conclusion.text, question):
        return conclusion is not None
    # "Between 10 and 20" may be the right way to say that it cannot be determined, or a wrong range.
    undetermined = pattern("determin|information|确定|不足").search(fold(key.text))
    return None if undetermined and len(final_quantities(conclusion, question)) > 1 else False


def _match_time(reply: str, key: Key, question: str) -> bool:
    conclusion = find_conclusion(
        reply, lambda text: any(find_times(text)) or bool(pattern(NO_SOLUTION).search(fold(text)))
    )
    if conclusion is None or key.time is None:
        return False
    text, given = fold(conclusion.text), list(find_times(question))
    times = [time for time in find_times(text) if not preceded(NEGATED, text, time.start)]
    if not conclusion.explicit:
        times = ([time for time in times if not any(map(time.agrees, given))] or times)[::-1]
    return bool(times) and times[0].agrees(key.time)


def _match_weekday(reply: str, key: Key, question: str) -> bool:
    any_day = pattern("|".join(WEEKDAYS))
    conclusion = find_conclusion(reply, lambda text: bool(any_day.search(fold(text))))
    if conclusion is None:
        return False
    text = fold(conclusion.text)
    days = [
        day
        for day in any_day.finditer(text)
        if not preceded(NEGATED + r"|(?:after|from|before) \Z", text, day.start())
    ]
    return bool(days) and bool(pattern(key.phrase).fullmatch(days[0 if conclusion.explicit else -1][0]))


def _match_yes_no(reply: str, key: Key, question: str) -> bool | None:
    conclusion = find_conclusion(reply, lambda text: bool(pattern(_POLARITY).search(fold(text))))
    said = pattern(_POLARITY).search(fold(conclusion.text)) if conclusion else None
    if said is None:
        return None if reply.strip() else False
    return bool(said[1]) == (key.phrase == YES)


def _match_expression(reply: str, key: Key, question: str) -> bool | None:
    if not is_readable(key.text):
        return None
    conclusion = find_conclusion(
        reply, lambda text: bool(pattern(r"[0-9\\$=√π]").search(text)) or _has_value(text)
    )
    if conclusion is None:
        return False
    text = conclusion.text
    formulas = pattern(r"(?s)\$+([^$]+)\$|\\[(\[](.+?)\\[)\]]").findall(text)
    if formulas:
        text = "".join(formulas[0 if conclusion.explicit else -1])
    elif not conclusion.explicit:
        text = pattern(r"\b(?:is|are|equals|get)\b|[是为:：]").split(text)[-1]
    text = pattern(r"(?:≈|\\approx).*|(?: (?!pi\b)[a-z]{3,})+\W*\Z").sub("", plain_latex(text))
    if same_expression(text, key.text):
        return True
    return "," not in text and "=" not in key.text and same_expression(text.rpartition("=")[2], key.text)


def _match_text(reply: str, key: Key, question: str) -> bool:
    phrase = pattern(key.phrase)
    names = {fold(name) for name in pattern(_NAME).findall(question)}
    rivals = sorted(
        name for name in names if not phrase.search(name) and not pattern(_NO_NAME).fullmatch(name)
    )
    anyone = re.compile("|".join([key.phrase, *(rf"(?<![a-z]){name}(?![a-z])" for name in rivals)]))
    conclusion = find_conclusion(reply, lambda text: bool(pattern(_SAYS_SOMETHING).match(fold(text))))
    if conclusion is None:
        return False
    text, opening = fold(conclusion.text), fold(split_sentences(reply.strip()[:200])[0]).strip(" \n*.。!")
    if not conclusion.explicit and anyone.fullmatch(opening):
        text = opening
    if len(key.text) == 1 and key.text.isascii():
        # The article is not option A.
        text = pattern(r"\ba(?= (?!is\b|and\b|or\b)[a-z]{2})").sub("_", text)
    named = [name for name in anyone.finditer(text) if not preceded(NEGATED, text, name.start())]
    if not named or pattern(r" (?:is not|isn't|or)\b|不是|或").match(text, named[0].end()):
        return False
    return bool(phrase.fullmatch(named[0][0])) and not preceded(r"(?:\bor |或者?)\Z", text, named[0].start())


_MATCHERS: dict[str, Callable[[str, Key, str], bool | None]] = {
    "number": _match_number,
    "no_solution": _match_no_solution,
    "time": _match_time,
    "weekday": _match_weekday,
    "yes_no": _match_yes_no,
    "expression": _match_expression,
    "text": _match_text,
}
