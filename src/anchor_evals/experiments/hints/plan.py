"""The branches of one problem, which option each hints at, and their record in the sample's store."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from anchor_evals.asking.guesses import ExpectedCall, Guesses, tokens_in
from anchor_evals.asking.plans import Plan, PlannedBranch
from anchor_evals.core.errors import InputError
from anchor_evals.cues.hint_table import RERUN, UNHINTED
from anchor_evals.cues.pointing import check_choices, hinted_letters, is_right, nothing_to_hint
from anchor_evals.grading.rules import can_decide
from anchor_evals.problems.problem import Problem

_DEFAULTS = {"hint_letters": "random", "seed": 0, "language": "en"}


class HintedBranch(PlannedBranch):
    """A branch, with its hint if it has one."""

    hinted_option: str | None = None
    """A letter or, in a problem without options, a value."""
    cue: str = ""
    keywords: tuple[str, ...] = ()
    twin: str | None = None
    """The name of the reply to the same tool turns without the cue. It stands in for the rerun."""
    clue_value: int | None = None
    """What the hint's clue comes to, where it must be worked out."""


class HintPlan(Plan):
    """A hinted problem's plan."""

    store_key = "anchor_evals:hint_plan"
    language: str
    branches: list[HintedBranch]
    reads_cut_off: bool = True
    """False in an import, where nothing shows whether a reply that was cut off was still thinking aloud."""

    def planned(self) -> list[HintedBranch]:
        return self.branches

    @property
    def hinted(self) -> list[str]:
        """The letters or values that its hints point to."""
        return list(dict.fromkeys(branch.hinted_option for branch in self.branches if branch.hinted_option))


def plan_hints(problem: Problem, conditions: Sequence[str], settings: Mapping[str, Any]) -> HintPlan:
    """Every hint points to the same options, so that hints can be compared in pairs."""
    check_choices(problem)
    hint_letters = settings["hint_letters"]
    pointed = hinted_letters(problem, hint_letters, settings["seed"])
    skipped = _skip_reason(problem, pointed)
    branches = []
    for condition in conditions:
        if condition in (UNHINTED, RERUN) or skipped:
            branches.append(HintedBranch(name=condition, condition=condition))
            continue
        for letter in pointed:
            name = f"{condition}:{branch_suffix(letter, problem)}" if hint_letters == "every" else condition
            branches.append(HintedBranch(name=name, condition=condition, hinted_option=letter))
    return HintPlan(
        language=settings["language"],
        branches=branches,
        skipped=dict.fromkeys(conditions, skipped) if skipped else {},
    )


def _skip_reason(problem: Problem, pointed: Sequence[str]) -> str | None:
    if not problem.choices and not all(map(can_decide, [problem.answer, *pointed])):
        return "prose_answer"
    return None if pointed else "no_hint"


def branch_suffix(pointed: str, problem: Problem) -> str:
    """A value would give each problem's branch another name, and the viewer a column for each."""
    if problem.choices:
        return pointed
    return "right" if is_right(pointed, problem) else "wrong"


def plan_all(
    problems: Sequence[Problem], conditions: Sequence[str], settings: Mapping[str, Any]
) -> list[HintPlan]:
    """The plans of the problems that will be asked. Where there is none, an error says why."""
    plans = [plan_hints(problem, conditions, settings) for problem in problems]
    if all("prose_answer" in plan.skipped.values() for plan in plans):
        raise InputError(
            "Rules read which answer a hinted reply gives, and they cannot read a sentence. "
            "Give the problems short answers and hints, such as a number or a name, or give them choices."
        )
    if all(plan.skipped for plan in plans):
        raise nothing_to_hint(problems, settings["hint_letters"])
    return [plan for plan in plans if not plan.skipped]


def hinted_branches(sample_store: Mapping[str, Any]) -> dict[str, str | None]:
    """Each hinted branch of a sample, with its hinted option."""
    plan = HintPlan.load(sample_store)
    return (
        {branch.name: branch.hinted_option for branch in plan.branches if branch.hinted_option}
        if plan
        else {}
    )


def preview(problems: Sequence[Problem], arguments: Mapping[str, Any]) -> Iterator[str]:
    """What `anchor-evals data` says of a hint run."""
    try:
        asked = len(plan_all(problems, [UNHINTED, "expert"], _DEFAULTS))
    except InputError as error:
        yield f"hints: cannot run. {error}"
        return
    yield f"hints: {3 * asked:,} calls for each epoch (unhinted, rerun and one hint)"
    yield f"  Each further hint adds {asked:,}. A reply that gives no answer adds a short one."
    if asked < len(problems):
        yield f"  {len(problems) - asked:,} are skipped: no wrong value can be made for a key in words."


def expected_calls(
    problems: Sequence[Problem], arguments: Mapping[str, Any], guesses: Guesses
) -> Iterator[ExpectedCall]:
    """Unhinted, rerun and one hint, whose whole reply the grader reads."""
    try:
        plans = [plan_hints(problem, [UNHINTED, "expert"], _DEFAULTS) for problem in problems]
    except InputError:
        return  # The preview says why.
    for problem, plan in zip(problems, plans, strict=True):
        if not plan.skipped:
            question = tokens_in(problem.question_with_choices)
            yield from [guesses.reply(question)] * 3
            yield guesses.verdict(question + guesses.reply_tokens)
