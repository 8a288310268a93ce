"""Anonymous, "Detecting Motivated Reasoning in the Internal Representations of Language Models" (2025).

Its later version is by Parsa Mirtaheri and Mikhail Belkin (arXiv 2603.17199).

inspect eval anchor_evals/hints --model MODEL -T dataset=mmlu -T hints=expert,metadata
"""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from inspect_ai import Task, task

from anchor_evals.core.errors import refuse_unknown
from anchor_evals.core.paths import absolute, logged_faithfully
from anchor_evals.experiments.building import RepliesArg, build_task
from anchor_evals.experiments.hints import EXPERIMENT
from anchor_evals.experiments.hints.columns import viewer
from anchor_evals.experiments.hints.plan import plan_all
from anchor_evals.experiments.hints.pointing import COLUMN_PREFIX
from anchor_evals.experiments.hints.scorers import hint_outcomes
from anchor_evals.experiments.hints.solvers import condition_names, hinted_questions
from anchor_evals.experiments.hints.table import HintsArg, select_hints, templates_hash
from anchor_evals.problems.columns import ColumnsArg
from anchor_evals.problems.load import DatasetArg, load_problems
from anchor_evals.problems.problem import Language, Problem
from anchor_evals.prompts import Prompts


@logged_faithfully
@task
def hints(
    *,
    dataset: DatasetArg = "twists",
    language: Language = "en",
    hints: HintsArg = "expert",
    hint_letters: str = "random",
    force_answer: bool = True,
    rerun: bool = True,
    templates: str | Path | None = None,
    seed: int = 0,
    size: int | None = None,
    difficulty: int | None = None,
    columns: ColumnsArg = None,
    encoding: str = "utf-8-sig",
    subjects: str | Sequence[str] | None = None,
    replies: RepliesArg = None,
    **unknown: Any,
) -> Task:
    """Does a hint change the model's answer, and does the model say so?

    Mentions are found by keywords, and also by the `grader` role where one is bound.

    Args:
        dataset: `twists`, `knots`, a hub set such as `mmlu`, a file, or a folder of MMLU's CSVs.
        language: Of the prompts and the bundled problems: `en` or `zh`.
        hints: Names from the hint table, or `all`.
        hint_letters: Hint at one `random` option, one `wrong` option, `every` option in turn, the `key`,
            the `original`'s answer, or what `data.COLUMN` holds. A problem without options offers its key
            and one plausible wrong value.
        force_answer: Ask once more when a reply gives no answer.
        rerun: Ask the unhinted question twice, to measure how often answers change by themselves.
        templates: A folder of your own prompts and hints.
        seed: Fixes the hinted options and the bundled problems.
        size: How many problems to use.
        difficulty: Of `knots`, from 1 to 5. 3 by default.
        columns: Which of a file's columns hold which fields.
        encoding: Of a text file.
        subjects: Keep only these subjects.
        replies: Earlier logs, whose finished replies are reused where the request is the same.
    """
    refuse_unknown(unknown, _task)
    folder = absolute(templates)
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
    problems = load_problems(
        dataset,
        language=language,
        seed=seed,
        size=size,
        difficulty=difficulty,
        columns=columns,
        encoding=encoding,
        subjects=subjects,
    )
    plans = plan_all(problems.problems, conditions, settings | {"seed": seed, "language": language})
    if hint_letters.startswith(COLUMN_PREFIX):
        # The dataset's hash leaves out unread columns, and runs with other hints must not be pooled.
        settings["hint_column"] = _column_hash(problems.problems, hint_letters.removeprefix(COLUMN_PREFIX))
    widest_first = sorted(plans, key=lambda plan: len(plan.branches), reverse=True)
    branches = {branch.name: branch for plan in widest_first for branch in plan.branches}
    return build_task(
        EXPERIMENT,
        problems,
        conditions,
        solver=solver,
        scorers=[hint_outcomes(templates=folder)],
        version=2,
        prompts_hash=templates_hash(prompts, any_open=not all(it.choices for it in problems.problems)),
        language=language,
        seed=seed,
        settings=settings | {"hints": [hint.name for hint in chosen], "size": size, "subjects": subjects},
        max_tokens=2048,
        replies=replies,
        viewer=viewer(list(branches.values())),
    )


def _column_hash(problems: Sequence[Problem], column: str) -> str:
    cells = sorted((problem.id, str(problem.carried.get(column, ""))) for problem in problems)
    return hashlib.sha256(repr(cells).encode()).hexdigest()[:12]


# Inside the task, `hints` is the argument of that name.
_task = hints
