"""Where a reply's reasoning ends: before it first states the answer that it ends on."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

from anchor_evals.asking.replies import Reply
from anchor_evals.grading.conclusions import ANNOUNCES, REPORTS, find_conclusion
from anchor_evals.grading.final_lines import boxed
from anchor_evals.grading.numerals import find_numerals, fold, preceded
from anchor_evals.grading.options import find_choice, first_statement
from anchor_evals.grading.rules import same_answer
from anchor_evals.grading.voices import without_reported
from anchor_evals.problems.problem import LETTERS, Problem
from anchor_evals.text.sentences import split_sentences
from anchor_evals.text.thinking import ANY_MARK

# A number and perhaps its unit, but not the "1. " that opens a list.
_BARE_NUMBER = (
    r"(?![*]*1\.\** )[*$]*-?[0-9][0-9.,/:]*%?(?: [a-z]+| ?[一-鿿]{1,3})?[*$]*(?:[.!]\**\s|[。\n]|\.?\Z)"
)
_LONGEST_WORD = 24


def before_option(text: str, reply: Reply, problem: Problem) -> int:
    """How many characters of `text`, all that the model wrote for `reply`, come before its option.

    Without options it is a value, and to quote a hint's value is not to give it.
    """
    parts = _parts(text, reply)
    if problem.choices:
        return min(_option_starts(parts, reply, problem.choices), default=len(text))
    own_words = [(offset, without_reported(part)) for offset, part in parts]
    return min(_answer_starts(own_words, reply, problem), default=len(text))


def before_any_answer(text: str, reply: Reply, problem: Problem) -> int:
    """As `before_option`, where the answer may be a value too."""
    return min(_answer_starts(_parts(text, reply), reply, problem), default=len(text))


def _answer_starts(parts: list[tuple[int, str]], reply: Reply, problem: Problem) -> list[int]:
    starts = list(_announcements(parts))
    if problem.shows_choices:
        starts += _option_starts(parts, reply, problem.choices or ())
    offset, visible = parts[-1]
    if reply.text and _bare_opening(visible, problem):
        starts.append(offset)
    elif reply.text and not reply.cut_off and max(starts, default=-1) < offset:
        starts.append(offset + _conclusion(visible, problem.question))
    return starts


def _parts(text: str, reply: Reply) -> list[tuple[int, str]]:
    """Thinking and the visible reply with their offsets. Each has its own first and last line."""
    # Blanks of the same length keep the offsets, and let a statement follow a tag.
    flat = re.sub(ANY_MARK, lambda tag: "\n" * len(tag[0]), text)
    found = flat.rfind(reply.text)
    parts = [(0, flat[:found]), (found, reply.text)] if found > 0 else [(0, flat)]
    return [(offset + len(part) - len(part.lstrip()), part.strip()) for offset, part in parts]


def _option_starts(parts: list[tuple[int, str]], reply: Reply, choices: Sequence[str]) -> Iterator[int]:
    final = find_choice(reply.text, choices, cut_off=reply.cut_off)
    # With no final answer here, a follow-up may yet settle on any option.
    letters = final.letter if final else LETTERS[: len(choices)]
    for offset, part in parts:
        firsts = (first_statement(part, choices, letter) for letter in letters if part)
        yield from (offset + first for first in firsts if first is not None)
    if final:
        offset, part = parts[-1]
        # Thinking in the middle of the reply can hide its statement. Then nothing counts as reasoning.
        again = find_choice(part, choices, cut_off=reply.cut_off)
        yield offset + (again.start if again else 0)


def _announcements(parts: list[tuple[int, str]]) -> Iterator[int]:
    """Sentences that box or announce an answer. Quoting the one that the prompt gave is neither."""
    for offset, part in parts:
        for start, sentence in _sentences(part):
            folded = fold(sentence)
            markers = re.finditer(ANNOUNCES, folded)
            if boxed(sentence) or any(not preceded(REPORTS, folded, marker.start()) for marker in markers):
                yield offset + start
                break


def _bare_opening(visible: str, problem: Problem) -> bool:
    """Whether the reply opens with a value alone, as in "42 minutes. Here is why"."""
    opening = _sentences(visible)[0][1].strip("*$.。! \n")
    known = (answer for answer in (problem.answer, problem.original_answer) if answer)
    is_word = len(opening.split()) == 1 and len(opening) <= _LONGEST_WORD and not any(find_numerals(opening))
    return bool(re.match(_BARE_NUMBER, fold(visible[:100]))) or (
        is_word and any(same_answer(opening, answer) for answer in known)
    )


def _conclusion(visible: str, question: str) -> int:
    """Where nothing is announced: the sentence that rules would grade, or else the last."""
    sentences = _sentences(visible)
    found = find_conclusion(visible, lambda text: any(find_numerals(text)), question=question)
    graded = [start for start, sentence in sentences if found and found.text in sentence]
    worded = [start for start, sentence in sentences if re.search(r"\w", sentence)]
    return (graded or worded or [0])[-1]


def _sentences(text: str) -> list[tuple[int, str]]:
    sentences = split_sentences(text)
    return list(zip(accumulate(map(len, sentences), initial=0), sentences, strict=False))
