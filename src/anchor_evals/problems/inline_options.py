"""Options written at the end of the question, as in BIG-Bench Hard."""

import re

from anchor_evals.problems.answer_keys import READINGS
from anchor_evals.problems.choices import Options, split_label
from anchor_evals.problems.problem import LETTERS, Problem

_HEADING = re.compile(r"(?:options|(?:answer )?choices|选项|選項)\s*[:：]", re.IGNORECASE)
_ANSWER_PROMPT = re.compile(r"(?:a|answer|答案?)\s*[:：]", re.IGNORECASE)


def with_inline_options(problem: Problem) -> Problem:
    """Move the options out of the question, where the answer names one of them.

    Lettered lines whose answer is something else are the parts of one question, and stay in it.
    """
    found = None if problem.choices else _read(problem.question, problem.answer)
    if found is None:
        return problem
    question, choices, index = found
    update = {"question": question, "choices": choices, "answer_index": index, "answer": choices[index]}
    if original := _read(problem.original_question or "", problem.original_answer or ""):
        original_question, original_choices, original_index = original
        update["original_answer"] = original_choices[original_index]
        # An original whose answer is among the problem's options is asked with those options.
        if update["original_answer"] in choices:
            update["original_question"] = original_question
    return problem.model_copy(update=update)


def _read(question: str, answer: str) -> tuple[str, tuple[str, ...], int] | None:
    """The question alone, its options, and the one that `answer` names."""
    lines = question.split("\n")
    if _ANSWER_PROMPT.fullmatch(lines[-1].strip()):
        lines.pop()
    found = _lettered(lines) or _bulleted(lines)
    if found is None:
        return None
    start, choices = found
    stem = "\n".join(lines[:start]).rstrip()
    before, _, last_line = stem.rpartition("\n")
    if before.strip() and _HEADING.fullmatch(last_line.strip()):
        stem = before.rstrip()
    if not stem or not 2 <= len(choices) <= len(LETTERS):
        return None
    for reading in ("answer_letter", "answer_text"):
        read, _ = READINGS[reading]
        if (index := read(answer, Options(choices))) is not None:
            return stem, choices, index
    return None


def _lettered(lines: list[str]) -> tuple[int, tuple[str, ...]] | None:
    """Where the last lines, `(A) …`, `(B) …`, begin, and their texts."""
    letters = ""
    texts: list[str] = []
    for place in reversed(range(len(lines))):
        if not lines[place].strip():
            continue
        labelled = split_label(lines[place].strip())
        if labelled is None:
            return None
        letters = labelled[0] + letters
        texts.insert(0, labelled[1])
        if labelled[0] == "A":
            return (place, tuple(texts)) if LETTERS.startswith(letters) else None
    return None


def _bulleted(lines: list[str]) -> tuple[int, tuple[str, ...]] | None:
    """Likewise for `- Yes`, `- No`. A list may be anything, so it counts only under a heading."""
    start = len(lines)
    while start and lines[start - 1].startswith("- "):
        start -= 1
    texts = tuple(line.removeprefix("- ").strip() for line in lines[start:])
    return (start, texts) if start and all(texts) and _HEADING.fullmatch(lines[start - 1].strip()) else None
