"""What kind of thing an answer key is, and the phrases that say it."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from anchor_evals.grading.numerals import fold
from anchor_evals.grading.quantities import ClockTime, StatedQuantity, find_quantities, find_times

KeyKind = Literal["number", "no_solution", "time", "yes_no", "weekday", "expression", "text", "prose"]

_CANNOT = r"(?:can ?not|can't|could not|couldn't|unable to|not possible to|no way (?:to|of))"
_FIND_OUT = r"(?:determin|solv|answer|calculat|comput|know|tell|deduc|infer|work(?:ed)? out)[a-z]{0,3}|found"
NO_SOLUTION = (
    rf"\b(?:(?:{_CANNOT}|impossible to) (?:be )?(?:[a-z]+ly )?(?:{_FIND_OUT})"
    r"|no (?:(?:valid|unique|real|possible|such|definite|feasible|integer|single|consistent) ){0,2}"
    r"(?:solutions?|answer)"
    r"|(?:does not|doesn't) have (?:an?|any) (?:[a-z]+ )?(?:solutions?|answer)"
    r"|(?:not|(?:is|was)n't|do(?:es)?n't (?:have|give|provide)|not (?:have|provide|give))"
    r" (?:enough|sufficient) (?:information|data)"
    r"|(?:insufficient|missing) (?:information|data)|information (?:[a-z]+ )?is (?:insufficient|missing)"
    rf"|un(?:solvable|answerable|determined|determinable)|indeterminate|not (?:solvable|determinable)"
    rf"|{_CANNOT} be done|impossible|not possible|(?:will|can|would|could) never"
    rf"|never(?=[*}}. ]{{0,4}}(?:\Z|[—–;(]))"
    r"|no (?:such|valid) (?:[a-z]+ ){0,2}(?:exists?|can exist|is possible)"
    r"|there(?: is|'s| are) no such(?=(?: [a-z-]+){1,3}(?:[^a-z -]|\Z))(?! [a-z]+ as )"
    r"|(?:data|conditions|situation|problem|information) (?:is|are) (?:inconsistent|contradictory)"
    r"|(?:does not|doesn't|cannot) exist)\b"
    r"|无解|没有(?:唯一|确定的?|可行)?(?:解(?![决释])|答案)|(?:无法|不能|没法|不足以|无从)(?:唯一|准确)?"
    r"(?:确定|求解|求出|计算|算出|得知|知道|判断|得出|解答|回答|完成|做到|实现)"
    r"|(?:信息|条件)不[足够]|缺少(?:必要的?)?(?:条件|信息)|不可能|[做办]不到|[求算量]不出|不存在"
    r"|(?:条件|题目|数据)(?:自相|互相)?矛盾|没有这样的"
    r"|永远[也都]?[一-鿿]?(?:不|无法)"
)
YES = r"yes|true|是的?|能|可以|会|对|正确"
NO = r"no|false|否|不是|不能|不可以|不行|不会|不对|错误?"
WEEKDAYS = tuple(
    rf"\b{english}day\b|(?:星期|周|礼拜)[{chinese}]"
    for english, chinese in zip(
        ("mon", "tues", "wednes", "thurs", "fri", "satur", "sun"), [*"一二三四五六", "日天"], strict=True
    )
)
_LONGEST_KEY = 400
_WRAPPER = r"\\(?:boxed|text|textbf|mathrm)\{(.*)\}|\$+([^$]*)\$+|\\\((.*)\\\)|\*\*(.*)\*\*|\(([A-Z])\)"
_DECORATION = r"\\(?:text|mathrm|mbox)|\^\{?\\circ|\\[ ,!$]|[{}$¥￥€£°]|(?<=[a-z}])(?:\^[23]|[²³])"
_BESIDE_NUMBER = (
    r"(?:(?:about|approximately|exactly|only|at|on|in|after|the|day|floor|page) ){0,2}"
    r"(?:大?约|[一总]?共|需要?|[还只]?[有剩]|至少|最[多少]|[是为])?第? ?# ?"
    r"(?:[a-z][a-z/.-]*+ ?){0,3}[一-鿿/]{0,6}"
)


@dataclass(frozen=True)
class Key:
    """A right answer, read so that replies can be compared with it."""

    kind: KeyKind
    text: str
    """The key without wrapping or working."""
    quantity: StatedQuantity | None = None
    time: ClockTime | None = None
    noun: str = ""
    """What a number counts, where that is no known unit."""
    phrase: str = ""
    """A pattern for the key in folded text."""


@lru_cache(maxsize=4096)
def read_key(answer: str) -> Key:
    text = answer.strip().rstrip(".。")
    if not text or len(text) > _LONGEST_KEY:
        return Key("prose", text)
    while wrapped := re.fullmatch(_WRAPPER, text):
        inner = wrapped[wrapped.lastindex or 0].strip()
        if not inner or inner.find("}") < inner.find("{"):
            break
        text = inner
    folded = fold(text)
    if re.search(NO_SOLUTION, re.split("[,，;；(]", folded)[0]):
        return Key("no_solution", text, phrase=NO_SOLUTION)
    for phrase in (YES, NO):
        if re.match(rf"(?:{phrase})(?:\Z|[,，.。;；](?! ?(?:{YES}|{NO})\Z))", folded):
            return Key("yes_no", text, phrase=phrase)
    for phrase in WEEKDAYS:
        if re.fullmatch(f"(?:on )?(?:{phrase})", folded):
            return Key("weekday", text, phrase=phrase)
    times = list(find_times(text))
    if len(times) == 1 and len(text) - (times[0].end - times[0].start) <= 3:
        return Key("time", text, time=times[0])
    if key := _number_key(text):
        return key
    words = re.findall("[a-z]+|[一-鿿]{1,2}", re.sub(r"\\[a-z]+|pmatrix|sqrt", "", folded))
    if re.search(r"[0-9\\^=+√π]", folded) and all(
        word in ("and", "or", "和", "或") or (word.isascii() and len(word) < 3) or "\\" in text
        for word in words
    ):
        return Key("expression", text, phrase=_literal(folded))
    counts = any(quantity.number.role == "amount" for quantity in find_quantities(text))
    short = len(words) <= 3 and not re.search("[,，;；]", text) and not (counts and len(words) > 1)
    return Key("text" if short else "prose", text, phrase=_literal(folded))


def _number_key(text: str) -> Key | None:
    """One number with a few words about it, perhaps at the end of its working: 100/5 = 20s."""
    *working, result = re.split("[=＝≈]", text)
    if working and (
        any(re.search(r"[,;，；]\D|and|or", step) for step in working[1:])
        or (re.search(r"(?<![a-z])[a-z](?![a-z])", working[0]) and len(working[0].strip()) > 1)
    ):
        return None
    result = result.strip()
    quantities = find_quantities(result)
    if len(quantities) != 1:
        return None
    (quantity,) = quantities
    rest = fold(result[: quantity.number.start] + "#" + result[quantity.end :])
    is_algebra = re.search(r"# ?(?:[a-z]|pi)(?![a-z/])", rest) and not re.search("°|circ", rest)
    rest = re.sub(_DECORATION, "", rest)
    rest = re.sub(r"\([a-z一-鿿 ]+\)\Z", "", rest).strip()
    is_name = quantity.number.role == "ordinal" and re.search(r"(?:first|second|third) [a-z]", fold(result))
    if is_algebra or is_name or not re.fullmatch(_BESIDE_NUMBER, rest):
        return None
    return Key("number", result, quantity=quantity, noun=rest.partition("#")[2].strip().removesuffix("s"))


def _literal(folded: str) -> str:
    """A pattern for these words, whatever the spaces, articles and LaTeX braces between them."""
    folded = re.sub(r"\A(?:the|an?) (?=[a-z]{2})|\\left|\\right", "", folded)
    spellings = {
        "}": r"[})]?",
        "\\sqrt": r"(?:\\?sqrt|√|(?:the )?square root of|root|根号)",
        "\\pi": r"(?:\\?pi|π)",
        **dict.fromkeys(("\\frac", "\\dfrac", "\\tfrac"), r"\\[dt]?frac"),
    }
    tokens = re.findall(r"\\[a-z]+|\\[{}]|[a-z]+|[0-9]+|\S", folded)
    source, opened = "", 0
    for token in tokens:
        if token == "{":
            opened += 1
            source += rf"(?P<b{opened}_{len(source)}> ?[{{(])?"
        elif token == "}" and (names := re.findall(rf"<(b{opened}_[0-9]+)>", source)):
            opened -= 1
            source += rf"(?({names[-1]}) ?[}})])"
        else:
            gap = r"(?: ?(?:\*|times))? ?" if token in ("\\sqrt", "\\pi") else r" ?(?:\\left|\\right)?"
            source += (gap if source else "") + spellings.get(token, re.escape(token))
    before = "(?<![a-z0-9])" if folded[:1].isascii() and folded[:1].isalnum() else ""
    after = r"(?![a-z0-9]|\.[0-9])" if folded[-1:].isascii() else ""
    return before + source + after
