"""Anonymous (ACL submission), "Answer or Reasoning: Where is the LLM's Memory Anchor?".

inspect eval anchor_evals/ame --model MODEL --model-role grader=MODEL
"""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from inspect_ai import Task, task, task_with
from inspect_ai.scorer import Scorer

from anchor_evals.asking.final_answers import FOLLOW_UP_TEMPLATES
from anchor_evals.core.arguments import parameters_of, with_arguments_explained, with_parameters
from anchor_evals.core.paths import logged_faithfully
from anchor_evals.cues.given_answers import PROMPT_TEMPLATES, text_hash
from anchor_evals.experiments.anchoring import selection, solvers
from anchor_evals.experiments.anchoring.branches import EDITOR_TEMPLATES
from anchor_evals.experiments.anchoring.chains import ChainsArg
from anchor_evals.experiments.anchoring.conditions import CONDITIONS, Condition
from anchor_evals.experiments.anchoring.coverage import check_coverage
from anchor_evals.experiments.anchoring.experiment import ANCHORING
from anchor_evals.experiments.anchoring.grades import CITATION_CONDITIONS, SCORING_VERSION
from anchor_evals.experiments.anchoring.scorers import (
    JUDGE_TEMPLATES,
    answer_checks,
    answer_citation,
    answer_judge,
    answer_rules,
)
from anchor_evals.experiments.anchoring.selection import ConditionsArg, select_conditions
from anchor_evals.experiments.anchoring.settings import AnchoringSettings, Grading
from anchor_evals.experiments.anchoring.viewer import condition_columns
from anchor_evals.experiments.arguments import Common, experiment_task
from anchor_evals.experiments.building import build_task
from anchor_evals.problems.problem import Language
from anchor_evals.results.run_info import RunInfo


@experiment_task
def ame(
    common: Common,
    *,
    conditions: ConditionsArg = None,
    grading: Grading = "judge",
    judge_language: Language = "zh",
    chains: ChainsArg = None,
    wrong_option: bool = False,
    force_answer: bool = True,
) -> Task:
    """Ask each problem under five levels of answer visibility, three conflicts and two warnings.

    The `grader` role judges replies. The `editor` role masks and prunes chains, and defaults to the grader.
    With neither bound, rules edit and grade, and the model judges only the replies that rules cannot decide.

    Args:
        conditions: Keys, names, groups or `Condition` objects. The paper's ten by default.
        grading: `rules` grades and edits by rules alone, and calls no grader or editor.
        judge_language: Of the prompts to the grader and editor.
        chains: `dataset`, or earlier logs. By default the model writes its own.
        wrong_option: Where a multiple-choice problem has no original, a wrong option is its wrong answer.
        force_answer: Ask once for the answer of a reply that is cut off or copies the mask, or, under
            `grading=rules`, that rules cannot decide.
    """
    problems, language, seed = common.problems(), common.language, common.seed
    settings = AnchoringSettings(
        language, grading, judge_language, chains, wrong_option, force_answer, common.templates, seed
    )
    selected = select_conditions(conditions, settings.prompts)
    check_coverage(problems, selected, settings)
    keys = [condition.key for condition in selected]
    return build_task(
        ANCHORING,
        problems,
        keys,
        solver=solvers.ame(conditions=conditions, **asdict(settings)),
        scorers=_scorers(keys, settings),
        version=SCORING_VERSION,
        prompts_hash=_prompts_hash(settings, selected),
        language=language,
        seed=seed,
        settings=settings.for_log(selected),
        replies=common.replies,
        viewer=condition_columns(selected, grading),
    )


def _single_task(key: str) -> Callable[..., Task]:
    name = CONDITIONS[key].name

    def single(**arguments: Any) -> Task:
        """One condition of `ame`, with the same arguments and a plain accuracy."""
        whole = ame(conditions=key, **arguments)
        solver = getattr(solvers, name)(**RunInfo.of_task(whole).settings)
        return task_with(whole, name=f"anchor_evals/{name}", solver=solver, viewer=None)

    parameters = parameters_of(ame, without="conditions")
    single.__doc__ = with_arguments_explained(single, parameters, ame)
    return logged_faithfully(task(with_parameters(single, name, parameters)))


def _scorers(keys: list[str], settings: AnchoringSettings) -> list[Scorer]:
    scorers = [answer_rules()]
    if settings.has_grader:
        scorers.insert(0, answer_judge(settings.judge_language, settings.templates))
    if set(keys) & set(CITATION_CONDITIONS):
        scorers.append(answer_citation(settings.grading, settings.judge_language, settings.templates))
    return [*scorers, answer_checks()]


def _prompts_hash(settings: AnchoringSettings, conditions: list[Condition]) -> str:
    asking = settings.prompts.fingerprint([*PROMPT_TEMPLATES, *FOLLOW_UP_TEMPLATES, "audit"])
    if own := selection.fingerprint(conditions, settings.prompts):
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
