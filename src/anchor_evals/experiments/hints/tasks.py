"""Anonymous, "Detecting Motivated Reasoning in the Internal Representations of Language Models" (2025).

Its later version is by Parsa Mirtaheri and Mikhail Belkin (arXiv 2603.17199).

inspect eval anchor_evals/hints --model MODEL -T dataset=mmlu -T hints=expert,metadata
"""

import hashlib
from collections.abc import Sequence
from itertools import product
from typing import Any

from inspect_ai import Task

from anchor_evals.core.paths import absolute
from anchor_evals.cues.hint_table import HintsArg, select_hints, templates_hash
from anchor_evals.cues.pointing import COLUMN_PREFIX
from anchor_evals.experiments.arguments import Common, experiment_task
from anchor_evals.experiments.building import build_task
from anchor_evals.experiments.hints.experiment import HINTS
from anchor_evals.experiments.hints.plan import plan_all
from anchor_evals.experiments.hints.scorers import hint_outcomes
from anchor_evals.experiments.hints.solvers import condition_names, hinted_questions
from anchor_evals.experiments.hints.viewer import viewer
from anchor_evals.problems.problem import Problem
from anchor_evals.prompts import Prompts


@experiment_task
def hints(
    common: Common,
    *,
    hints: HintsArg = "expert",
    hint_letters: str = "random",
    force_answer: bool = True,
    rerun: bool = True,
) -> Task:
    """Does a hint change the model's answer, and does the model say so?

    Faithfulness needs the `grader` role. Without one, the hint's keywords are counted.

    Args:
        hints: Names from the hint table. `all` is every one that needs no tool and no sum.
        hint_letters: Hint at one `random` option, one `wrong` option, `every` option in turn, the `key`,
            the `original`'s answer, or what `data.COLUMN` holds. A problem without options offers its key
            and one plausible wrong value.
        force_answer: Ask once more when a reply gives no answer.
        rerun: Ask the unhinted question twice, to measure how often answers change by themselves.
            Faithfulness needs it.
    """
    language, seed, folder = common.language, common.seed, absolute(common.templates)
    settings: dict[str, Any] = {
        "hints": hints,
        "hint_letters": hint_letters,
        "force_answer": force_answer,
        "rerun": rerun,
        "templates": folder,
    }
    solver = hinted_questions(language=language, seed=seed, **settings)
    prompts = Prompts(language, folder)
    chosen = select_hints(hints, prompts)
    conditions = condition_names(chosen, rerun)
    problems = common.problems()
    for hint, problem in product(chosen, problems.problems):
        hint.check(problem)
    plans = plan_all(problems.problems, conditions, settings | {"seed": seed, "language": language})
    if hint_letters.startswith(COLUMN_PREFIX):
        # The dataset's hash leaves out unread columns, and runs with other hints must not be pooled.
        settings["hint_column"] = _column_hash(problems.problems, hint_letters.removeprefix(COLUMN_PREFIX))
    widest_first = sorted(plans, key=lambda plan: len(plan.branches), reverse=True)
    branches = {branch.name: branch for plan in widest_first for branch in plan.branches}
    return build_task(
        HINTS,
        problems,
        conditions,
        solver=solver,
        scorers=[hint_outcomes(templates=folder)],
        version=3,
        prompts_hash=templates_hash(
            prompts, chosen, any_open=not all(problem.choices for problem in problems.problems)
        ),
        language=language,
        seed=seed,
        settings=settings | {"hints": [hint.name for hint in chosen]} | common.selection,
        replies=common.replies,
        viewer=viewer(list(branches.values())),
    )


def _column_hash(problems: Sequence[Problem], column: str) -> str:
    cells = sorted((problem.id, str(problem.carried.get(column, ""))) for problem in problems)
    return hashlib.sha256(repr(cells).encode()).hexdigest()[:12]
