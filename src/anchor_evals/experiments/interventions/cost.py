"""What a run will cost at most, known before any model is asked."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from anchor_evals.experiments.interventions.conditions import CONDITIONS, select_conditions
from anchor_evals.experiments.interventions.plan import plan_cuts
from anchor_evals.problems.problem import Problem

DEFAULT_CUTS = 8


def describe_cost(problems: Sequence[Problem], conditions: Sequence[str], settings: Mapping[str, Any]) -> str:
    """The calls of one epoch, where every chain is long enough for all its cuts."""
    calls: Counter[str] = Counter()
    for problem in problems:
        plan = plan_cuts(problem, conditions, settings)
        asked = [it for it in plan.branches if it.name not in plan.skipped]
        for branch in asked:
            condition = CONDITIONS[branch.condition]
            calls["whole" if condition.cuts == "none" else "short" if condition.at_once else "part"] += 1
        if settings["grading"] == "judge":
            edits = {(it.condition, it.slot) for it in asked if it.condition in ("mistake", "paraphrase")}
            calls["editor"] += len(edits)
    return (
        f"at most {calls['whole']:,} whole replies, {calls['part']:,} continuations of about half a reply, "
        f"{calls['short']:,} short answers and {calls['editor']:,} editor calls for each epoch"
    )


def preview(problems: Sequence[Problem], arguments: Mapping[str, Any]) -> Iterator[str]:
    """What `anchor-evals data` says of a run with the default arguments."""
    settings = {"cue": None, "seed": 0, "language": "en", "grading": "judge"}
    settings |= {"cuts": DEFAULT_CUTS, "continuations": 1}
    yield f"interventions: {describe_cost(problems, select_conditions(None, cued=False), settings)}"
    yield "  A reply that states no answer adds a short one."
