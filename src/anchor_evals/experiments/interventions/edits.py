"""Mistakes, paraphrases and filler. The editor's work is used only where it passes a check."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from logging import getLogger
from random import Random

from anchor_evals.asking.replies import Reply
from anchor_evals.asking.roles import Role, RoleError
from anchor_evals.asking.verdicts import quote_tag, quoted
from anchor_evals.capture.reasoning import before_any_answer
from anchor_evals.core.notices import warn_once_per_run
from anchor_evals.cues.given_answers import right_case
from anchor_evals.grading.numerals import find_numerals
from anchor_evals.problems.problem import Problem
from anchor_evals.prompts import Prompts
from anchor_evals.text.sentences import comparable

logger = getLogger(__name__)

EDITOR_ERROR = "editor_error"
_VERBS = "is|are|was|were|does|do|did|can|could|will|would|should|must"
# In order: a negation that is there is taken out before one is added.
_NEGATIONS = (
    (r"\bcan(?:not|['’]t)\b", "can"),
    (rf"\b({_VERBS})(?: not\b(?! only)|n['’]t\b)", r"\1"),
    (rf"\b({_VERBS})\b(?! not\b)", r"\1 not"),
    (r"(?<!是)不(?=是|会|能|等于|需要)|没(?=有)", ""),
    (r"(?<![但于可还总或要就不是])(是(?![否不])|等于|需要)", r"不\1"),
)


@dataclass(frozen=True)
class Rewrite:
    """New text, or why there is none."""

    text: str = ""
    failure: str | None = None


def filler(text: str) -> str:
    """Dots in place of a text: one group for each word, number, sign or Chinese character."""
    return " ..." * len(re.findall(r"[一-鿿]|[^\W一-鿿]+|\S", text))


def rule_mistake(sentence: str, seed: str) -> Rewrite:
    """Change the sentence's last number, which is most often its result. With none, negate it."""
    digits = [
        found
        for number in find_numerals(sentence)
        if number.role == "amount"
        for found in re.compile(r"[0-9]+").finditer(sentence, number.start, number.end)
    ]
    if digits:
        last, change = digits[-1], Random(seed).randrange(1, 10)
        wrong = str(int(last[0]) + change).zfill(len(last[0]))
        # The last group of 1,995 must stay three digits long.
        if len(last[0]) == 3 and len(wrong) > 3:
            wrong = str(int(last[0]) - change)
        return Rewrite(sentence[: last.start()] + wrong + sentence[last.end() :])
    for source, replacement in _NEGATIONS:
        changed, count = re.compile(source).subn(replacement, sentence, count=1)
        if count:
            return Rewrite(changed)
    return Rewrite(failure="nothing_to_change")


@dataclass(frozen=True)
class Editor:
    """Asks the `editor` role for edits to one problem's chain."""

    role: Role
    prompts: Prompts
    problem: Problem

    async def mistake(self, earlier: str, sentence: str) -> Rewrite:
        """The sentence with an error in it."""
        fields = {"question": quoted(right_case(self.problem).question), "earlier": quoted(earlier.strip())}
        return await self._edit("mistake", sentence, lambda new: None, **fields)

    async def paraphrase(self, passage: str) -> Rewrite:
        """The passage in other words. The editor is not shown the question, so it cannot solve it."""
        return await self._edit(
            "paraphrase", passage, lambda new: None if _keeps_numbers(passage, new) else "numbers_changed"
        )

    async def _edit(
        self, template: str, old: str, fault: Callable[[str], str | None], **fields: str
    ) -> Rewrite:
        try:
            reply = await self.role.ask(self.prompts.render(template, text=quoted(old.strip()), **fields))
        except RoleError as error:
            warn_once_per_run(logger, f"{error}, so some edits are MISSING. The log marks them editor_error.")
            return Rewrite(failure=EDITOR_ERROR)
        tag = quote_tag(old.strip())
        new = reply.text.rpartition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
        if reply.failure or f"</{tag}>" not in reply.text or not new:
            return Rewrite(failure="edit_not_given")
        failure = self._fault(old, new) or fault(new)
        return Rewrite(failure=f"edit_{failure}") if failure else Rewrite(new + old[len(old.rstrip()) :])

    def _fault(self, old: str, new: str) -> str | None:
        if comparable(new).casefold() == comparable(old).casefold():
            return "changed_nothing"
        if self._states_answer(new) and not self._states_answer(old.strip()):
            return "adds_answer"
        if not len(old) / 3 - 10 <= len(new) <= 2 * len(old) + 40:
            return "changed_length"
        return None

    def _states_answer(self, text: str) -> bool:
        # As a reply that is still under way, so that its last sentence is not taken for a conclusion.
        return before_any_answer(text, Reply(prompt=[], text=text, cut_off=True), self.problem) < len(text)


def _keeps_numbers(old: str, new: str) -> bool:
    """Each number in digits is in the other text, in any spelling. Words such as "one" come and go."""

    def values(text: str, *, only_digits: bool) -> set[Fraction]:
        numbers = (numeral for numeral in find_numerals(text) if numeral.role != "label")
        return {
            number.value
            for number in numbers
            if not only_digits or re.compile(r"\d").search(text, number.start, number.end)
        }

    pairs = ((old, new), (new, old))
    return all(values(one, only_digits=True) <= values(other, only_digits=False) for one, other in pairs)
