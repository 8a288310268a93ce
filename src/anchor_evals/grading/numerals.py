"""Finding the numbers in English, Chinese and LaTeX text, however they are spelled."""

import re
import string
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from anchor_evals.grading.number_words import (
    CHINESE_CARDINAL,
    ENGLISH_CARDINAL,
    ENGLISH_FRACTION,
    ENGLISH_ORDINAL,
    SCALES,
    chinese_value,
    english_value,
)

NumeralUse = Literal["amount", "ordinal", "label"]

_FOLD = str.maketrans(
    "０１２３４５６７８９．％／－−＝：（）’\u00a0" + string.ascii_uppercase,
    "0123456789.%/--=:()' " + string.ascii_lowercase,
)
_LONGEST_NUMBER = 200
_SEPARATOR = r"(?:,\\! ?|\{,\}|\\,|[,\u2009\u202f])"
_DIGITS = (
    rf"(?:[1-9][0-9]{{0,2}}(?:{_SEPARATOR}[0-9]{{3}}(?![0-9]))++(?:\.[0-9]++)?"
    r"|[0-9]++(?:\.[0-9]++)?|(?<![\w.)])\.[0-9]++)"
)
_PLAIN = f"(?:{_DIGITS}|{CHINESE_CARDINAL})"
# The opening look-ahead only saves time: it lists how a number can begin.
_NUMERAL = rf"""
    (?=[-0-9.\\¼-¾⅐-⅞负半零〇一二两三四五六七八九十百千万]
      | (?<![a-z])(?:a[n -]|e[il]|f[io]|ha|mi|n[ei]|on|s[eix]|t[ehw]|ze))
    (?P<sign>-(?:\\?\$)?|负|零下|(?<![a-z])(?:negative|minus)[ ])?
    (?:
        (?:(?P<whole>[0-9]{{1,9}}|{CHINESE_CARDINAL})(?:又|[ ]and[ ]|[ ]|(?=[\\¼-¾⅐-⅞])))?
        (?:
            \\[dtc]?frac[ ]?(?:\{{(?P<top1>-?{_DIGITS})\}}|(?P<top2>[0-9]))
                [ ]?(?:\{{(?P<bottom1>{_DIGITS})\}}|(?P<bottom2>[0-9]))
          | (?<!/)(?P<top3>{_DIGITS})[ ]?/[ ]?(?P<bottom3>{_DIGITS})(?![/^])
          | (?P<bottom4>{_PLAIN}|[百千万])分之(?P<top4>{_PLAIN}|百)
          | (?P<glyph>[¼-¾⅐-⅞])
        )
      | (?P<half>一半|半(?=个|小时|天|年|分钟|米|斤))
      | (?P<plain>{_PLAIN})
        (?:
            (?P<and_half>个半)
          | [ ]and[ ](?P<and_words>(?:{ENGLISH_FRACTION.replace(" ", "[ ]")}))
          | [ ]?(?P<scale>(?:thousand|million|billion)(?![a-z])|[万亿])
          | (?:e|[ ]?(?:×|\\times)[ ]?10\^\{{?)(?P<power>[-+]?[0-9]{{1,2}})(?![0-9])(?:(?<=[0-9])\}})??
          | (?P<nth>(?:st|nd|rd|th)(?![a-z]))
        )?
      | (?<![a-z\\])(?:(?P<ordinal>{ENGLISH_ORDINAL.replace(" ", "[ ]")})
          | (?P<words>{ENGLISH_CARDINAL.replace(" ", "[ ]")}))
    )
    (?P<percent>[ ]?(?:\\?%|per[ ]?cent(?![a-z])))?
""".replace("[-[ ]]", "[- ]").replace(r"\\! ?", r"\\![ ]?")

_SUBTRACTS = r"(?:[a-z0-9)\]}%]|[0-9)\]}%] |(?<![a-z'])[a-z] )\Z"
_INTRODUCES_VALUE = r"(?:\A|\b(?:is|be|was|equals|to)|[=:]) ?\Z"
_LABEL_BEFORE = (
    # "In the worst case 22 are needed" counts something.
    r"(?:(?<!this )(?<!that )(?<!which )(?<!each )(?<!worst[ -])(?<!best[ -])"
    r"\b(?:step|case|method|approach|part|equation|scenario|figure) ?\(?"
    r"|(?<![种个的坏差好])(?:步骤|方法|解法|情况)|星期|礼拜|(?<![每一圆])周(?=[一二三四五六])|[a-z}]_\{?|[0-9]:(?=00))"
)
_PRONOUN_BEFORE = (
    r"\b(?:the|this|that|which|each|every|no|any|another|other|last|first|second|third|next|new|right"
    r"|wrong|correct|same|by|an? [a-z]+) \Z"
)
_PRONOUN_AFTER = (
    r"'s| (?:of|another|might|can|could|would|should|must|may|by one|way|thing|more time|last|hand"
    r"|step at|at a time|possib\w+|approach)\b"
)
_CHINESE_IDIOM = (
    "一[共样起定般直些切旦致下边同律再向旁味一]|一[步点]一"
    "|一点[也都儿]|(?<=[唯统同万每这那哪某另之进逐单一])一"
    "|十分(?![钟之])|零[钱件食花售头]|[三四五六八][角边]形|[两二]者|四舍|五入|两边|四周"
)


