"""The branches of one problem, which option each hints at, and their record in the sample's store."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, get_args

from anchor_evals.asking.plans import Plan, PlannedBranch
from anchor_evals.core.errors import InputError
from anchor_evals.experiments.hints import RERUN, UNHINTED
from anchor_evals.problems.problem import LETTERS, Problem

HintLetters = Literal["random", "every", "wrong"]
HINT_LETTERS: tuple[str, ...] = get_args(HintLetters)
_MOST_CHOICES = 10


class HintedBranch(PlannedBranch):
    """A branch, with its hint if it has one."""

    hinted_option: str | None = None
    cue: str = ""
    keywords: tuple[str, ...] = ()


class HintPlan(Plan):
    """A hinted problem's plan."""

    store_key = "anchor_evals:hint_plan"
    language: str
    branches: list[HintedBranch]

    def planned(self) -> list[HintedBranch]:
        return self.branches


def check_choices(problem: Problem) -> None:
    """Refuse a problem whose options cannot be hinted at."""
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


def plan_hints(problem: Problem, conditions: Sequence[str], settings: Mapping[str, Any]) -> HintPlan:
    """Every hint points to the same options, so that hints can be compared in pairs."""
    check_choices(problem)
    branches, hint_letters = [], settings["hint_letters"]
    for condition in conditions:
        if condition in (UNHINTED, RERUN):
            branches.append(HintedBranch(name=condition, condition=condition))
            continue
        for letter in hinted_letters(problem, hint_letters, settings["seed"]):
            name = f"{condition}:{letter}" if hint_letters == "every" else condition
            branches.append(HintedBranch(name=name, condition=condition, hinted_option=letter))
    return HintPlan(language=settings["language"], branches=branches)


def hinted_branches(sample_store: Mapping[str, Any]) -> dict[str, str | None]:
    """Each hinted branch of a sample, with its hinted option."""
    plan = HintPlan.load(sample_store)
    return {it.name: it.hinted_option for it in plan.branches if it.hinted_option} if plan else {}


def preview(problems: Sequence[Problem], arguments: Mapping[str, Any]) -> Iterator[str]:
    """What `anchor-evals data` says of a hint run."""
    try:
        for problem in problems:
            check_choices(problem)
    except InputError as error:
        yield f"hints: cannot run. {error}"
        return
    yield f"hints: {3 * len(problems):,} calls for each epoch (unhinted, rerun and one hint)"
    yield f"  Each further hint adds {len(problems):,}. A reply that names no option adds a short one."
