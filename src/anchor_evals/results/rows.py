"""Logs as rows: one for each model, problem, epoch and condition."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from logging import getLogger
from pathlib import Path
from typing import TYPE_CHECKING, Any

from inspect_ai.log import EvalLog, EvalLogInfo
from inspect_ai.scorer import Score

from anchor_evals.asking.faults import recorded_rejections
from anchor_evals.asking.receipts import recorded_receipts
from anchor_evals.asking.requests import generate_config
from anchor_evals.core.experiment import find_experiment
from anchor_evals.problems.carried import REPLY_COLUMNS_KEY
from anchor_evals.problems.problem import Problem
from anchor_evals.results.identity import asked_columns, server_column, settings_columns, steering_column
from anchor_evals.results.label_pool import LabelPool, pooled_sample, pools_of, reply_hash
from anchor_evals.results.logs import Log, find_logs, location, only_ours, read_header, read_samples
from anchor_evals.results.run_info import IMPORTED, RunInfo, model_name
from anchor_evals.results.samples import AskedSample, asked_sample, branch_rows
from anchor_evals.results.score_edits import count_edits
from anchor_evals.results.spending import spending_columns
from anchor_evals.results.temperatures import run_temperature, sampling_used
from anchor_evals.results.verdict_columns import INTERNAL, REPLY_HASH, verdict_columns

if TYPE_CHECKING:
    import pandas as pd

logger = getLogger(__name__)

_LEADING = ("model", "id", "epoch", "condition", "response", "correct")

Logs = Log | EvalLogInfo | bool | Iterable["Logs"]
"""Also what `list_eval_logs` returns, and the success flag and logs that `eval_set` does."""


def read_results(*logs: Logs) -> "pd.DataFrame":
    """The rows of logs, or folders of them. A run's retries and copies count once; missing values are NA."""
    import pandas as pd

    frame = pd.DataFrame(list(result_rows(*logs)), dtype=object)
    return frame.reindex(columns=list(dict.fromkeys([*_LEADING, *frame.columns]))).convert_dtypes()


def result_rows(*logs: Logs) -> Iterator[dict[str, Any]]:
    """As `read_results`, one row at a time."""
    for row in counted_rows(*logs):
        yield {column: value for column, value in row.items() if not column.startswith(INTERNAL)}


def counted_rows(*logs: Logs) -> Iterator[dict[str, Any]]:
    """As `result_rows`, with the columns that are not exported."""
    from anchor_evals.results.attempts import choice_notice, choose_samples
    from anchor_evals.results.reading import log_scores

    sources = list(flattened(logs))
    given: list[Log] = [source for source in sources if isinstance(source, EvalLog)]
    given += find_logs(source for source in sources if not isinstance(source, EvalLog))
    runs: dict[str, list[Log]] = {}
    for log in only_ours(given):
        runs.setdefault(read_header(log)[0].eval.task_id, []).append(log)
    rows_of = row_reader([log for attempts in runs.values() for log in attempts])
    for task_id, notice in _topped_up(runs).items():
        logger.warning(notice)
        del runs[task_id]
    for attempts in runs.values():
        if all(read_header(log)[0].status != "success" for log in attempts):
            logger.warning(f"{location(attempts[-1])} is unfinished, so its rows are partial.")
        if len(attempts) == 1:
            yield from rows_of(attempts[0])
        elif read := {scores: log for log in attempts if (scores := log_scores(rows_of(log)))}:
            chosen = choose_samples(list(read))
            logger.warning(choice_notice(chosen))
            for scores, kept in chosen:
                if places := set(kept.index):
                    yield from (row for place, row in enumerate(rows_of(read[scores])) if place in places)


def _topped_up(runs: Mapping[str, list[Log]]) -> dict[str, str]:
    """As `replaced_runs`, reading only the logs that a top-up concerns."""
    from anchor_evals.results.reading import log_scores
    from anchor_evals.results.top_ups import replaced_runs

    concerned: set[str] = set()
    for task_id, attempts in runs.items():
        if earlier := runs.keys() & read_header(attempts[0])[1].tops_up:
            concerned |= {task_id, *earlier}
    read = (log_scores(log_rows(log)) for task_id in sorted(concerned) for log in runs[task_id])
    return replaced_runs([scores for scores in read if scores])


