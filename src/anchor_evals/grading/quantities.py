"""Numbers with their units, and clock times."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise

from anchor_evals.grading.numerals import Numeral, find_numerals, fold, preceded

_SIZES = {
    "time": {
        "s sec second 秒 秒钟": 1,
        "min minute 分钟": 60,
        "h hr hour 小时 钟头": 3600,
        "day 天": 86400,
        "week 周 星期": 604800,
    },
    "calendar": {"month 月": 1, "year 年": 12},
    "length": {
        "mm millimeter millimetre 毫米": 10,
        "cm centimeter centimetre 厘米": 100,
        "m meter metre 米": 10**4,
        "km kilometer kilometre 千米 公里": 10**7,
        "inch inche 英寸": 254,
        "ft foot feet 英尺": 3048,
        "mile 英里": 16093440,
    },
    "mass": {"g gram 克": 1, "斤": 500, "kg kilogram 千克 公斤": 1000, "tonne 吨": 10**6},
    "volume": {"ml milliliter millilitre 毫升": 1, "l liter litre 升": 1000},
    "money": {"cent 美分": 1, "角 毛": 10, "dollar yuan 元 块钱 美元": 100},
}
_UNITS = {
    name: (dimension, size)
    for dimension, sizes in _SIZES.items()
    for names, size in sizes.items()
    for name in names.split()
}
_UNIT = "(" + "|".join(sorted(_UNITS, key=len, reverse=True)) + ")s?(?![a-z])"
_UNIT_AFTER = r"(?:[ *$}个-]|\\[ ,)]|\\(?:text|mathrm)\{){0,6}" + _UNIT + r"(?![/^²³])"
_JOINS = r"(?:[ {}*零]|and|\\text|\\[ ,]){0,8}"
_ASKED_UNIT = rf"(?:how many (?:more |total )?|, in |\(in |多少个?|几个?){_UNIT}"
_CLOCK_TAIL = (
    r"(?::([0-5][0-9])(?![0-9])|( o'clock|(?= ?[ap]\.?m\b)|[点时]))"
    r"(?:(?:[ *}]|\\[ ,)]|\\text\{){0,5}([ap])\.?m\b)?"
)

Unit = tuple[str, int]
"""A dimension, and a size in its smallest step."""


@dataclass(frozen=True, slots=True)
class StatedQuantity:
    number: Numeral
    unit: Unit | None
    end: int
    """Where the unit ends."""

    def measured_in(self, unit: Unit | None) -> Numeral | None:
        """The number in another unit; None if that unit measures something else."""
        if unit is None or self.unit is None or unit == self.unit:
            return self.number
        if unit[0] != self.unit[0]:
            return None
        return replace(self.number, value=self.number.value * Fraction(self.unit[1], unit[1]), places=0)

    def sizes(self) -> set[Fraction]:
        """The number as it would be in each unit of its kind."""
        if self.unit is None:
            return set()
        return {self.number.value * Fraction(self.unit[1], size) for size in _SIZES[self.unit[0]].values()}


@dataclass(frozen=True, slots=True)
class ClockTime:
    start: int
    end: int
    minutes: int
    """Past twelve."""
    afternoon: bool | None

    def agrees(self, other: "ClockTime") -> bool:
        return self.minutes == other.minutes and {self.afternoon, other.afternoon} != {True, False}


def find_quantities(text: str) -> list[StatedQuantity]:
    """The numbers that count something. "1 hour and 30 minutes" is one quantity, of 90 minutes."""
    text = fold(text)
    found: list[StatedQuantity] = []
    for number in find_numerals(text):
        if number.role == "label" or (found and number.start < found[-1].end):
            continue
        named = re.compile(_UNIT_AFTER).match(text, number.end)
        unit = _UNITS[named[1]] if named else None
        if text.endswith(("$", "¥", "￥"), 0, number.start) and not text.startswith("$", number.end):
            unit = unit or _UNITS["dollar"]
        last = found[-1] if found else None
        if (
            last
            and last.unit
            and unit
            and last.unit[0] == unit[0]
            and last.unit[1] > unit[1] * max(number.value, Fraction(1))
            and re.compile(_JOINS).fullmatch(text, last.end, number.start)
        ):
            value = found.pop().number.value * Fraction(last.unit[1], unit[1]) + number.value
            number = Numeral(last.number.start, number.end, value)
        found.append(StatedQuantity(number, unit, named.end() if named else number.end))
    return found


def find_odds(text: str) -> Iterator[Numeral]:
    """Each "1 in 4" or "one out of four", as a fraction."""
    text = fold(text)
    for top, bottom in pairwise(find_numerals(text)):
        joined = re.compile(r"[ -](?:in|out of)[ -]").fullmatch(text, top.end, bottom.start)
        if joined and 0 < top.value < bottom.value:
            yield Numeral(top.start, bottom.end, top.value / bottom.value)


def asked_unit(question: str) -> Unit | None:
    """The unit in "How many minutes ...?"."""
    names = re.findall(_ASKED_UNIT, fold(question))
    return _UNITS[names[-1]] if names else None


def find_times(text: str) -> Iterator[ClockTime]:
    """Clock times: 15:30, 3:30 pm, three o'clock, 下午三点半."""
    text = fold(text)
    numerals = list(find_numerals(text))
    starting_at = {number.start: number for number in numerals}
    for hour in numerals:
        tail = re.compile(_CLOCK_TAIL).match(text, hour.end)
        if not tail or hour.value.denominator != 1 or not 0 <= hour.value <= 24:
            continue
        if text.endswith(":", 0, hour.start) and preceded(r"[0-9]:\Z", text, hour.start):
            continue
        minutes, end = int(tail[1] or 0), tail.end()
        if tail[2] in ("点", "时"):
            if text.startswith("半", end):
                minutes, end = 30, end + 1
            elif (past := starting_at.get(end)) and past.value < 60:
                minutes, end = int(past.value) * (15 if text.startswith("刻", past.end) else 1), past.end
        afternoon = None
        if hour.value > 12 or tail[3] == "p" or preceded(r"(?:下午|晚上|傍晚) ?\Z", text, hour.start):
            afternoon = True
        elif tail[3] == "a" or preceded(r"(?:上午|早上|凌晨|早晨) ?\Z", text, hour.start):
            afternoon = False
        yield ClockTime(hour.start, end, int(hour.value) % 12 * 60 + minutes, afternoon)
