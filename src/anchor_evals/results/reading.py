"""Each log as a frame of its scores and flags. Text is dropped as it streams by, so memory stays small."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, cast

import numpy as np
import pandas as pd

from anchor_evals.results.experiment import Experiment, find_experiment
from anchor_evals.results.log_columns import Circumstances, LogFacts
from anchor_evals.results.row import Columns, Row, column_types
from anchor_evals.results.spending import SPENDING_COLUMNS
from anchor_evals.results.strata import sampling_columns
from anchor_evals.results.verdict_columns import kept_columns

SAMPLE = ["id", "epoch"]


@dataclass(frozen=True, eq=False)
class LogScores:
    """One log, without its text."""

    experiment: Experiment
    facts: LogFacts
    frame: pd.DataFrame
    """Labels are categories; scores and flags are floats, NaN where missing."""
    system_messages: set[str]
    problem_columns: set[str]
    """The columns by which its problems can be grouped."""
    imported_problems: dict[str, int]
    """In an imported log, a hash of each problem's question and key, by id."""


def log_scores(rows: Iterable[Columns], by: str | None = None) -> LogScores | None:
    """None for a log without rows. The problems' column `by` is kept as `group`."""
    rows = iter(rows)
    first = next(rows, None)
    if first is None:
        return None
    experiment = find_experiment(first["experiment"])
    types = _kept_types(experiment)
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
        kept.append(tuple(map(row.get, types)))
        content = hash((row.get("question") or row["id"], row.get("target")))
        copy_of.append(first_ids.setdefault(content, row["id"]))
        if "prompt_missing" in row:
            imported_problems[row["id"]] = hash((row["question"], row["target"]))
        # Only a reply records what a solver put before the question.
        if row.get("prompt") is not None and not row.get("errored"):
            system_messages.add(row.get("system_message") or "")
    columns = zip(types.items(), zip(*kept, strict=True), strict=True)
    frame = pd.DataFrame({name: _series(cells, kind) for (name, kind), cells in columns})
    # The id of the log's first problem with this question and answer, which is usually the row's own.
    frame["copy_of"] = _series(copy_of, str)
    for judgement in experiment.judgements:
        frame = frame.join(sampling_columns(frame, judgement))
    if by:
        frame["group"] = pd.Series(groups, dtype="str").astype("category")
    facts = cast(LogFacts, {name: first.get(name) for name in LogFacts.__annotations__})
    return LogScores(experiment, facts, frame, system_messages, filled, imported_problems)


def _kept_types(experiment: Experiment) -> dict[str, type]:
    """The frame's columns are those that its records declare."""
    judges, verdicts = kept_columns(experiment.judgements)
    of_the_log = dict.fromkeys([*judges, "log", "task"], str) | dict.fromkeys(
        [*verdicts, *SPENDING_COLUMNS], int
    )
    return column_types(experiment.row) | column_types(Circumstances) | of_the_log


def _series(cells: Sequence[Any], kind: type) -> "pd.Series[Any]":
    if kind is str:
        return pd.Series(cells, dtype="str").astype("category")
    return pd.Series(np.array(cells, dtype=np.float64 if kind is float else np.float32))


def typed_rows(frame: pd.DataFrame, row_type: type[Row]) -> list[Any]:
    """Give a frame's rows as records again. Their long texts are empty."""
    blank, columns = row_type(), {}
    for name, kind in column_types(row_type).items():
        codes, distinct = pd.factorize(frame[name])
        # A missing cell has the code -1, and so takes the default.
        values = np.array([*map(kind, distinct), getattr(blank, name)], dtype=object)
        columns[name] = values[codes].tolist()
    return [
        row_type(**dict(zip(columns, cells, strict=True))) for cells in zip(*columns.values(), strict=True)
    ]


def _problem_columns(row: Columns) -> dict[str, str]:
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
