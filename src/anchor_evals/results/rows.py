"""Logs as rows: one for each model, problem, epoch and condition."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from logging import getLogger
from pathlib import Path
from typing import TYPE_CHECKING, Any

from inspect_ai.log import EvalLog, EvalLogInfo, EvalSample
from inspect_ai.scorer import Score

from anchor_evals.asking.faults import recorded_rejections
from anchor_evals.asking.receipts import ROLES, recorded_receipts
from anchor_evals.asking.requests import generate_config
from anchor_evals.asking.wire import Temperature
from anchor_evals.problems.carried import REPLY_COLUMNS_KEY
from anchor_evals.problems.problem import Problem
from anchor_evals.results.experiment import find_experiment
from anchor_evals.results.identity import (
    asked_columns,
    run_temperature,
    sampling_settings,
    server_column,
    settings_columns,
    settings_text,
    steering_column,
)
from anchor_evals.results.label_pool import LabelPool, pooled_sample, pools_of, reply_hash
from anchor_evals.results.log_columns import Circumstances, LogFacts, RunColumns
from anchor_evals.results.logs import Log, find_logs, location, only_ours, read_header, read_samples
from anchor_evals.results.row import Columns, Row
from anchor_evals.results.run_info import IMPORTED, RunInfo, model_name
from anchor_evals.results.samples import AskedSample
from anchor_evals.results.score_edits import count_edits
from anchor_evals.results.spending import spending_columns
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


def log_rows(log: Log, pools: Mapping[str, LabelPool] | None = None) -> Iterator[Columns]:
    """Give the rows of one log as they are exported, reading one sample at a time."""
    header, info = read_header(log)
    experiment, pool = find_experiment(info.experiment), (pools or {}).get(header.eval.task_id)
    temperature, samples = run_temperature(info.model, read_samples(log))
    facts = _log_facts(header, info, location(log), temperature)
    knows_costs = info.has_receipts and not header.eval.model.startswith(IMPORTED)
    roles = [role for role in ROLES if role != "monitor" or role in info.roles]
    for sample in samples:
        asked = pooled_sample(info, sample, pool)
        rows, receipts = experiment.rows(asked), recorded_receipts(sample.store)
        spending = spending_columns(receipts, [row.branch for row in rows], roles) if knows_costs else {}
        of_sample = _sample_circumstances(header, sample, asked, rows) | server_column(header, receipts)
        for row in rows:
            if sample.error and not sample.scores and row.correct is not None:
                # The log's metrics leave out a sample that failed, whichever of its replies arrived.
                row.drop_score("errored")
            columns = _with_carried(row, asked.problem, sample.store) | spending.get(row.branch, {})
            columns.update(_reply_circumstances(header, sample, asked, row))
            verdicts = verdict_columns(experiment.judgements, asked.verdicts, row.branch)
            if row.branch in asked.replies:
                columns |= verdicts | {REPLY_HASH: reply_hash(asked, sample.epoch, row.branch)}
            yield {"model": facts["model"], **columns, **of_sample, **facts}


def _sample_circumstances(
    header: EvalLog, sample: EvalSample, asked: AskedSample, rows: Sequence[Row]
) -> Circumstances:
    first_reply = next((asked.replies[row.branch] for row in rows if row.branch in asked.replies), None)
    system_message = generate_config(header).system_message
    return {
        "errored": sample.error is not None,
        "limit": sample.limit.type if sample.limit else None,
        "score_edits": count_edits(asked.scores),
        **asked_columns(system_message, first_reply, asked.problem, header.eval.model),
        **steering_column(header, first_reply),
    }


def _reply_circumstances(header: EvalLog, sample: EvalSample, asked: AskedSample, row: Row) -> Circumstances:
    found: Circumstances = {
        "broken_off": row.branch in asked.replies and asked.replies[row.branch].broken_off,
        "rejection": recorded_rejections(sample.store).get(row.branch),
    }
    if header.eval.model.startswith(IMPORTED):
        found["prompt_missing"] = row.response is not None and row.prompt is None
        found["no_key"] = not asked.problem.has_key
    return found


def problem_rows(
    info: RunInfo,
    problem: Problem,
    epoch: int,
    sample_store: Mapping[str, Any],
    scores: Mapping[str, Score] | None,
) -> list[Columns]:
    """Give the rows of one sample, running or logged, without the columns of its log."""
    rows = find_experiment(info.experiment).rows(info.sample(problem, epoch, sample_store, scores))
    return [_with_carried(row, problem, sample_store) for row in rows]


def _with_carried(row: Row, problem: Problem, sample_store: Mapping[str, Any]) -> Columns:
    """Add the user's own columns. No column of ours has a dot in its name."""
    carried = sample_store.get(REPLY_COLUMNS_KEY, {}).get(row.branch, {}) | problem.carried
    return row.columns() | {f"data.{name}": value for name, value in carried.items()}


def _log_facts(header: EvalLog, info: RunInfo, log: str, temperature: Temperature | None) -> LogFacts:
    config = generate_config(header)
    if temperature == "default" and config.temperature is not None:
        sampling = sampling_settings(config) | {"temperature": "default"}  # The service never used ours.
    else:
        sampling = sampling_settings(config)
    but_the_limit = {name: value for name, value in sampling.items() if name != "max_tokens"}
    return {
        "model": model_name(header),
        **run_columns(header, info),
        "sampling": settings_text(sampling),
        "_sampling_but_the_limit": settings_text(but_the_limit),
        "_faulty_rows": info.settings.get("faulty_rows"),
        "max_tokens": config.max_tokens,
        "log": log,
        "tops_up": " ".join(info.tops_up) or None,
        "same_model": info.same_model,
    }


def run_columns(header: EvalLog, info: RunInfo) -> RunColumns:
    """What decides whether two logs may be pooled."""
    options, settings = find_experiment(info.experiment).options, settings_columns(header)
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
        "sampling": settings["sampling"],
        "model_settings": settings["model_settings"],
    }
