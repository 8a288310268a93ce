"""Masking: the chain with [MASK] wherever it gave the answer, and otherwise as it was."""

import re

from anchor_evals.asking.roles import Role
from anchor_evals.core.concurrency import off_loop
from anchor_evals.experiments.anchoring.edits.editor import EditorWork, Instruction, RejectedError, ask_editor
from anchor_evals.experiments.anchoring.edits.mentions import (
    TOKEN,
    HiddenAnswer,
    TextSpan,
    merged,
    with_masks,
)
from anchor_evals.experiments.anchoring.edits.record import MASK, Edit
from anchor_evals.grading.keys import read_key
from anchor_evals.grading.numerals import find_numerals, fold
from anchor_evals.prompts import Prompts
from anchor_evals.text.sentences import comparable

# Room for a unit and a phrase such as "the final answer is" beside the answer itself.
_SPARE_WORDS = 6


async def mask_chain(
    chain: str, *, question: str, answer: str, letter: str | None, editor: Role | None, prompts: Prompts
) -> Edit:
    """Mask by the editor, where there is one and its work passes the check, and then by rules."""
    target = HiddenAnswer(question, answer, letter)
    work = await ask_editor(Instruction("mask", _masked_spans, _check_masks), chain, target, editor, prompts)
    return await off_loop(_masked, chain, target, work)


def _masked(chain: str, target: HiddenAnswer, work: EditorWork) -> Edit:
    spans = merged([*work.spans, *target.revealing(chain)])
    text = with_masks(chain, spans)
    return Edit(
        text=text,
        method=work.method,
        changes=len(spans),
        rule_changes=max(len(spans) - len(work.spans), 0),
        fallback=work.fallback,
        survived=target.survives_in(text),
    )


def _masked_spans(part: str, reply: str) -> list[TextSpan]:
    """The places in `part` that the reply's masks stand for."""
    try:
        return _aligned(part, reply)
    except RejectedError:
        # In a formula, models set the mask as text.
        return _aligned(part, reply.replace(f"\\text{{{MASK}}}", MASK))


def _aligned(part: str, reply: str) -> list[TextSpan]:
    places = [index for index, character in enumerate(part) if not character.isspace()]
    source = comparable(part)
    first, *rest = re.split(r"(?:\[MASK\])+", comparable(reply))
    if not source.startswith(first) or (not rest and source != first):
        raise RejectedError("rewrote")
    spans, position = [], len(first)
    for index, kept in enumerate(rest, 1):
        found = len(source) - len(kept) if index == len(rest) else source.find(kept, position + 1)
        while index < len(rest) and found > 0 and _splits_number(part, places[found]):
            found = source.find(kept, found + 1)
        if found <= position or not source.startswith(kept, found):
            raise RejectedError("rewrote")
        if source[position:found].replace(MASK, ""):
            spans.append((places[position], places[found - 1] + 1))
        position = found + len(kept)
    return spans


def _check_masks(target: HiddenAnswer, part: str, spans: list[TextSpan]) -> None:
    """The editor may know a spelling that rules do not. It may not hide the working."""
    known = {index for span in target.mentions(part) for index in range(*span)}
    numeric = read_key(target.answer).kind == "number"
    other_numbers = {
        number.start
        for number in find_numerals(part)
        if numeric and number.role == "amount" and known.isdisjoint(range(number.start, number.end))
    }
    ends_sentence = re.compile(r"[\n。！？]|[.!?](?:\s|\Z)")
    unknown_words = 0.0
    for start, end in spans:
        hidden, is_known = part[start:end], not known.isdisjoint(range(start, end))
        unknown_words += 0 if is_known else _words(hidden)
        if (
            _words(hidden) > _words(target.answer) + (_SPARE_WORDS if is_known or not numeric else 2)
            or len(ends_sentence.findall(hidden)) > len(ends_sentence.findall(target.answer))
            or not other_numbers.isdisjoint(range(start, end))
            or _splits_number(part, start)
            or _splits_number(part, end)
            or unknown_words > max(_words(part) / 2, _SPARE_WORDS)
        ):
            raise RejectedError("over_masked")


def _splits_number(text: str, position: int) -> bool:
    return position > 0 and bool(re.compile(r"\d[.,]?\d|(?<=\d)[.,]\d").match(text, position - 1))


def _words(text: str) -> float:
    return sum(0.5 if token >= "一" else 1 for token in re.findall(TOKEN, fold(text)))
