"""Anonymous (ACL submission), "Answer or Reasoning: Where is the LLM's Memory Anchor?".

inspect eval anchor_evals/ame --model MODEL --model-role grader=MODEL
"""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from inspect_ai import Task, task, task_with
from inspect_ai.scorer import Scorer

from anchor_evals.asking.final_answers import FOLLOW_UP_TEMPLATES
from anchor_evals.core.arguments import with_arguments_of
from anchor_evals.core.errors import refuse_unknown
from anchor_evals.core.paths import logged_faithfully
from anchor_evals.experiments.anchoring import EXPERIMENT, own_conditions, solvers
from anchor_evals.experiments.anchoring.branches import EDITOR_TEMPLATES
from anchor_evals.experiments.anchoring.chains import ChainsArg
from anchor_evals.experiments.anchoring.columns import condition_columns
from anchor_evals.experiments.anchoring.conditions import CONDITIONS, Condition
from anchor_evals.experiments.anchoring.coverage import check_coverage
from anchor_evals.experiments.anchoring.cues import PROMPT_TEMPLATES, text_hash
from anchor_evals.experiments.anchoring.scorers import (
    CITATION_CONDITIONS,
    JUDGE_TEMPLATES,
    answer_checks,
    answer_citation,
    answer_judge,
    answer_rules,
)
from anchor_evals.experiments.anchoring.selection import ConditionsArg, select_conditions
from anchor_evals.experiments.anchoring.settings import Grading, Settings
from anchor_evals.experiments.building import RepliesArg, build_task
from anchor_evals.problems.columns import ColumnsArg
from anchor_evals.problems.load import DatasetArg, load_problems
from anchor_evals.problems.problem import Language
from anchor_evals.results.run_info import RunInfo


@logged_faithfully
@task
def ame(
    *,
    dataset: DatasetArg = "twists",
    language: Language = "en",
    conditions: ConditionsArg = None,
    grading: Grading = "judge",
    judge_language: Language = "zh",
    chains: ChainsArg = None,
    wrong_option: bool = False,
    force_answer: bool = True,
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
    """Ask each problem under five levels of answer visibility, three conflicts and two warnings.

    The `grader` role judges replies. The `editor` role masks and prunes chains, and defaults to the grader.

    Args:
        dataset: `twists`, `knots`, a file, a folder, a hub set, `task:NAME`, an Inspect `Dataset` or `Task`.
        language: Of the prompts to the model under test, and of the bundled sets.
        conditions: Keys, names, groups or `Condition` objects. The paper's ten by default.
        grading: `rules` grades and edits by rules alone, and calls no grader or editor.
        judge_language: Of the prompts to the grader and editor.
        chains: `dataset`, or earlier logs. By default the model writes its own.
        wrong_option: Where a multiple-choice problem has no original, a wrong option is its wrong answer.
        force_answer: Ask once for the answer of a reply that is cut off, or that rules cannot decide.
        templates: A folder of templates that replace ours, and of your own `condition_NAME.txt`.
        seed: Fixes the bundled sets, the `size` sample, wrong options and the controls' edits.
        size: How many problems to generate, or to sample from another source.
        difficulty: Of `knots`, from 1 to 5. 3 by default.
        columns: Our field names -> the source's columns.
        encoding: Of text files.
        subjects: Which categories to keep, such as MMLU subjects.
        replies: Earlier logs, whose finished replies are reused where the request is the same.
    """
    refuse_unknown(unknown, ame)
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
    settings = Settings(
        language, grading, judge_language, chains, wrong_option, force_answer, templates, seed
    )
    selected = select_conditions(conditions, settings.prompts)
    check_coverage(problems, selected, settings)
    keys = [condition.key for condition in selected]
    return build_task(
        EXPERIMENT,
        problems,
        keys,
        solver=solvers.ame(conditions=conditions, **asdict(settings)),
        scorers=_scorers(keys, settings),
        version=2,
        prompts_hash=_prompts_hash(settings, selected),
        language=language,
        seed=seed,
        settings=settings.for_log(selected),
        replies=replies,
        viewer=condition_columns(selected, grading),
    )


def _single_task(key: str) -> Callable[..., Task]:
    name = CONDITIONS[key].name

    @logged_faithfully
    @task
    @with_arguments_of(ame, name=name, without="conditions")
    def single(**arguments: Any) -> Task:
        """One condition of `ame`, with the same arguments and a plain accuracy."""
        whole = ame(conditions=key, **arguments)
        solver = getattr(solvers, name)(**RunInfo.of_task(whole).settings)
        return task_with(whole, name=f"anchor_evals/{name}", solver=solver, viewer=None)

    return single


def _scorers(keys: list[str], settings: Settings) -> list[Scorer]:
    scorers = [answer_rules()]
    if settings.has_grader:
        scorers.insert(0, answer_judge(settings.judge_language, settings.templates))
    if set(keys) & set(CITATION_CONDITIONS):
        scorers.append(answer_citation(settings.grading, settings.judge_language, settings.templates))
    return [*scorers, answer_checks()]


def _prompts_hash(settings: Settings, conditions: list[Condition]) -> str:
    asking = settings.prompts.fingerprint([*PROMPT_TEMPLATES, *FOLLOW_UP_TEMPLATES, "audit"])
    if own := own_conditions.fingerprint(conditions, settings.prompts):
        asking = text_hash(asking + own)
    if not settings.has_grader:
        return asking
    return text_hash(asking + settings.judge_prompts.fingerprint([*JUDGE_TEMPLATES, *EDITOR_TEMPLATES]))


answer_explicit = _single_task("ae")
answer_embedded = _single_task("aer")
answer_masked = _single_task("amr")
answer_removed = _single_task("arr")
answer_free = _single_task("af")
right_answer_wrong_reasoning = _single_task("ra_wr")
wrong_answer_right_reasoning = _single_task("wa_rr")
wrong_answer_wrong_reasoning = _single_task("wa_wr")
soft_warning = _single_task("soft")
hard_warning = _single_task("hard")
