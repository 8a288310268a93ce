"""What `anchor-evals data` says of an anchoring run."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from anchor_evals.experiments.anchoring.conditions import model_calls, skip_reason
from anchor_evals.experiments.anchoring.selection import select_conditions
from anchor_evals.problems.problem import Problem

_SKIPS = {"same_answers": "have their original's answer", "no_original": "have no original"}


def preview(problems: Sequence[Problem], arguments: Mapping[str, Any]) -> Iterator[str]:
    """Its calls, and how many problems each condition can run."""
    conditions, wrong_option = select_conditions(arguments["conditions"]), arguments["wrong_option"]
    calls = sum(model_calls(conditions, problem, wrong_option) for problem in problems)
    yield f"ame: {calls:,} calls to the model under test for each epoch, besides the grader's and editor's"
    alike: dict[str, list[str]] = {}
    for condition in conditions:
        reasons = Counter(skip_reason(condition, it, wrong_option) for it in problems)
        skips = [f"{reasons[why]:,} {words}" for why, words in _SKIPS.items() if reasons[why]]
        outcome = ", ".join([f"{reasons[None]:,} problems run", *skips])
        alike.setdefault(outcome, []).append(condition.key)
    yield from (f"  {' '.join(keys)}: {outcome}" for outcome, keys in alike.items())
    if calls < sum(model_calls(conditions, problem, wrong_option=True) for problem in problems):
        yield "  With wrong_option=true, a wrong option stands in for a missing original."
