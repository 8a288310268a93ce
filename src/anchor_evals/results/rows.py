"""Logs as rows: one for each model, problem, epoch and condition."""

from collections.abc import Iterable, Iterator, Mapping
from logging import getLogger
from pathlib import Path
from typing import TYPE_CHECKING, Any

from inspect_ai.log import EvalLog
from inspect_ai.scorer import Score

from anchor_evals.experiments.anchoring import rows as anchoring_rows
from anchor_evals.experiments.hints import rows as hint_rows
from anchor_evals.problems.problem import Problem
from anchor_evals.results.logs import our_logs, precedence, read_header, read_samples
from anchor_evals.results.run_info import RunInfo

if TYPE_CHECKING:
    import pandas as pd

logger = getLogger(__name__)

_SAMPLE_ROWS = {"anchoring": anchoring_rows.sample_rows, "hints": hint_rows.sample_rows}
_LEADING = ("model", "id", "epoch", "condition", "response", "correct")
_OPTIONS = ("wrong_option", "hint_letters", "force_answer")
_SAMPLING = ("temperature", "top_p", "top_k", "max_tokens", "reasoning_effort", "reasoning_tokens", "effort")

Logs = str | Path | EvalLog | Iterable[str | Path | EvalLog]


def read_results(*logs: Logs) -> "pd.DataFrame":
    """The rows of logs, or folders of them. A run and its retries count once; missing values are NA."""
    import pandas as pd

    frame = pd.DataFrame(list(result_rows(*logs)), dtype=object)
    return frame.reindex(columns=list(dict.fromkeys([*_LEADING, *frame.columns]))).convert_dtypes()


def result_rows(*logs: Logs) -> Iterator[dict[str, Any]]:
    """As `read_results`, one row at a time."""
    sources = [it for group in logs for it in ([group] if isinstance(group, str | Path | EvalLog) else group)]
    attempts: dict[str, list[tuple[EvalLog, str]]] = {}
    for path in our_logs(source.location if isinstance(source, EvalLog) else source for source in sources):
        header, _ = read_header(path)
        attempts.setdefault(header.eval.task_id, []).append((header, path))
    for run in attempts.values():
        # A retry carries the finished samples of the attempts before it, once it has reached them.
        run.sort(key=lambda it: precedence(it[0].status, it[0].eval.created, it[1]), reverse=True)
        if run[0][0].status == "success":
            if copies := [path for header, path in run[1:] if header.status == "success"]:
                logger.warning(f"{run[0][1]} is used, and not {', '.join(copies)}, which holds the same run.")
            yield from log_rows(run[0][1])
            continue
        logger.warning(f"{run[0][1]} is unfinished ({run[0][0].status}), so its rows are partial.")
        rows = (row for _, path in run for row in log_rows(path))
        kept: dict[tuple[Any, ...], dict[str, Any]] = {}
        for row in rows:
            key = (row["id"], row["epoch"], row["branch"])
            if key not in kept or (kept[key]["errored"] and not row["errored"]):
                kept[key] = row
        yield from kept.values()


def log_rows(path: str | Path) -> Iterator[dict[str, Any]]:
    """The rows of one log, read one sample at a time."""
    header, info = read_header(path)
    run = run_columns(header, info)
    for sample in read_samples(path):
        problem = Problem.model_validate(sample.metadata["problem"])
        for row in problem_rows(info, problem, sample.epoch, sample.store, sample.scores):
            errored = sample.error is not None
            yield {"model": header.eval.model, **row, "errored": errored, **run, "log": str(path)}


def problem_rows(
    info: RunInfo,
    problem: Problem,
    epoch: int,
    sample_store: Mapping[str, Any],
    scores: Mapping[str, Score] | None,
) -> list[dict[str, Any]]:
    """The rows of one sample, running or logged."""
    about = {
        "question": problem.question,
        "target": problem.answer,
        "family": problem.family,
        "category": problem.category,
    }
    rows = _SAMPLE_ROWS[info.experiment](info, sample_store, scores, problem)
    return [{"id": problem.id, "epoch": epoch, "branch": row["condition"], **row, **about} for row in rows]


def run_columns(header: EvalLog, info: RunInfo) -> dict[str, Any]:
    """What decides whether two logs may be pooled."""
    config = header.eval.model_generate_config.merge(header.plan.config)
    settings = {name: getattr(config, name) for name in _SAMPLING}
    return {
        "experiment": info.experiment,
        "task": header.eval.task,
        "task_id": header.eval.task_id,
        "task_version": header.eval.task_version,
        "created": header.eval.created,
        "log_status": header.status,
        "dataset": info.dataset,
        "dataset_hash": info.dataset_hash,
        "language": info.language,
        "prompts_hash": info.prompts_hash,
        "seed": info.seed,
        "options": " ".join(f"{name}={info.settings[name]}" for name in _OPTIONS if name in info.settings),
        "sampling": " ".join(f"{name}={value}" for name, value in settings.items() if value is not None),
    }
