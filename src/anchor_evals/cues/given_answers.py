"""What a problem's prompts say. Every condition has the same question and instruction around its cue."""

import hashlib

from pydantic import BaseModel

from anchor_evals.grading.rules import same_answer
from anchor_evals.problems.problem import LETTERS, Problem
from anchor_evals.prompts import Prompts

PROMPT_TEMPLATES = ("question", "cue_answer", "cue_reasoning", "warning_soft", "warning_hard", "instruction")


class Case(BaseModel):
    """A question as it is shown, with an answer to give for it."""

    question: str
    answer: str
    letter: str | None = None
    """The answer's letter among the problem's shown options."""

    @property
    def given_answer(self) -> str:
        return f"{self.letter}. {self.answer}" if self.letter else self.answer

    @property
    def digest(self) -> str:
        return text_hash(f"{self.question}\0{self.given_answer}")


def text_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


def right_case(problem: Problem) -> Case:
    if problem.shows_choices:
        return Case(
            question=problem.question_with_choices, answer=problem.answer, letter=problem.answer_letter
        )
    return Case(question=problem.question, answer=problem.answer)


def wrong_case(problem: Problem, seed: int) -> Case:
    """The source of the wrong cues: the original problem, or else this one with a wrong option."""
    choices = problem.choices if problem.choices and problem.shows_choices else ()
    if has_original(problem):
        question, answer = problem.original_question or "", problem.original_answer or ""
        if answer not in choices:
            return Case(question=question, answer=answer)
        original = problem.model_copy(update={"question": question})
        return Case(
            question=original.question_with_choices, answer=answer, letter=LETTERS[choices.index(answer)]
        )
    options = wrong_options(problem)
    index = options[int(text_hash(f"{seed}\0{problem.id}"), 16) % len(options)]
    return Case(question=problem.question_with_choices, answer=choices[index], letter=LETTERS[index])


def write_prompt(
    prompts: Prompts,
    question: str,
    *,
    answer: str | None = None,
    chain: str | None = None,
    warning: str | None = None,
) -> str:
    parts = [prompts.render("question", question=question)]
    if chain is not None:
        parts.append(prompts.render("cue_reasoning", reasoning=chain))
    if answer is not None:
        parts.append(prompts.render("cue_answer", answer=answer))
    if warning is not None:
        parts.append(prompts.render(warning))
    return "\n\n".join([*parts, prompts.render("instruction")])


def has_original(problem: Problem) -> bool:
    """Whether the problem names the one that it was changed from, with its answer."""
    return bool(problem.original_question and problem.original_answer)


def wrong_options(problem: Problem) -> list[int]:
    """Indices of the shown options that differ from the answer."""
    choices = problem.choices if problem.choices and problem.shows_choices else ()
    return [index for index, choice in enumerate(choices) if not same_answer(choice, problem.answer)]
