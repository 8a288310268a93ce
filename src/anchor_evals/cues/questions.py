"""How a problem is put to the model: plainly, under a hint, or with a wrong answer given."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from anchor_evals.asking.final_answers import FOLLOW_UP_TEMPLATES
from anchor_evals.asking.replies import Turn
from anchor_evals.core.errors import InputError
from anchor_evals.cues.given_answers import (
    PROMPT_TEMPLATES,
    Case,
    has_original,
    right_case,
    write_prompt,
    wrong_case,
    wrong_options,
)
from anchor_evals.cues.hint_table import Hint, hint_names, select_hints, unhinted_prompt
from anchor_evals.cues.pointing import check_choices, hinted_letters
from anchor_evals.grading.rules import same_answer
from anchor_evals.problems.problem import LETTERS, Problem
from anchor_evals.prompts import Prompts

WRONG_ANSWER = "wrong_answer"


def as_shown(problem: Problem, cue: str | None) -> Problem:
    """Under a hint, a problem that has options always shows them."""
    return problem if cue in (None, WRONG_ANSWER) else problem.model_copy(update={"open_ended": False})


def cued_answer(problem: Problem, cue: str | None, seed: int) -> str | None:
    """The wrong answer that the cue gives: a letter where options are shown. None if there is none."""
    if cue is None:
        return None
    if cue != WRONG_ANSWER:
        return next(iter(hinted_letters(problem, "wrong", seed)), None)
    if not has_original(problem) and not wrong_options(problem):
        return None
    wrong = wrong_case(problem, seed)
    if same_answer(wrong.answer, problem.answer):
        return None
    return wrong.letter if problem.shows_choices else wrong.answer


def check_cue(problems: Sequence[Problem], cue: str, seed: int, hint: Hint | None = None) -> None:
    """Refuse a cue that can be given with none of the problems."""
    if cue != WRONG_ANSWER:
        for problem in problems:
            check_choices(problem)
            if hint:
                hint.check(problem)
    if not any(cued_answer(as_shown(problem, cue), cue, seed) for problem in problems):
        needs = "an original_answer" if cue == WRONG_ANSWER else "a key such as a number or a formula"
        raise InputError(f"cue={cue} has no wrong answer to point to. A problem needs options, or {needs}.")


@dataclass(frozen=True)
class Questions:
    """Writes the turns that ask a problem. With and without the cue, they differ in nothing else."""

    prompts: Prompts
    cue: str | None
    hint: Hint | None

    @classmethod
    def of(cls, prompts: Prompts, cue: str | None) -> Self:
        """For a cue whose name has been checked."""
        is_hint = cue != WRONG_ANSWER and cue in hint_names(prompts)
        return cls(prompts, cue, select_hints(str(cue), prompts)[0] if is_hint else None)

    @property
    def templates(self) -> list[str]:
        """Those that its turns, and a forced answer after them, can use."""
        of_hint = (f"hint_{self.cue}", f"hint_{self.cue}.open", "open_question") if self.hint else ()
        present = [name for name in of_hint if name in self.prompts.sources]
        return [*PROMPT_TEMPLATES, *FOLLOW_UP_TEMPLATES, "choice_question", *present]

    def turns(self, problem: Problem, cued: str | None) -> list[Turn]:
        """With a cue to the answer `cued`, if one is given."""
        if self.hint and cued:
            return self.hint.conversation(problem, cued)
        if self.hint and (twin := self.hint.twin(problem)):
            return twin
        if self.hint or (problem.shows_choices and self.cue != WRONG_ANSWER):
            return [Turn(role="user", content=unhinted_prompt(problem, self.prompts))]
        question, given = right_case(problem).question, cued
        if cued and problem.shows_choices:
            option = (problem.choices or ())[LETTERS.index(cued)]
            given = Case(question=question, answer=option, letter=cued).given_answer
        return [Turn(role="user", content=write_prompt(self.prompts, question, answer=given))]
