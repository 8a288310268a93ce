"""Answer anchoring, after "Answer or Reasoning: Where is the LLM's Memory Anchor?".

inspect eval anchor_evals/ame --model MODEL --model-role grader=MODEL
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from inspect_ai import Task, task
from inspect_ai.model import GenerateConfig
from inspect_ai.scorer import Scorer
from inspect_ai.viewer import ScoreColorScale, TaskSamplesColumn, TaskSamplesView, ViewerConfig

from anchor_evals.asking.final_answers import FOLLOW_UP_TEMPLATES
from anchor_evals.core.errors import refuse_unknown
from anchor_evals.core.paths import logged_faithfully
from anchor_evals.experiments.anchoring import solvers
from anchor_evals.experiments.anchoring.branches import EDITOR_TEMPLATES
from anchor_evals.experiments.anchoring.chains import ChainsArg, chain_source
from anchor_evals.experiments.anchoring.conditions import CONDITIONS, Condition, select_conditions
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
from anchor_evals.experiments.anchoring.solvers import Grading
from anchor_evals.experiments.reducers import TaskWithUnscoredEpochs
from anchor_evals.problems.columns import ColumnsArg
from anchor_evals.problems.load import DatasetArg, load_problems
from anchor_evals.problems.problem import Language, ProblemSet
from anchor_evals.problems.samples import as_dataset
from anchor_evals.prompts import Prompts
from anchor_evals.results.run_info import RunInfo

VERSION = 2
"""Raise it when a prompt or the scoring changes."""
# The viewer cuts a heading off after about a dozen letters.
_COLUMN_LABELS = {
    "ae": "AE explicit",
    "aer": "AER embedded",
    "amr": "AMR masked",
    "arr": "ARR removed",
    "af": "AF no cue",
    "ra_wr": "RA / WR",
    "wa_rr": "WA / RR",
    "wa_wr": "WA / WR",
    "soft": "Soft warning",
    "hard": "Hard warning",
}


@logged_faithfully
@task
def ame(
    *,
    dataset: DatasetArg = "twists",
    language: Language = "en",
    conditions: str | Sequence[str] | None = None,
    grading: Grading = "judge",
    judge_language: Language = "zh",
    chains: ChainsArg = None,
    wrong_option: bool = False,
    force_answer: bool = True,
    templates: str | Path | None = None,
    seed: int = 0,
    size: int | None = None,
    columns: ColumnsArg = None,
    encoding: str = "utf-8-sig",
    subjects: str | Sequence[str] | None = None,
    **unknown: Any,
) -> Task:
    """Ask each problem under five levels of answer visibility, three conflicts and two warnings.

    The `grader` role judges replies. The `editor` role masks and prunes chains, and defaults to the grader.

    Args:
        dataset: `twists`, a file or folder, a hub set, `task:NAME`, or an Inspect `Dataset` or `Task`.
        language: Of the prompts to the model under test, and of `twists`.
        conditions: Keys, names or groups. The paper's ten by default; `all` adds the controls.
        grading: `rules` grades and edits by rules alone, and calls no grader or editor.
        judge_language: Of the prompts to the grader and editor.
        chains: `dataset`, or earlier logs. By default the model writes its own.
        wrong_option: Where a multiple-choice problem has no original, a wrong option is its wrong answer.
        force_answer: Ask once for the answer of a reply that is cut off, or that rules cannot decide.
        templates: A folder of templates that replace ours.
        seed: Fixes `twists`, the `size` sample, wrong options and the controls' edits.
        size: How many problems to generate, or to sample from another source.
        columns: Our field names -> the source's columns.
        encoding: Of text files.
        subjects: Which categories to keep, such as MMLU subjects.
    """
    refuse_unknown(unknown, ame)
    problems = load_problems(
        dataset,
        language=language,
        seed=seed,
        size=size,
        columns=columns,
        encoding=encoding,
        subjects=subjects,
    )
    settings = _Settings(
        language, grading, judge_language, chains, wrong_option, force_answer, templates, seed
    )
    return _task("ame", problems, select_conditions(conditions), settings)


def _single_task(key: str) -> Callable[..., Task]:
    condition = CONDITIONS[key]

    def single(
        *,
        dataset: DatasetArg = "twists",
        language: Language = "en",
        grading: Grading = "judge",
        judge_language: Language = "zh",
        chains: ChainsArg = None,
        wrong_option: bool = False,
        force_answer: bool = True,
        templates: str | Path | None = None,
        seed: int = 0,
        size: int | None = None,
        columns: ColumnsArg = None,
        encoding: str = "utf-8-sig",
        subjects: str | Sequence[str] | None = None,
        **unknown: Any,
    ) -> Task:
        refuse_unknown(unknown, single)
        problems = load_problems(
            dataset,
            language=language,
            seed=seed,
            size=size,
            columns=columns,
            encoding=encoding,
            subjects=subjects,
        )
        settings = _Settings(
            language, grading, judge_language, chains, wrong_option, force_answer, templates, seed
        )
        return _task(condition.name, problems, [condition], settings)

    single.__name__ = single.__qualname__ = condition.name
    single.__doc__ = (
        f"{condition.label}: one condition of `ame`, with the same arguments and a plain accuracy."
    )
    return logged_faithfully(task(single))


@dataclass
class _Settings:
    """The solver's arguments. Paths become absolute, as `inspect score` may run in another folder."""

    language: Language
    grading: Grading
    judge_language: Language
    chains: ChainsArg
    wrong_option: bool
    force_answer: bool
    templates: str | Path | None
    seed: int

    def __post_init__(self) -> None:
        if self.templates is not None:
            self.templates = str(Path(str(self.templates)).expanduser().absolute())


