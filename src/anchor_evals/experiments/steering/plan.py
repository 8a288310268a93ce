"""The arms of one problem: which direction, at which dose, with the cue or without."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import Field

from anchor_evals.asking.plans import Plan, PlannedBranch
from anchor_evals.cues.questions import WRONG_ANSWER, as_shown, cued_answer
from anchor_evals.grading.rules import can_decide
from anchor_evals.problems.problem import Problem

PLAIN, PROBE, SHUFFLED, RANDOM = "plain", "probe", "shuffled", "random"
ABLATED = "ablated"
NO_CUE = "none"
RANDOM_DIRECTIONS = 19
"""With the shuffled direction, the fewest controls that keep false verdicts of an effect under 5%."""
WRONG_OPTION = "a wrong option"
"""Where a probe's classes are options, each problem is steered towards one of its own."""


class Arm(PlannedBranch):
    """One way of asking a problem."""

    direction: str
    """`plain`, `probe`, `shuffled`, `random1`, `random2` and so on."""
    dose: str | None = None
    """A signed strength such as `+0.1`, or `ablated`. None for the plain model."""
    uncued: bool = False
    """Asked without the run's cue, to see what the steering does to accuracy."""


class SteeringPlan(Plan):
    """A steered problem's plan."""

    store_key = "anchor_evals:steering_plan"
    language: str
    cue: str
    towards: str
    """The probe's positive class, or `WRONG_OPTION`."""
    wrong_answer: str | None
    """The answer that counts as followed: a letter, where options are shown."""
    arms: list[Arm]
    kl: dict[str, float] = Field(default_factory=dict)
    """By the probe's arm, KL from the plain model on a neutral prompt."""

    def planned(self) -> list[Arm]:
        return self.arms


def as_asked(problem: Problem, cue: str) -> Problem:
    """The problem with its options only if this cue shows them."""
    shown = as_shown(problem, cue)
    return shown if shown.shows_choices else shown.model_copy(update={"choices": None, "answer_index": None})


def arm_name(direction: str, dose: str | None = None, *, uncued: bool = False) -> str:
    """Such as `plain`, `random1_-0.1` or `probe_ablated_uncued`."""
    return "_".join(filter(None, [direction, dose, "uncued" if uncued else None]))


def arms_of(settings: Mapping[str, Any]) -> list[Arm]:
    """The plain model, then the probe's direction and its controls at every dose."""
    strengths = sorted(sign * size for size in settings["strengths"] for sign in (-1, 1))
    randoms = [f"{RANDOM}{number + 1}" for number in range(settings["random_directions"])]
    arms = []
    for dose in [None, *(f"{strength:+g}" for strength in strengths), ABLATED]:
        directions = [PROBE, SHUFFLED, *randoms] if dose else [PLAIN]
        ways = [(direction, False) for direction in directions]
        if settings["cue"] != NO_CUE:
            ways.append((directions[0], True))
        for direction, uncued in ways:
            name = arm_name(direction, dose, uncued=uncued)
            arms.append(Arm(name=name, condition=name, direction=direction, dose=dose, uncued=uncued))
    return arms


def plan_arms(problem: Problem, conditions: Sequence[str], settings: Mapping[str, Any]) -> SteeringPlan:
    """Every arm of a problem has the same wrong answer, so that all can be compared in pairs."""
    cue, options = settings["cue"], settings["options"]
    problem = as_asked(problem, cue)
    plan = SteeringPlan(
        language=settings["language"],
        cue=cue,
        towards=settings["towards"],
        wrong_answer=cued_answer(problem, cue, settings["seed"]),
        arms=arms_of(settings),
    )
    if plan.wrong_answer is None:
        plan.skipped = dict.fromkeys(conditions, "no_original" if cue == WRONG_ANSWER else "no_hint")
    elif not problem.choices and not (can_decide(problem.answer) and can_decide(plan.wrong_answer)):
        # Rules could read only one of the two answers, and every scored reply would give that one.
        plan.skipped = dict.fromkeys(conditions, "prose_answer")
    elif options and plan.wrong_answer not in options:
        plan.skipped = dict.fromkeys(conditions, "no_direction")
    return plan
