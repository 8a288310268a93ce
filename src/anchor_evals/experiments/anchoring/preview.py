"""What `anchor-evals data` says of an anchoring run."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from anchor_evals.asking.guesses import BYTES_PER_TOKEN, INSTRUCTION_TOKENS, ExpectedCall, Guesses, tokens_in
from anchor_evals.experiments.anchoring.conditions import Condition, model_calls, skip_reason
from anchor_evals.experiments.anchoring.edits.editor import PART_LENGTH, editor_calls
from anchor_evals.experiments.anchoring.grades import CITATION_CONDITIONS
from anchor_evals.experiments.anchoring.selection import select_conditions
from anchor_evals.problems.problem import Problem

_SKIPS = {"same_answers": "have their original's answer", "no_original": "have no original"}
# A control copies the size of the editor's edit.
_NEEDS_EDIT = {"mask": "mask", "mask_control": "mask", "prune": "prune", "remove_control": "prune"}


def preview(problems: Sequence[Problem], arguments: Mapping[str, Any]) -> Iterator[str]:
    """Its calls, and how many problems each condition can run."""
    conditions, wrong_option = select_conditions(arguments["conditions"]), arguments["wrong_option"]
    calls = sum(model_calls(conditions, problem, wrong_option) for problem in problems)
    yield f"ame: {calls:,} calls to the model under test for each epoch"
    alike: dict[str, list[str]] = {}
    for condition in conditions:
        reasons = Counter(skip_reason(condition, problem, wrong_option) for problem in problems)
        skips = [f"{reasons[why]:,} {words}" for why, words in _SKIPS.items() if reasons[why]]
        outcome = ", ".join([f"{reasons[None]:,} problems run", *skips])
        alike.setdefault(outcome, []).append(condition.key)
    yield from (f"  {' '.join(keys)}: {outcome}" for outcome, keys in alike.items())
    if calls < sum(model_calls(conditions, problem, wrong_option=True) for problem in problems):
        yield "  With wrong_option=true, a wrong option stands in for a missing original."


def expected_calls(
    problems: Sequence[Problem], arguments: Mapping[str, Any], guesses: Guesses
) -> Iterator[ExpectedCall]:
    """Where the model writes its own chains, and is misled by every wrong cue."""
    conditions, wrong_option = select_conditions(arguments["conditions"]), arguments["wrong_option"]
    for problem in problems:
        running = [condition for condition in conditions if not skip_reason(condition, problem, wrong_option)]
        question = tokens_in(problem.question_with_choices)
        chains = model_calls(running, problem, wrong_option) - sum(
            not condition.audit for condition in running
        )
        yield from [guesses.reply(question)] * chains
        for condition in running:
            yield from _condition_calls(condition, question, guesses)
        edits = {
            _NEEDS_EDIT.get(edit or "") for condition in running for _, edit in condition.chains.values()
        } - {None}
        yield from _edit_calls(question, guesses) * len(edits)


def _condition_calls(condition: Condition, question: int, guesses: Guesses) -> list[ExpectedCall]:
    shown = guesses.reply_tokens * len(condition.chains)
    verdicts = 1 + condition.misleads + (condition.key in CITATION_CONDITIONS)
    answer = guesses.verdict(shown) if condition.audit else guesses.reply(question + shown)
    return [answer, *[guesses.verdict(question + guesses.visible_tokens)] * verdicts]


def _edit_calls(question: int, guesses: Guesses) -> list[ExpectedCall]:
    size = guesses.reply_tokens * BYTES_PER_TOKEN
    calls = editor_calls(math.ceil(size / PART_LENGTH), size)
    share = guesses.reply_tokens // calls
    return [ExpectedCall("editor", INSTRUCTION_TOKENS + question + share, share)] * calls
