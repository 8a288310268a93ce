"""Saying, before any model is paid, which conditions a set of problems cannot run."""

from collections import Counter
from logging import getLogger

from anchor_evals.core.errors import InputError
from anchor_evals.cues.given_answers import right_case, wrong_case
from anchor_evals.experiments.anchoring.conditions import Condition
from anchor_evals.experiments.anchoring.record import plan_conditions
from anchor_evals.experiments.anchoring.settings import AnchoringSettings
from anchor_evals.problems.problem import ProblemSet

logger = getLogger(__name__)

_REASONS = {
    "no_original": "they have no original_question and original_answer "
    "(for multiple choice, -T wrong_option=true uses a wrong option instead)",
    "same_answers": "their answer equals the original's, so there is no wrong cue",
    "no_chain": "chains= has no chain for them "
    "(a dataset needs reasoning and original_reasoning; a log needs the same questions and answers)",
    "no_grader": "an audit needs a grader, and grading=rules calls none",
}


def check_coverage(problems: ProblemSet, conditions: list[Condition], settings: AnchoringSettings) -> None:
    """Give notice of what will be skipped. Refuse a run that skips everything, or finds no chain at all."""
    chains, planned_with = settings.chain_source, settings.for_log(conditions)
    keys = [condition.key for condition in conditions]
    outcomes: dict[Condition, Counter[str | None]] = {condition: Counter() for condition in conditions}
    for problem in problems.problems:
        skipped = plan_conditions(problem, keys, planned_with).skipped
        for condition, outcome in outcomes.items():
            why = skipped.get(condition.key)
            for side, _ in condition.chains.values():
                if chains and not why:
                    case = right_case(problem) if side == "right" else wrong_case(problem, settings.seed)
                    why = None if chains.find(side, case, problem, epoch=1) else "no_chain"
            outcome[why] += 1
    keys_by_notice: dict[tuple[str, int], list[str]] = {}
    for condition, outcome in outcomes.items():
        for why, count in outcome.items():
            if why:
                keys_by_notice.setdefault((why, count), []).append(condition.key)
    notices = [
        f"{', '.join(keys)}: {count} of {len(problems.problems)} problems in {problems.name} are skipped, "
        f"as {_REASONS[why]}."
        for (why, count), keys in keys_by_notice.items()
    ]
    running = [condition for condition, outcome in outcomes.items() if outcome[None]]
    chains_unused = any(counts["no_chain"] for counts in outcomes.values()) and not any(
        condition.chains for condition in running
    )
    if not running or chains_unused:
        raise InputError(" ".join(notices))
    for notice in notices:
        logger.warning(notice)
