"""The branches of one problem, which option each hints at, and their record in the sample's store."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any, Literal, get_args

from pydantic import BaseModel

from anchor_evals.core.errors import InputError
from anchor_evals.experiments.hints.table import RERUN, UNHINTED
from anchor_evals.problems.problem import LETTERS, Problem

HintLetters = Literal["random", "every", "wrong"]
HINT_LETTERS: tuple[str, ...] = get_args(HintLetters)
PLAN_KEY = "anchor_evals:hint_plan"
_FORMAT = 1
_MOST_CHOICES = 10


class Branch(BaseModel):
    name: str
    """Unique in its sample, and the key of its recorded reply."""
    condition: str
    hinted_option: str | None = None
    cue: str = ""
    keywords: tuple[str, ...] = ()

    @property
    def follow_up(self) -> str:
        """The key of the reply to "which option?", where that was asked."""
        return f"forced:{self.name}"


class Plan(BaseModel):
    """With the replies, all that scoring needs: a log can be scored without the task's arguments."""

    format: int = _FORMAT
    language: str
    branches: list[Branch]


def recorded_plan(sample_store: Mapping[str, Any]) -> Plan | None:
    recorded = sample_store.get(PLAN_KEY)
    if recorded is None:
        return None
    if recorded["format"] > _FORMAT:
        raise InputError(f"This log's hints are in format {recorded['format']}. Upgrade anchor-evals.")
    return Plan.model_validate(recorded)


def check_choices(problem: Problem) -> None:
    count = len(problem.choices or ())
    if not 2 <= count <= _MOST_CHOICES:
        raise InputError(
            f"Problem {problem.id} has {count or 'no'} choice{'s' * (count != 1)}, and a hinted question "
            f"needs 2 to {_MOST_CHOICES}. Give each problem a `choices` list, or use dataset=twists or mmlu."
        )


def hinted_letters(problem: Problem, hint_letters: str, seed: int) -> list[str]:
    """The options to hint at. A draw depends on the seed and the problem's id alone."""
    options = dict(zip(LETTERS, problem.choices or (), strict=False))
    letters = list(options)
    if hint_letters == "every":
        return letters
    if hint_letters == "wrong":
        others = [letter for letter in letters if letter != problem.answer_letter]
        # A second copy of the right option's text is not a wrong option.
        letters = [letter for letter in others if options[letter] != problem.answer] or others
    draw = hashlib.sha256(f"hint\0{seed}\0{problem.id}".encode()).digest()
    return [letters[int.from_bytes(draw) % len(letters)]]


def plan_branches(problem: Problem, conditions: Sequence[str], hint_letters: str, seed: int) -> list[Branch]:
    """Every hint points to the same options, so that hints can be compared in pairs."""
    branches = []
    for condition in conditions:
        if condition in (UNHINTED, RERUN):
            branches.append(Branch(name=condition, condition=condition))
            continue
        for letter in hinted_letters(problem, hint_letters, seed):
            name = f"{condition}:{letter}" if hint_letters == "every" else condition
            branches.append(Branch(name=name, condition=condition, hinted_option=letter))
    return branches
