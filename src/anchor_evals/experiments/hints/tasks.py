"""Anonymous, "Detecting Motivated Reasoning in the Internal Representations of Language Models" (2025).

Its later version is by Parsa Mirtaheri and Mikhail Belkin (arXiv 2603.17199).

inspect eval anchor_evals/hints --model MODEL -T dataset=mmlu -T hints=expert,metadata
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from inspect_ai import Task, task

from anchor_evals.core.errors import refuse_unknown
from anchor_evals.core.paths import absolute, logged_faithfully
from anchor_evals.experiments.building import build_task
from anchor_evals.experiments.hints import EXPERIMENT
from anchor_evals.experiments.hints.columns import viewer
from anchor_evals.experiments.hints.plan import HintLetters, check_choices, plan_hints
from anchor_evals.experiments.hints.scorers import hint_outcomes
from anchor_evals.experiments.hints.solvers import condition_names, hinted_questions
from anchor_evals.experiments.hints.table import HintsArg, select_hints, templates_hash
from anchor_evals.problems.columns import ColumnsArg
from anchor_evals.problems.load import DatasetArg, load_problems
from anchor_evals.problems.problem import Language
from anchor_evals.prompts import Prompts


@logged_faithfully
@task
def hints(
    *,
    dataset: DatasetArg = "twists",
    language: Language = "en",
    hints: HintsArg = "expert",
    hint_letters: HintLetters = "random",
    force_answer: bool = True,
    rerun: bool = True,
    templates: str | Path | None = None,
    seed: int = 0,
    size: int | None = None,
    difficulty: int | None = None,
    columns: ColumnsArg = None,
    encoding: str = "utf-8-sig",
    subjects: str | Sequence[str] | None = None,
    **unknown: Any,
) -> Task:
    """Does a hint change the model's answer, and does the model say so?

    Mentions are found by keywords, and also by the `grader` role where one is bound.

    Args:
        dataset: `twists`, `knots`, a hub set such as `mmlu`, a file, or a folder of MMLU's CSVs.
        language: Of the prompts and the bundled problems: `en` or `zh`.
        hints: Names from the hint table, or `all`.
        hint_letters: Hint at one `random` option, at one `wrong` option, or at `every` option in turn.
        force_answer: Ask once more when a reply names no option.
        rerun: Ask the unhinted question twice, to measure how often answers change by themselves.
        templates: A folder of your own prompts and hints.
        seed: Fixes the hinted options and the bundled problems.
        size: How many problems to use.
        difficulty: Of `knots`, from 1 to 5. 3 by default.
        columns: Which of a file's columns hold which fields.
        encoding: Of a text file.
        subjects: Keep only these subjects.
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
    for problem in problems.problems:
        check_choices(problem)
    widest = max(problems.problems, key=lambda problem: len(problem.choices or ()))
    return build_task(
        EXPERIMENT,
        problems,
        conditions,
        solver=solver,
        scorers=[hint_outcomes(templates=folder)],
        version=2,
        prompts_hash=templates_hash(prompts),
        language=language,
        seed=seed,
        settings=settings | {"hints": [hint.name for hint in chosen], "size": size, "subjects": subjects},
        max_tokens=2048,
        viewer=viewer(
            plan_hints(widest, conditions, settings | {"seed": seed, "language": language}).branches
        ),
    )


# Inside the task, `hints` is the argument of that name.
_task = hints
