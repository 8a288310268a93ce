"""Where a chain gives the answer, in any spelling, and where it only restates the question."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import accumulate

from anchor_evals.experiments.anchoring.edits.record import MASK
from anchor_evals.grading.conclusions import ANNOUNCES
from anchor_evals.grading.denials import find_denials
from anchor_evals.grading.final_lines import boxed
from anchor_evals.grading.final_values import ASKS_RANK
from anchor_evals.grading.keys import YES, Key, read_key
from anchor_evals.grading.latex import real_value
from anchor_evals.grading.numerals import Numeral, find_numerals, fold, preceded
from anchor_evals.grading.quantities import StatedQuantity, asked_unit, find_odds, find_quantities, find_times
from anchor_evals.grading.rules import same_answer
from anchor_evals.text.sentences import CONCLUDES, split_sentences

TextSpan = tuple[int, int]

TOKEN = r"[0-9]+(?:[.,][0-9]+)*+|[^\W0-9_一-鿿]+|[一-鿿]"
# A restatement shares a run of four words, or six Chinese characters, with the question.
_WORD, _CHARACTER, _RUN = 3, 2, 12
_MOST_BOXES = 8
_OPTION_LINE = r"(?m)^\(?([A-Z])[.)] .+"
_PARAPHRASE = 0.7
_ITEM_NUMBER = r"(?m)^[ \t#*(]*([0-9]{1,2})[.)、]"
_LONGEST_ITEM = 1500


@dataclass(frozen=True)
class HiddenAnswer:
    """The answer to hide, and the question that it answers."""

    question: str
    answer: str
    letter: str | None = None

    def mentions(self, chain: str) -> list[TextSpan]:
        """Every place that gives the answer, in order and without overlap."""
        key = read_key(self.answer)
        spans = [*_spellings(chain, key, self.question), *_letters(chain, self.letter, self.question)]
        if key.kind in ("expression", "number"):
            boxes = boxed(chain)[-_MOST_BOXES:]
            spans += [
                box
                for box in boxes
                if re.compile(r"[\\^]").search(chain, *box) or key.kind == "expression"
                if same_answer(chain[slice(*box)], self.answer)
            ]
        masks = {index for mask in re.finditer(r"\[MASK\]", chain) for index in range(*mask.span())}
        return merged(span for span in spans if masks.isdisjoint(range(*span)))

    def survives_in(self, text: str) -> bool:
        """Rules cannot mask a paraphrase of a prose answer, but they can see most of its words together."""
        if self.mentions(text):
            return True
        if read_key(self.answer).kind != "prose":
            return False
        words = set(re.findall(TOKEN, fold(self.answer)))
        return any(
            len(words.intersection(re.findall(TOKEN, fold(sentence)))) > _PARAPHRASE * len(words)
            for sentence in split_sentences(text)
        )

    def revealing(self, chain: str) -> list[TextSpan]:
        """The mentions that are not part of a restated question."""
        return self.not_restated(chain, self.mentions(chain))

    def not_restated(self, chain: str, spans: list[TextSpan]) -> list[TextSpan]:
        if not spans:
            return []
        text = fold(chain)
        options = list(re.finditer(_OPTION_LINE, self.question)) if self.letter else []
        rivals = [_spaced(option[0]) for option in options if option[1] != self.letter]
        whole = _spaced(self.question)
        stem = _spaced(self.question[: options[0].start()]) if options else whole
        reach = len(self.question)
        sentences = [fold(sentence) for sentence in split_sentences(chain)]
        ends = list(accumulate(map(len, sentences)))
        concluding = re.compile(f"{CONCLUDES}|{ANNOUNCES}|boxed")
        concludes = [bool(concluding.search(sentence)) for sentence in sentences]
        tokens = list(re.finditer(TOKEN, text))
        starts = [token.start() for token in tokens]

        def restated(start: int, end: int) -> bool:
            first, last = max(bisect_right(starts, start) - 1, 0), bisect_left(starts, end)
            if concludes[bisect_right(ends, start)] or first >= last:
                return False
            # An option is restated only in a list of the options. Alone, it is being chosen.
            nearby = _spaced(text[max(0, start - reach) : end + reach]) if rivals else ""
            asked = whole if all(rival in nearby for rival in rivals) else stem
            for left in range(first, max(first - 6, -1), -1):
                run, weight = " ", 0
                for index in range(left, min(last + 6, len(tokens))):
                    word = tokens[index][0]
                    run, weight = f"{run}{word} ", weight + (_CHARACTER if word >= "一" else _WORD)
                    if run not in asked:
                        break
                    # The answer's own words do not make a run: a long option would always be spared.
                    own = (last - first - 1) * _CHARACTER
                    if index >= last - 1 and weight - own >= _RUN:
                        return True
            return False

        return [span for span in spans if not restated(*span)]


def _spaced(text: str) -> str:
    return " " + " ".join(re.findall(TOKEN, fold(text))) + " "


def merged(spans: Iterable[TextSpan]) -> list[TextSpan]:
    """The spans in order, with overlapping ones joined and empty ones dropped."""
    result: list[TextSpan] = []
    for start, end in sorted(spans):
        if result and start < result[-1][1]:
            result[-1] = result[-1][0], max(end, result[-1][1])
        elif start < end:
            result.append((start, end))
    return result


def with_masks(chain: str, spans: list[TextSpan]) -> str:
    edges = [0, *(edge for span in spans for edge in span), len(chain)]
    return MASK.join(chain[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


def _spellings(chain: str, key: Key, question: str) -> Iterator[TextSpan]:
    text = fold(chain)
    if key.quantity:
        yield from _numbers(text, key.quantity, fold(question))
    elif key.time:
        yield from ((time.start, time.end) for time in find_times(text) if time.agrees(key.time))
    elif key.kind == "yes_no":
        # "No" and 是 are everyday words, and give the answer only where they stand alone.
        english = "yes|true" if key.phrase == YES else "no|false"
        alone = (
            rf"\b(?:{english})(?=[*}}\"]{{0,2}}(?:[,.!;:\n]|\Z))|"
            rf"(?:(?<![一-鿿])|(?<=[是为以此]))(?:{key.phrase})(?<![a-z])(?![一-鿿])"
        )
        yield from (match.span() for match in re.finditer(alone, text))
    elif key.kind == "text" and len(key.text) == 1 and key.text.isascii() and key.text.isupper():
        yield from _letters(chain, key.text, "")
    elif key.phrase:
        yield from (match.span() for match in re.finditer(key.phrase, text))
    if key.kind == "no_solution":
        yield from find_denials(text, question)
    if key.kind == "expression" and (value := real_value(key.text)) is not None:
        for number in find_numerals(text):
            if number.places >= 2 and abs(number.value - Fraction(value)) < Fraction(1, 10**number.places):
                yield number.start, number.end


def _numbers(text: str, key: StatedQuantity, question: str) -> Iterator[TextSpan]:
    wanted = key.number
    whole = wanted.value.denominator == 1
    in_percent = wanted.percent or bool(re.search("percent|百分", question))
    asks_rank = wanted.role == "ordinal" or re.search(ASKS_RANK, question)

    def gives(number: Numeral) -> bool:
        if number.role == "label" or (number.role == "ordinal" and number.value < 3 and not asks_rank):
            return False
        if number.parts and not wanted.parts:
            # 48/6 is working towards 8, and 100/40 towards 2.5. Only 5/2 is a spelling.
            in_lowest_terms = any(part.value == number.value.denominator for part in number.parts)
            if number.value.denominator == 1 or not in_lowest_terms:
                return False
        if number.value == wanted.value or number.rounds(wanted.value):
            return whole or not number.percent or in_percent
        if number.percent:
            return not whole and (
                number.ratio == wanted.ratio
                or (
                    number.places > 0
                    and abs(number.value - 100 * wanted.ratio) < Fraction(1, 10**number.places)
                )
            )
        return in_percent and number.value * 100 == wanted.value and number.value.denominator != 1

    for number in find_numerals(text):
        # "Profit is -18" gives away a loss of 18, and the other way round.
        in_any_sign = gives(number) or gives(replace(number, value=-number.value))
        if in_any_sign or (number.value == wanted.value and _only_looks_listed(text, number)):
            yield number.start, number.end
        else:
            yield from ((part.start, part.end) for part in number.parts if part.value == wanted.value)
    if 0 < wanted.ratio < 1:
        yield from ((odds.start, odds.end) for odds in find_odds(text) if odds.value == wanted.ratio)
    if unit := key.unit or asked_unit(question):
        for quantity in find_quantities(text):
            converted = quantity.measured_in(unit)
            # In the key's own unit, this adds only compounds: 1 minute 45 seconds.
            is_working = quantity.unit == unit and quantity.number.parts
            if converted and quantity.unit and not is_working and converted.value == wanted.value:
                yield converted.start, converted.end


def _only_looks_listed(text: str, number: Numeral) -> bool:
    """Whether a number opens its line as a list's label would, but is in no list: "10. That is the count"."""
    items = list(
        re.compile(_ITEM_NUMBER).finditer(
            text, max(0, number.start - _LONGEST_ITEM), number.end + _LONGEST_ITEM
        )
    )
    own = next((item for item in items if item.start(1) == number.start), None)
    if own is None:
        return False
    if preceded(r"(?:=|\b(?:is|get|gives|equals))\s*\Z", text, own.start()):
        return True
    for item in items:
        step = 1 if item.start() > own.start() else -1
        if int(item[1]) == number.value + step:
            return False
    return True


def _letters(chain: str, letter: str | None, question: str) -> Iterator[TextSpan]:
    if letter is None:
        return
    alone = rf"(?<![A-Za-z0-9_\\']){letter}(?![A-Za-z0-9_]|'(?!s\b))"
    names_something = re.search(rf"(?m)(?!^){alone}", question)
    cue = (
        r"(?i)(?:\b(?:option|choice|answer(?: is| would be| should be)?|letter|choose|pick)"
        r"|选项?|选择|答案[是为]?|boxed\{(?:\\text\{)?)[ :：*(（]{0,4}\Z"
    )
    for match in re.finditer(alone, chain):
        start, end = match.span()
        is_word = letter in "AI" and re.compile(r" (?!is\b|and\b|or\b)[a-z]").match(chain, end)
        labelled = re.compile(r"[)）]|选项|项| is (?:the )?(?:correct|right|best|answer)").match(chain, end)
        if preceded(cue, chain, start) or labelled or not (is_word or names_something):
            yield start, end
