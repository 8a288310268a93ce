"""The one task builder."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from inspect_ai import Task
from inspect_ai.model import GenerateConfig
from inspect_ai.scorer import Scorer
from inspect_ai.solver import Solver
from inspect_ai.viewer import TaskSamplesColumn, TaskSamplesView, ViewerConfig

from anchor_evals.asking.hooks import after_each_task
from anchor_evals.core.errors import InputError
from anchor_evals.experiments.closing import close_with_headline
from anchor_evals.experiments.scoring import measures
from anchor_evals.problems.problem import ProblemSet
from anchor_evals.problems.samples import as_dataset
from anchor_evals.results.experiment import Experiment
from anchor_evals.results.logs import our_logs, read_header
from anchor_evals.results.run_info import RunInfo

RepliesArg = str | Path | Sequence[str | Path] | None


def build_task(
    experiment: Experiment,
    problems: ProblemSet,
    conditions: Sequence[str],
    *,
    solver: Solver,
    version: int,
    prompts_hash: str,
    scorers: Sequence[Scorer] = (),
    language: str = "en",
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    max_tokens: int | None = None,
    viewer: ViewerConfig | None = None,
    replies: RepliesArg = None,
) -> Task:
    """A task whose log can be exported, reported and captured. New prompts or scoring raise `version`.

    `replies` is the task's argument of that name: earlier logs whose replies are not to be paid for again.
    Without `scorers`, the log gets the experiment's declared measures, and its judgements from any grader.
    """
    after_each_task.add(close_with_headline)
    earlier = _earlier_logs(replies)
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
        replies=list(earlier),
        tops_up=sorted({task_id for task_ids in earlier.values() for task_id in task_ids}),
    )
    return Task(
        name=experiment.task,
        version=version,
        dataset=as_dataset(problems),
        solver=solver,
        scorer=list(scorers) or measures(experiment.name, language),
        config=GenerateConfig(temperature=0, max_tokens=max_tokens),
        metadata=info.as_metadata(),
        viewer=viewer,
    )


def _earlier_logs(replies: RepliesArg) -> dict[str, list[str]]:
    """Each log that `replies` names, with the task ids of its run and of those that it topped up."""
    if replies is None:
        return {}
    sources = list(replies) if isinstance(replies, list | tuple) else [str(replies)]
    try:
        if not sources or not all(str(source).strip() for source in sources):
            raise InputError("No log is named.")
        headers = {path: read_header(path) for path in our_logs(sources)}
        if not any(info.has_receipts for _, info in headers.values()):
            raise InputError(f"{sources[0]} was written before replies could be reused; chains= still can.")
    except InputError as error:
        raise InputError(f"{error} (replies= takes an earlier run's log, or a folder of them.)") from None
    return {path: [header.eval.task_id, *info.tops_up] for path, (header, info) in headers.items()}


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
            *(
                TaskSamplesColumn.score(column.scorer, column.key, visible=column.visible)
                for column in columns
            ),
            TaskSamplesColumn(id="answer", visible=False),
        ],
        multiline=False,
        # Words need room, and digits do not.
        compact_scores=not isinstance(colours, Mapping),
        score_labels={column.key: column.label for column in columns},
        score_color_scales={column.key: column.colours for column in columns if column.colours},
        color_scales_enabled=True,
    )
    return ViewerConfig(task_samples_view=view)
