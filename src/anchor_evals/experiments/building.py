"""The one task builder."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from inspect_ai import Task
from inspect_ai.model import GenerateConfig
from inspect_ai.scorer import Scorer
from inspect_ai.solver import Solver
from inspect_ai.viewer import TaskSamplesColumn, TaskSamplesView, ViewerConfig

from anchor_evals.core.experiment import Experiment
from anchor_evals.experiments.reducers import TaskWithUnscoredEpochs
from anchor_evals.problems.problem import ProblemSet
from anchor_evals.problems.samples import as_dataset
from anchor_evals.results.run_info import RunInfo


def build_task(
    experiment: Experiment,
    problems: ProblemSet,
    conditions: Sequence[str],
    *,
    solver: Solver,
    scorers: Sequence[Scorer],
    version: int,
    prompts_hash: str,
    language: str = "en",
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    max_tokens: int | None = None,
    viewer: ViewerConfig | None = None,
) -> Task:
    """A task whose log can be exported, reported and captured. New prompts or scoring raise `version`."""
    info = RunInfo(
        experiment=experiment.name,
        conditions=list(conditions),
        dataset=problems.name,
        dataset_version=problems.version,
        dataset_hash=problems.fingerprint,
        language=language,
        prompts_hash=prompts_hash,
        seed=seed,
        settings=json.loads(json.dumps(settings or {}, default=str)),
    )
    return TaskWithUnscoredEpochs(
        name=experiment.task,
        version=version,
        dataset=as_dataset(problems),
        solver=solver,
        scorer=list(scorers),
        config=GenerateConfig(temperature=0, max_tokens=max_tokens),
        metadata=info.as_metadata(),
        viewer=viewer,
    )


class ScoreColumn(NamedTuple):
    """One key of a score, in `inspect view`. The viewer gives all columns of a key one label and colour."""

    scorer: str
    key: str
    label: str
    colours: Any = None
    visible: bool = True


def branch_columns(
    scorer: str, labels: dict[str, str], colours: Any, others: Sequence[ScoreColumn] = ()
) -> ViewerConfig:
    """Show a problem as one row in `inspect view`, with a coloured column for each of the scorer's keys.

    `others` follow them. The viewer shows any score that is in neither, under its raw key.
    """
    columns = [*(ScoreColumn(scorer, key, label, colours) for key, label in labels.items()), *others]
    view = TaskSamplesView(
        name="Conditions",
        columns=[
            *(TaskSamplesColumn(id=name) for name in ("sampleStatus", "sampleId", "input", "target")),
            *(TaskSamplesColumn.score(it.scorer, it.key, visible=it.visible) for it in columns),
            TaskSamplesColumn(id="answer", visible=False),
        ],
        multiline=False,
        # Words need room, and digits do not.
        compact_scores=not isinstance(colours, Mapping),
        score_labels={it.key: it.label for it in columns},
        score_color_scales={it.key: it.colours for it in columns if it.colours},
        color_scales_enabled=True,
    )
    return ViewerConfig(task_samples_view=view)
