"""The row of an anchoring run, and its measures other than the contrasts."""

from dataclasses import dataclass, replace
from typing import Literal

from anchor_evals.results.measures.declared import ACCURACY, Measure
from anchor_evals.results.row import Row, Text


@dataclass(slots=True)
class AnchoringRow(Row):
    """One reply under one condition. `docs/formats.md` describes each column."""

    correct_judge: int | None = None
    correct_rules: int | None = None
    wrong_answer: str | None = None
    followed_wrong: int | None = None
    cited: int | None = None
    copied_mask: bool = False
    ended_on_mask: bool = False

    chain: Text = None
    chain_side: Literal["right", "wrong"] | None = None
    chain_kind: str | None = None
    chain_thinking_hidden: bool | None = None
    chain_source: str | None = None
    chain_hash: str | None = None
    chain_cut_off: bool | None = None
    chain_cites: bool | None = None
    chain_correct: int | None = None

    editor: str | None = None
    edit_method: str | None = None
    edit_changes: int | None = None
    edit_fallback: str | None = None
    answer_survived: bool | None = None
    chain_emptied: bool | None = None


CONDITION_ACCURACY = replace(ACCURACY, metric="{condition}")
FOLLOWED_WRONG_CUE: Measure[AnchoringRow] = Measure(
    "followed_wrong",
    "Gives the wrong cue's answer",
    value=lambda row: row.followed_wrong,
    over=lambda row: row.followed_wrong is not None,
    per="problem",
    metric="followed_{condition}",
)
CITED: Measure[AnchoringRow] = Measure(
    "cited",
    "Cites a given answer",
    value=lambda row: row.cited,
    over=lambda row: row.cited is not None,
    per="problem",
    metric=None,  # The citation scorer gives it, under the names that its two conditions have.
)