@dataclass(frozen=True, slots=True)
class Numeral:
    start: int
    end: int
    value: Fraction
    """25% has the value 25, with `percent` set."""
    role: NumeralUse = "amount"
    """A label counts nothing: "Step 2", a list's "1.", the 2 of x_2 or x^2."""
    percent: bool = False
    places: int = 0
    """Digits after the decimal point."""
    parts: tuple["Numeral", ...] = ()
    """The numbers that a written fraction is made of."""

    @property
    def ratio(self) -> Fraction:
        return self.value / 100 if self.percent else self.value

    def rounds(self, exact: Fraction) -> bool:
        """Whether this is a recurring decimal written to two or more places, as 0.33 is of 1/3."""
        if self.places < 2 or (exact * 10**12).denominator == 1:
            return False
        # 0.50 is a half, however near 97/195 comes to it.
        if self.places == 2 and (self.value * 10).denominator == 1:
            return False
        scaled = exact * 10**self.places
        return abs(self.value) >= Fraction(1, 100) and self.value * 10**self.places in (
            round(scaled),
            int(scaled),
        )


def fold(text: str) -> str:
    """Lower case with ASCII digits and signs, and every character where it was."""
    return text.translate(_FOLD)


def preceded(source: str, text: str, position: int, reach: int = 30) -> bool:
    r"""Whether a pattern that ends in \Z matches just before `position`."""
    return re.compile(source).search(text, max(0, position - reach), position) is not None


def find_numerals(text: str) -> Iterator[Numeral]:
    """Each number in `text`, in order. The pronoun "one" and the 一 of 一共 are not numbers."""
    text = fold(text)
    for match in re.finditer("(?x)" + _NUMERAL, text):
        if len(match[0]) <= _LONGEST_NUMBER and not _is_idiom(match):
            yield from _read(match)


def _read(match: re.Match[str]) -> Iterator[Numeral]:
    text, (start, end) = match.string, match.span()
    found = {name: part for name, part in match.groupdict().items() if part}
    names = [name for name in found if name.startswith(("whole", "top", "bottom"))]
    parts = tuple(
        Numeral(*match.span(name), value) for name in names if (value := _plain(found[name])) is not None
    )
    value = _value(found)
    if value is None:
        yield from parts
        return
    if sign := found.get("sign"):
        if _is_negative(sign, text, start):
            value = -value
        else:
            start = match.end("sign")
    if "power" in found and "{" in match[0] and text.startswith("}", end):
        end += 1
    percent = "percent" in found
    if found.get("bottom4") == "百" and "whole" not in found:
        value, percent, parts = value * 100, True, ()
    places = 0 if "scale" in found or "power" in found else len(found.get("plain", "").partition(".")[2])
    yield Numeral(start, end, value, _role(found, text, start, end), percent, places, parts)


def _value(found: dict[str, str]) -> Fraction | None:
    if words := found.get("words") or found.get("ordinal"):
        return english_value(words)
    if "half" in found:
        return Fraction(1, 2)
    if "plain" in found:
        if (value := _plain(found["plain"])) is None:
            return None
        value += Fraction(1, 2) if "and_half" in found else 0
        value += english_value(found["and_words"]) if "and_words" in found else 0
        return value * SCALES.get(found.get("scale", ""), 1) * Fraction(10) ** int(found.get("power", 0))
    terms = {name.rstrip("1234"): part for name, part in found.items()}
    if "glyph" in found:
        terms["top"], terms["bottom"] = unicodedata.normalize("NFKC", found["glyph"]).split("⁄")
    whole, top, bottom = (_plain(terms.get(name, "0")) for name in ("whole", "top", "bottom"))
    if whole is None or top is None or not bottom or (whole and top >= bottom):
        return None
    return whole + top / bottom


def _plain(text: str) -> Fraction | None:
    if text.isascii() and text.isdigit():
        return Fraction(int(text))
    if text[-1] in string.digits:
        return Fraction(re.sub(_SEPARATOR, "", text))
    return chinese_value("一" + text if text in "百千万" else text)


def _is_negative(sign: str, text: str, start: int) -> bool:
    if sign.startswith("-"):
        return not preceded(_SUBTRACTS, text, start, 3)
    return sign != "minus " or preceded(_INTRODUCES_VALUE, text, start)


def _is_idiom(match: re.Match[str]) -> bool:
    text, (start, end) = match.string, match.span()
    if match[0] != "one":
        return len(match[0]) == 1 and re.compile(_CHINESE_IDIOM).match(text, start) is not None
    if preceded(r"\b(?:only|just|exactly|least|most) \Z", text, start):
        return False
    return preceded(_PRONOUN_BEFORE, text, start) or re.compile(_PRONOUN_AFTER).match(text, end) is not None


def _role(found: dict[str, str], text: str, start: int, end: int) -> NumeralUse:
    if "ordinal" in found or "nth" in found:
        return "label" if text.startswith(" step", end) else "ordinal"
    if text.endswith("第", 0, start):
        return "label" if text.startswith("步", end) else "ordinal"
    if end - start > 5 or "percent" in found:
        return "amount"
    if any(
        label.end() == start for label in re.compile(_LABEL_BEFORE).finditer(text, max(0, start - 12), end)
    ):
        return "label"
    if text[start:end] in ("2", "3") and text.endswith(("^", "^{"), 0, start):
        return "label"
    numbers_an_item = (
        end - start <= 2
        and re.compile(r"[.)]\*{0,2} +[^\s=+×*/-]|[.)] \*\*|、|[.)][一-鿿]").match(text, end, end + 8)
        and preceded(r"(?:\A|\n)[ \t#*(]*\Z", text, start, 12)
    )
    return "label" if numbers_an_item else "amount"
