"""Each log as a frame of its scores and flags. Text is dropped as it streams by, so memory stays small."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

Row = Mapping[str, Any]
SAMPLE = ["id", "epoch"]

# fmt: off
_OF_THE_LOG = (
    "log", "model", "experiment", "log_status", "created", "task", "task_id", "task_version", "dataset",
    "dataset_hash", "language", "prompts_hash", "seed", "sampling", "model_settings", "options",
)
_LABELS = (
    "id", "family", "condition", "unscored", "skipped", "grader", "editor", "chain_kind", "chain_source",
    "edit_method", "answer", "hinted_option", "unhinted_answer", "transition", "temperature_sent",
)
_NUMBERS = (
    "epoch", "correct", "errored", "cut_off", "refused", "self_graded", "correct_judge", "correct_rules",
    "followed_wrong", "cited", "chain_cut_off", "chain_cites", "chain_correct", "answer_survived", "forced",
    "n_choices", "mentioned", "mentioned_thinking", "mentioned_reply", "mentioned_judge",
    "mentioned_unhinted", "changed", "edit_changes", "chain_emptied", "score_edits",
    "key_in_system_message",
)
# fmt: on
_COLUMNS = (*_LABELS, *_NUMBERS, "chain_hash", "edit_fallback")


@dataclass(frozen=True, eq=False)
class LogScores:
    facts: dict[str, Any]
    """What is the same in all its rows: `log`, `model`, `task_id`, `dataset_hash` and so on."""
    frame: pd.DataFrame
    """Labels are categories; scores and flags are floats, NaN where missing."""


def log_scores(rows: Iterable[Row]) -> LogScores | None:
    """None for a log without rows."""
    facts: dict[str, Any] = {}
    kept = []
    system_messages: set[str] = set()
    blank, wanted = dict.fromkeys(_COLUMNS), itemgetter(*_COLUMNS)
    for row in rows:
        facts = facts or {name: row.get(name) for name in _OF_THE_LOG}
        kept.append(wanted({**blank, **row}))
        # Only a reply records what a solver put before the question.
        if row.get("prompt") is not None and not row.get("errored"):
            system_messages.add(row.get("system_message") or "")
    if not kept:
        return None
    columns = dict(zip(_COLUMNS, zip(*kept, strict=True), strict=True))
    frame = pd.DataFrame(
        {
            **{name: pd.Series(columns[name], dtype="str").astype("category") for name in _LABELS},
            **{name: np.array(columns[name], dtype=np.float32) for name in _NUMBERS},
            # Only compared for equality, and a number is a tenth of the size of a string.
            "chain_hash": [np.nan if text is None else float(hash(text)) for text in columns["chain_hash"]],
            "edit_fallback": np.array([bool(why) for why in columns["edit_fallback"]], dtype=np.float32),
            "log": pd.Series(facts["log"], index=range(len(kept)), dtype="str").astype("category"),
        }
    )
    return LogScores(facts | {"system_messages": system_messages}, frame)


def joined(frames: list[pd.DataFrame]) -> pd.DataFrame:
    """One frame, whose labels are still categories."""
    if len(frames) == 1:
        return frames[0]
    return pd.concat(frames, ignore_index=True).astype(dict.fromkeys([*_LABELS, "log"], "category"))
