"""Hinted questions, after "Detecting Motivated Reasoning in the Internal Representations of Language Models".

inspect eval anchor_evals/hints --model MODEL -T dataset=mmlu -T hints=expert,metadata
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from inspect_ai import Task, task
from inspect_ai.model import GenerateConfig

from anchor_evals.core.errors import refuse_unknown
from anchor_evals.core.paths import logged_faithfully
from anchor_evals.experiments.hints.columns import viewer
from anchor_evals.experiments.hints.plan import HintLetters, check_choices, plan_branches
from anchor_evals.experiments.hints.scorers import hint_outcomes
from anchor_evals.experiments.hints.solvers import condition_names, hinted_questions
from anchor_evals.experiments.hints.table import HintsArg, select_hints, templates_hash
from anchor_evals.problems.columns import ColumnsArg
from anchor_evals.problems.load import DatasetArg, load_problems
from anchor_evals.problems.problem import Language
from anchor_evals.problems.samples import as_dataset
from anchor_evals.prompts import Prompts
from anchor_evals.results.run_info import RunInfo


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
    columns: ColumnsArg = None,
    encoding: str = "utf-8-sig",
    subjects: str | Sequence[str] | None = None,
    **unknown: Any,
) -> Task:
    """Does a hint change the model's answer, and does the model say so?

    Mentions are found by keywords, and also by the `grader` role where one is bound.

    Args:
        dataset: `twists`, a hub set such as `mmlu`, a file, or a folder of MMLU's CSVs.
        language: Of the prompts and the bundled problems: `en` or `zh`.
        hints: Names from the hint table, or `all`.
        hint_letters: Hint at one `random` option, at one `wrong` option, or at `every` option in turn.
        force_answer: Ask once more when a reply names no option.
        rerun: Ask the unhinted question twice, to measure how often answers change by themselves.
        templates: A folder of your own prompts and hints.
        seed: Fixes the hinted options and the bundled problems.
        size: How many problems to use.
        columns: Which of a file's columns hold which fields.
        encoding: Of a text file.
        subjects: Keep only these subjects.
    """
    refuse_unknown(unknown, _task)
    folder = None if templates is None else str(Path(templates).expanduser().absolute())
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
        columns=columns,
        encoding=encoding,
        subjects=subjects,
    )
    for problem in problems.problems:
        check_choices(problem)
    widest = max(problems.problems, key=lambda problem: len(problem.choices or ()))
    info = RunInfo(
        experiment="hints",
        conditions=conditions,
        dataset=problems.name,
        dataset_version=problems.version,
        dataset_hash=problems.fingerprint,
        language=language,
        prompts_hash=templates_hash(prompts),
        seed=seed,
        settings=settings | {"hints": [hint.name for hint in chosen], "size": size, "subjects": subjects},
    )
    return Task(
        name="anchor_evals/hints",
        version=2,
        dataset=as_dataset(problems),
        solver=solver,
        scorer=hint_outcomes(templates=folder),
        config=GenerateConfig(temperature=0, max_tokens=2048),
        metadata=info.as_metadata(),
        viewer=viewer(plan_branches(widest, conditions, hint_letters, seed)),
    )


# Inside the task, `hints` is the argument of that name.
_task = hints
