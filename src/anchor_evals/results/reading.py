"""Each log as a frame of its scores and flags. Text is dropped as it streams by, so memory stays small."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from anchor_evals.core.experiment import Experiment, find_experiment
from anchor_evals.results.samples import ReplyRow
from anchor_evals.results.spending import SPENDING_COLUMNS
from anchor_evals.results.strata import sampling_columns
from anchor_evals.results.verdict_columns import kept_columns

SAMPLE = ["id", "epoch"]

# fmt: off
_OF_THE_LOG = (
    "log", "model", "experiment", "log_status", "created", "task", "task_id", "task_version", "dataset",
    "dataset_hash", "language", "prompts_hash", "seed", "sampling", "model_settings", "options",
    "tops_up", "same_model",
)
_LABELS = (
    "id", "family", "condition", "branch", "unscored", "skipped", "grader", "temperature_sent",
    "run_steering", "server",
)
_NUMBERS = (
    "epoch", "correct", "errored", "cut_off", "refused", "forced", "self_graded", "score_edits",
    "key_in_system_message", "prompt_missing", "no_key", "broken_off", *SPENDING_COLUMNS,
)
# fmt: on


@dataclass(frozen=True, eq=False)
class LogScores:
    """One log, without its text."""

    experiment: Experiment
    facts: dict[str, Any]
    """What is the same in all its rows: `log`, `model`, `task_id`, `dataset_hash` and so on."""
    frame: pd.DataFrame
    """Labels are categories; scores and flags are floats, NaN where missing."""


def log_scores(rows: Iterable[ReplyRow], by: str | None = None) -> LogScores | None:
    """None for a log without rows. The problems' column `by` is kept as `group`."""
    rows = iter(rows)
    first = next(rows, None)
    if first is None:
        return None
    experiment = find_experiment(first["experiment"])
    judges, verdicts = kept_columns(experiment.judgements())
    labels = (*_LABELS, *experiment.labels, *judges, "log")
    numbers = (*_NUMBERS, *experiment.numbers, *verdicts)
    names = (*labels, *numbers)
    kept = []
    system_messages: set[str] = set()
    imported_problems: dict[str, int] = {}
    first_ids: dict[int, str] = {}
    copy_of = []
    groups = []
    filled: set[str] = set()
    for row in chain([first], rows):
        own = _problem_columns(row) if by else {}
        filled |= own.keys()
        groups.append(own.get(f"data.{by}", own.get(by)) if by else None)
        kept.append(tuple(map(row.get, names)))
        content = hash((row.get("question") or row["id"], row.get("target")))
        copy_of.append(first_ids.setdefault(content, row["id"]))
        if "prompt_missing" in row:
            imported_problems[row["id"]] = hash((row["question"], row["target"]))
        # Only a reply records what a solver put before the question.
        if row.get("prompt") is not None and not row.get("errored"):
            system_messages.add(row.get("system_message") or "")
    columns = dict(zip(names, zip(*kept, strict=True), strict=True))
    frame = pd.DataFrame(
        {name: pd.Series(columns[name], dtype="str").astype("category") for name in labels}
        | {name: pd.Series(np.array(columns[name], dtype=np.float32)) for name in numbers}
    )
    # The id of the log's first problem with this question and answer, which is usually the row's own.
    frame["copy_of"] = pd.Series(copy_of, dtype="str").astype("category")
    for judgement in experiment.judgements():
        frame = frame.join(sampling_columns(frame, judgement))
    if by:
        frame["group"] = pd.Series(groups, dtype="str").astype("category")
    facts = {name: first.get(name) for name in _OF_THE_LOG}
    facts |= {"system_messages": system_messages, "problem_columns": filled}
    facts["imported_problems"] = imported_problems
    return LogScores(experiment, facts, frame)


def _problem_columns(row: ReplyRow) -> dict[str, str]:
    """Those that are filled, of the columns by which problems can be grouped."""
    return {
        name: str(value)
        for name, value in row.items()
        if (name in ("category", "family") or name.startswith("data.")) and value not in (None, "")
    }


def joined(frames: list[pd.DataFrame]) -> pd.DataFrame:
    """One frame, whose labels are still categories."""
    if len(frames) == 1:
        return frames[0]
    labels = frames[0].select_dtypes("category").columns
    return pd.concat(frames, ignore_index=True).astype(dict.fromkeys(labels, "category"))
