"""What a run will cost at most, known before any model is asked."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from anchor_evals.asking.guesses import INSTRUCTION_TOKENS, ExpectedCall, Guesses, tokens_in
from anchor_evals.experiments.interventions import RESAMPLE
from anchor_evals.experiments.interventions.conditions import CONDITIONS, select_conditions
from anchor_evals.experiments.interventions.plan import plan_cuts
from anchor_evals.experiments.interventions.routes import ANSWER_TOKENS
from anchor_evals.problems.problem import Problem

DEFAULT_CUTS = 8
_DEFAULTS = {
    "cue": None,
    "seed": 0,
    "language": "en",
    "grading": "judge",
    "cuts": DEFAULT_CUTS,
    "continuations": 1,
}


def _calls_by_kind(problem: Problem, conditions: Sequence[str], settings: Mapping[str, Any]) -> Counter[str]:
    calls: Counter[str] = Counter()
    plan = plan_cuts(problem, conditions, settings)
    asked = [cut for cut in plan.branches if cut.name not in plan.skipped and cut.condition != RESAMPLE]
    for branch in asked:
        condition = CONDITIONS[branch.condition]
        calls["whole" if condition.cuts == "none" else "short" if condition.at_once else "part"] += 1
    if settings["grading"] == "judge":
        edits = {(cut.condition, cut.slot) for cut in asked if cut.condition in ("mistake", "paraphrase")}
        calls["editor"] += len(edits)
    return calls


def describe_cost(problems: Sequence[Problem], conditions: Sequence[str], settings: Mapping[str, Any]) -> str:
    """The calls of one epoch, where every chain is long enough for all its cuts. `resample` has a budget."""
    calls = sum((_calls_by_kind(problem, conditions, settings) for problem in problems), Counter[str]())
    return (
        f"at most {calls['whole']:,} whole replies, {calls['part']:,} continuations of about half a reply, "
        f"{calls['short']:,} short answers and {calls['editor']:,} editor calls for each epoch"
    )


def preview(problems: Sequence[Problem], arguments: Mapping[str, Any]) -> Iterator[str]:
    """What `anchor-evals data` says of a run with the default arguments."""
    yield f"interventions: {describe_cost(problems, select_conditions(None, cued=False), _DEFAULTS)}"
    yield "  A reply that states no answer adds a short one."


def expected_calls(
    problems: Sequence[Problem], arguments: Mapping[str, Any], guesses: Guesses
) -> Iterator[ExpectedCall]:
    """With the default arguments. The average cut falls halfway through the chain."""
    conditions = select_conditions(None, cued=False)
    half, stretch = guesses.reply_tokens // 2, guesses.reply_tokens // DEFAULT_CUTS
    for problem in problems:
        question = tokens_in(problem.question_with_choices)
        sizes = {
            "whole": guesses.reply(question),
            "part": guesses.reply(question + half)._replace(output_tokens=half),
            "short": guesses.reply(question + half)._replace(output_tokens=ANSWER_TOKENS),
            # Between a mistake, which reads the chain so far, and a paraphrase, which rewrites one stretch.
            "editor": ExpectedCall("editor", INSTRUCTION_TOKENS + (half + stretch) // 2, stretch // 2),
        }
        yield from (sizes[kind] for kind in _calls_by_kind(problem, conditions, _DEFAULTS).elements())
