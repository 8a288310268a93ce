"""Recording a judge's verdicts while scoring, without losing the labels that the replies already have."""

from collections.abc import Mapping
from functools import partial

import anyio
from inspect_ai.log import EvalLog, transcript
from inspect_ai.scorer import Score, ScoreEdit
from inspect_ai.solver import TaskState

from anchor_evals.asking.hooks import RunningTask, running_tasks
from anchor_evals.asking.plans import Plan
from anchor_evals.asking.replies import recorded_replies
from anchor_evals.asking.requests import digest
from anchor_evals.asking.roles import Role
from anchor_evals.problems.samples import problem_of
from anchor_evals.results.assessments import Assessment, Verdict
from anchor_evals.results.label_pool import LabelPool
from anchor_evals.results.labels import (
    STORE_KEY,
    LabelRecord,
    LabelRecords,
    add_record,
    for_store,
    merged_records,
    stored_records,
)
from anchor_evals.results.logs import read_header
from anchor_evals.results.row import RULES
from anchor_evals.results.run_info import run_info
from anchor_evals.results.samples import AskedSample
from anchor_evals.results.verdicts import SampleVerdicts


async def assess(
    state: TaskState,
    grader: Role | None,
    verdicts: Mapping[str, Mapping[str, Verdict]],
    *,
    shown: str | None = None,
    grader_name: str | None = None,
    judges: Mapping[str, str] | None = None,
) -> Assessment:
    """Make the record that a scorer puts in its score's metadata.

    Args:
        state: The sample that is being scored.
        grader: The judge, or None where rules gave the verdicts or nobody did.
        verdicts: By the judgement's name and then by branch.
        shown: The judgement that the score's value shows, if it shows one.
        grader_name: In place of the name of the grader's model.
        judges: By judgement, the model that was asked in the grader's place.
    """
    task, tops_up = running_tasks.get(state.uuid), []
    if task and (info := run_info(task.header)) and info.tops_up:
        tops_up = info.tops_up
        await _store_earlier_labels(state, task)
    kept = SampleVerdicts.of(state.scores or {}, stored_records(dict(state.store.items())))
    # Only `inspect score` replaces scores, and it runs no task.
    replaced = SampleVerdicts.of({} if task else _replaced_scores(state))
    kept_ids = [assessment.id for assessment in kept.assessments.values()]
    replaced_ids = [assessment.id for assessment in replaced.assessments.values()]
    name = grader_name or (str(grader.model) if grader else RULES)
    verdicts, judges = dict(verdicts), dict(judges or {})
    # Grading again with `--action overwrite` must not lose what another role was paid to say.
    for assessment in reversed(replaced.assessments.values()):
        for judgement, judge in assessment.judges.items():
            if judgement not in verdicts:
                verdicts[judgement], judges[judgement] = assessment.verdicts[judgement], judge
    return Assessment(
        id=digest(name, kept_ids, replaced_ids, tops_up, *sorted(set(judges.values())))[:12],
        judges=judges,
        grader=name,
        self_graded=bool(grader and grader.is_model_under_test),
        verdicts={judgement: dict(by_branch) for judgement, by_branch in verdicts.items()},
        shown=shown,
        inherited=_without_verdicts_of(kept_ids, merged_records([replaced.records, kept.records])),
    )


def last_judge(state: TaskState, judgement: str) -> str | None:
    """Under `inspect score`, name whoever last gave this judgement of the sample."""
    if state.uuid in running_tasks:
        return None
    assessment = SampleVerdicts.of(_replaced_scores(state) | (state.scores or {})).deciding(judgement)
    return assessment.judge_of(judgement) if assessment else None


def _without_verdicts_of(assessment_ids: list[str], records: LabelRecords) -> LabelRecords:
    """Scores that stay in the sample need no copy of their verdicts."""
    needed: LabelRecords = {}
    for branch, of_branch in records.items():
        for judgement, record in of_branch.items():
            verdicts = {key: value for key, value in record.verdicts.items() if key not in assessment_ids}
            rest = record.model_copy(update={"verdicts": verdicts})
            if rest != LabelRecord():
                add_record(needed, branch, judgement, rest)
    return needed


def _replaced_scores(state: TaskState) -> dict[str, Score]:
    """`--action overwrite` hides the old scores from a scorer, but the transcript still tells of them."""
    scores: dict[str, Score] = {}
    for event in transcript().events:
        if event.event == "score" and event.scorer and not event.intermediate:
            score = event.score
            original = ScoreEdit(
                value=score.value, explanation=score.explanation, metadata=score.metadata or {}
            )
            scores[event.scorer] = score.model_copy(update={"history": score.history[:1] or [original]})
        elif event.event == "score_edit" and event.score_name in scores:
            scores[event.score_name].history.append(event.edit)
    return {name: score for name, score in scores.items() if name not in (state.scores or {})}


async def _store_earlier_labels(state: TaskState, task: RunningTask) -> None:
    """In a top-up, each reply that was reused brings its labels with it."""
    read_pool = partial(anyio.to_thread.run_sync, _earlier_pool, task.header)
    pool = await task.shared.get(("earlier labels", task.header.eval.task_id), read_pool)
    replies = recorded_replies(dict(state.store.items()), str(state.model))
    sample = AskedSample(problem_of(state), Plan(), replies, {})
    if records := pool.records_for(sample, state.epoch):
        state.store.set(STORE_KEY, for_store(records))


def _earlier_pool(running: EvalLog) -> LabelPool:
    _, info = read_header(running)
    return LabelPool(path for path in info.replies if read_header(path)[0].eval.model == running.eval.model)