def flattened(logs: Logs) -> Iterator[Log]:
    """Each log or folder, out of any nesting."""
    if isinstance(logs, EvalLogInfo):
        yield logs.name
    elif isinstance(logs, str | Path | EvalLog):
        yield logs
    elif not isinstance(logs, bool):
        for part in logs:
            yield from flattened(part)


def row_reader(logs: Sequence[Log]) -> Callable[[Log], Iterator[dict[str, Any]]]:
    """Give `log_rows` for logs that are read together, so that a label in one counts in the others."""
    return partial(log_rows, pools=pools_of(logs))


def log_rows(log: Log, pools: Mapping[str, LabelPool] | None = None) -> Iterator[dict[str, Any]]:
    """The rows of one log, read one sample at a time."""
    header, info = read_header(log)
    pool = (pools or {}).get(header.eval.task_id)
    run: dict[str, Any] = run_columns(header, info) | {
        "log": location(log),
        "tops_up": " ".join(info.tops_up) or None,
    }
    run["same_model"] = info.same_model
    system_message = generate_config(header).system_message
    judgements = find_experiment(info.experiment).judgements()
    is_imported = header.eval.model.startswith(IMPORTED)
    knows_costs = info.has_receipts and not is_imported
    temperature, samples = run_temperature(info.model, read_samples(log))
    run["sampling"] = sampling_used(run["sampling"], temperature)
    for sample in samples:
        asked = pooled_sample(info, sample, pool)
        problem, replies = asked.problem, asked.replies
        rows = _asked_rows(info, asked, sample.epoch, sample.store)
        first_reply = next((replies[row["branch"]] for row in rows if row["branch"] in replies), None)
        about = {
            "errored": sample.error is not None,
            "limit": sample.limit.type if sample.limit else None,
            "score_edits": count_edits(asked.scores),
            **asked_columns(system_message, first_reply, problem, info.model),
            **steering_column(header, first_reply),
        }
        receipts, rejections = recorded_receipts(sample.store), recorded_rejections(sample.store)
        about |= server_column(header, receipts)
        spending = spending_columns(receipts, [row["branch"] for row in rows]) if knows_costs else {}
        for row in rows:
            branch = row["branch"]
            row |= spending.get(branch, {}) | {
                "broken_off": branch in replies and replies[branch].broken_off,
                "rejection": rejections.get(branch),
            }
            if branch in replies and (verdicts := verdict_columns(judgements, asked.verdicts, branch)):
                row |= verdicts | {REPLY_HASH: reply_hash(asked, sample.epoch, branch)}
            if sample.error and not sample.scores and row["correct"] is not None:
                # The log's metrics leave out a sample that failed, whichever of its replies arrived.
                row |= dict.fromkeys(["correct", *find_experiment(info.experiment).paired]) | {
                    "unscored": "errored"
                }
            if is_imported:
                row["prompt_missing"] = row["response"] is not None and row["prompt"] is None
                row["no_key"] = not problem.has_key
            yield {"model": model_name(header), **row, **about, **run}


def problem_rows(
    info: RunInfo,
    problem: Problem,
    epoch: int,
    sample_store: Mapping[str, Any],
    scores: Mapping[str, Score] | None,
) -> list[dict[str, Any]]:
    """The rows of one sample, running or logged."""
    return _asked_rows(info, asked_sample(info, sample_store, scores, problem), epoch, sample_store)


def _asked_rows(
    info: RunInfo, sample: AskedSample, epoch: int, sample_store: Mapping[str, Any]
) -> list[dict[str, Any]]:
    problem = sample.problem
    about = {
        "question": problem.question,
        "target": problem.answer or None,
        "family": problem.family,
        "category": problem.category,
        # No column of ours has a dot in its name.
        **{f"data.{name}": value for name, value in problem.carried.items()},
    }
    rows = branch_rows(find_experiment(info.experiment), sample)
    for row in rows:
        own = sample_store.get(REPLY_COLUMNS_KEY, {}).get(row["branch"], {})
        row |= {f"data.{name}": value for name, value in own.items()}
    return [{"id": problem.id, "epoch": epoch, **row, **about} for row in rows]


def run_columns(header: EvalLog, info: RunInfo) -> dict[str, Any]:
    """What decides whether two logs may be pooled."""
    options = find_experiment(info.experiment).options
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
        "options": " ".join(f"{name}={info.settings[name]}" for name in options if name in info.settings),
        **settings_columns(header),
    }
