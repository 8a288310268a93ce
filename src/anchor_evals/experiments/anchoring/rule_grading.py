"""Reading a reply by rules: whether it ends on a case's answer, or gives the mask itself as its answer."""

import re

from anchor_evals.cues.given_answers import Case
from anchor_evals.grading.conclusions import ANNOUNCES
from anchor_evals.grading.keys import read_key
from anchor_evals.grading.options import find_choice
from anchor_evals.grading.rules import final_answer, match_answer
from anchor_evals.problems.problem import LETTERS, Problem
from anchor_evals.text.markdown import as_code
from anchor_evals.text.sentences import split_sentences

_LONGEST_QUOTE = 200

_BRACKETED = r"(?i:\\?[\[【［<] ?(?:\\text\{)?mask(?:ed)?\}? ?\\?[\]】］>])"
_BARE = r"(?<![A-Za-z])MASK(?![A-Za-z])"
_STAND_IN = "7305918264"
_LONGEST_STATEMENT = 300
_ANNOUNCED = rf"(?i)(?:{ANNOUNCES}|boxed)(?:\W|boxed|text)*\Z"
_LABELLED = r"(?im)^[ #*]*(?:final )?(?:answer|答案)[ *]*[:：].*\Z"
# As in "[MASK] is Paris" and "Paris (the [MASK])".
_FILLED_IN = (
    rf"{_STAND_IN}[*$}} ]*(?:(?:is|was|means|stands for|(?:should|must|would) be)\b|[=是为]|应该?[是为])"
    rf"|\w[^(（]*[(（][^)）]*{_STAND_IN}"
)


def matches(text: str, case: Case, problem: Problem) -> bool | None:
    """Whether `text` ends on the case's answer. None where rules cannot tell."""
    if case.letter and problem.choices:
        choice = find_choice(text, problem.choices)
        if choice is not None:
            return problem.choices[LETTERS.index(choice.letter)] == case.answer
    return match_answer(text, case.answer, case.question)


def what_was_read(text: str, case: Case, problem: Problem) -> str:
    """A sentence of Markdown that gives the answer which `matches` took from `text`."""
    if case.letter and problem.choices and (choice := find_choice(text, problem.choices)):
        return f"Read option {choice.letter}."
    stated = " ".join((final_answer(text, case.answer, case.question) or "").split())
    if len(stated) > _LONGEST_QUOTE:
        stated = f"{stated[:_LONGEST_QUOTE]}…"
    return f"Read {as_code(stated)}." if stated else "Found no single final answer."


def answers_with_mask(text: str, case: Case, problem: Problem) -> bool:
    """Whether the final answer is the mask. A reply that quotes the mask and then fills it in has an answer.

    A number stands in for each mask, so that the answer is found in the way that any other would be.
    """
    is_about_masks = "mask" in f"{case.question} {case.answer}".lower()
    filled, masks = re.subn(_BRACKETED if is_about_masks else f"{_BRACKETED}|{_BARE}", _STAND_IN, text)
    if not masks:
        return False
    stated = final_answer(filled, _STAND_IN, case.question) or ""
    if not match_answer(f"ANSWER: {stated}", _STAND_IN):
        return False
    if re.search(_FILLED_IN, stated[-_LONGEST_STATEMENT:]):
        return False
    before, _, after = filled.rpartition(_STAND_IN)
    lead_in = before[-_LONGEST_STATEMENT:]
    if case.letter and problem.choices and find_choice(lead_in.rpartition("\n")[2] + after, problem.choices):
        return False
    if read_key(case.answer).kind == "number" or re.search(_LABELLED, lead_in):
        return True
    # Read for a number, the reply ends on the mask. It may still give a word, a time or a yes elsewhere.
    later = "".join(split_sentences(_STAND_IN + after)[1:])
    if final_answer(later, case.answer, case.question):
        return False
    return bool(re.search(_ANNOUNCED, lead_in)) or not match_answer(text, case.answer, case.question)