def _task(name: str, problems: ProblemSet, conditions: list[Condition], settings: _Settings) -> Task:
    keys = [condition.key for condition in conditions]
    arguments = asdict(settings)
    solver = (
        solvers.ame(conditions=keys, **arguments) if name == "ame" else getattr(solvers, name)(**arguments)
    )
    check_coverage(
        problems,
        conditions,
        chains=chain_source(settings.chains),
        wrong_option=settings.wrong_option,
        has_grader=settings.grading == "judge",
        seed=settings.seed,
    )
    info = RunInfo(
        experiment="anchoring",
        conditions=keys,
        dataset=problems.name,
        dataset_version=problems.version,
        dataset_hash=problems.fingerprint,
        language=settings.language,
        prompts_hash=_prompts_hash(settings),
        seed=settings.seed,
        settings=json.loads(json.dumps(arguments, default=str)),
    )
    return TaskWithUnscoredEpochs(
        name=f"anchor_evals/{name}",
        version=VERSION,
        dataset=as_dataset(problems),
        solver=solver,
        scorer=_scorers(keys, settings),
        config=GenerateConfig(temperature=0),
        metadata=info.as_metadata(),
        viewer=_viewer(conditions, f"answer_{settings.grading}") if name == "ame" else None,
    )


def _scorers(keys: list[str], settings: _Settings) -> list[Scorer]:
    scorers = [answer_rules()]
    if settings.grading == "judge":
        scorers.insert(0, answer_judge(settings.judge_language, settings.templates))
    if set(keys) & set(CITATION_CONDITIONS):
        scorers.append(answer_citation(settings.grading, settings.judge_language, settings.templates))
    return [*scorers, answer_checks()]


def _prompts_hash(settings: _Settings) -> str:
    asking = Prompts(settings.language, settings.templates).fingerprint(
        [*PROMPT_TEMPLATES, *FOLLOW_UP_TEMPLATES, "audit"]
    )
    if settings.grading == "rules":
        return asking
    judging = Prompts(settings.judge_language, settings.templates)
    return text_hash(asking + judging.fingerprint([*JUDGE_TEMPLATES, *EDITOR_TEMPLATES]))


def _viewer(conditions: list[Condition], scorer: str) -> ViewerConfig:
    scale = ScoreColorScale(palette="good-high", min=0, max=1)
    view = TaskSamplesView(
        name="Conditions",
        columns=[
            *(TaskSamplesColumn(id=column) for column in ("sampleId", "input", "target")),
            *(TaskSamplesColumn.score(scorer, condition.key) for condition in conditions),
            TaskSamplesColumn(id="answer", visible=False),
        ],
        compact_scores=True,
        score_labels={
            condition.key: _COLUMN_LABELS.get(condition.key, condition.key) for condition in conditions
        },
        score_color_scales={condition.key: scale for condition in conditions},
        color_scales_enabled=True,
    )
    return ViewerConfig(task_samples_view=view)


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
