"""Solved examples that another task puts before its question.

Their answers would be masked, cited and taken for the problem's own, so they are no part of it.
"""

import re

_QUESTION_LABEL = r"(?:q|question|problem|问题?|题目) ?[:：]"
_ANSWER_LABEL = r"(?:a|answer|solution|答案?|解答?) ?[:：]"
_EXAMPLE_START = re.compile(rf"(?:\A|\n\n){_QUESTION_LABEL}", re.IGNORECASE)
_STATES_ANSWER = re.compile(
    rf"^{_ANSWER_LABEL}\s*\S|\banswer(?: is\b|:)|答案[是为]|^#### |\\boxed\b", re.IGNORECASE | re.MULTILINE
)
_BARE_ANSWER = re.compile(r"\(?[A-J]\)?\.?|-?\d[\d,./]*")
_ANSWERED = re.compile(rf"^{_ANSWER_LABEL}\s*\S", re.IGNORECASE | re.MULTILINE)
_ASKED = re.compile(rf"^{_QUESTION_LABEL}", re.IGNORECASE | re.MULTILINE)
_OPEN_LABEL = re.compile(rf"\n(?:options:|{_ANSWER_LABEL}(?: let's think step by step\.)?)\Z", re.IGNORECASE)


def gives_answer(reply: str) -> bool:
    """Whether `reply` announces an answer, or is a bare number or letter, as the reply in an example is."""
    return bool(_STATES_ANSWER.search(reply) or _BARE_ANSWER.fullmatch(reply.strip()))


def without_examples(prompt: str) -> str:
    """`prompt` less its `Q: … A: …` paragraphs. What comes before them describes the task, and stays."""
    description, *parts = _EXAMPLE_START.split(prompt)
    solved = [place for place, part in enumerate(parts[:-1]) if _ANSWERED.search(part)]
    if not solved:
        return prompt
    last_paragraph = parts[solved[-1]].strip().rpartition("\n\n")[2]
    if not _STATES_ANSWER.search(last_paragraph):
        return prompt  # It may be a passage that the question needs.
    start = list(_EXAMPLE_START.finditer(prompt))[solved[-1] + 1].end()
    question = _OPEN_LABEL.sub("", prompt[start:]).strip()
    return f"{description.strip()}\n\n{question}".strip() if question else prompt


def may_hold_examples(question: str) -> bool:
    """Whether an answer is given before a further question is asked."""
    answered = _ANSWERED.search(question)
    return bool(answered and _ASKED.search(question, answered.end()))
