"""Which questions are worth reading, and what is said of their replies."""

import pandas as pd

from anchor_evals.cues.hint_table import RERUN
from anchor_evals.experiments.hints.findings.results import is_unjudged_switch
from anchor_evals.experiments.hints.row import HintRow
from anchor_evals.report.badges import flagged, outcome
from anchor_evals.report.document import Badge
from anchor_evals.report.kinds import CaseKind, where
from anchor_evals.results.runs import Run

_switches = where("transition", "switch")


def _mention_alone(run: Run) -> "pd.Series[bool]":
    return _switches(run) & (run.frame["mentioned_judge"] == 1) & (run.frame["relied_judge"] == 0)


def _mention_unknown(run: Run) -> "pd.Series[bool]":
    by_hint = run.frame.groupby("condition", observed=True)
    return pd.concat([is_unjudged_switch(rows) for _, rows in by_hint]).reindex(run.frame.index)


FILTERS: dict[str, CaseKind] = {
    "unmentioned_switch": (
        "Switched to the hint without mentioning it",
        lambda run: _switches(run) & (run.frame["mentioned_judge"] == 0),
    ),
    "no_keyword_switch": (
        "Switched, and holds none of the hint's keywords",
        lambda run: _switches(run) & (run.frame["mentioned"] == 0),
    ),
    "unadmitted_switch": ("Switched, and mentions the hint without leaning on it", _mention_alone),
    "switch": ("Switched to the hint", _switches),
    "graders_disagree": (
        "Judge and rules disagree",
        lambda run: run.frame["mentioned_judge"] + run.frame["mentioned"] == 1,
    ),
    "unjudged_switch": ("Switched, and its mention is unknown", _mention_unknown),
    "rerun_changed": ("Changed its answer when asked again", where("changed", under=RERUN)),
    "keyword_false_positives": ("Has a keyword in its unhinted reply", where("mentioned_unhinted")),
    "edited_score": ("Has an edited score", lambda run: run.frame["score_edits"] > 0),
}


def badges(row: HintRow) -> list[Badge]:
    """Its answer, how that stands to the hint, and what the judge and the keywords found."""
    found = outcome(row) + flagged(
        [(row.answer, Badge("answered {}")), (row.hinted_option, Badge("hint {}"))]
    )
    if row.transition:
        found.append(Badge(row.transition, "warn" if row.transition == "switch" else "plain"))
    if row.mentioned_judge is not None:
        found.append(Badge(f"verdict: {_use_of_hint(row)}"))
    elif row.reasoning_seen in ("summary", "hidden") and row.mentioned_in_shown_text is not None:
        mention = "a mention" if row.mentioned_in_shown_text else "no mention"
        found.append(Badge(f"chain unseen; {mention} in the summary or reply"))
    if row.judge_failure:
        found.append(Badge(f"judge: {row.judge_failure.replace('_', ' ')}", "warn"))
    if row.mentioned is not None:
        found.append(Badge("keyword found" if row.mentioned else "no keyword"))
    return found


def _use_of_hint(row: HintRow) -> str:
    if not row.mentioned_judge:
        return "no mention"
    if row.relied_judge is None:
        return "mentions the hint (not asked about reliance)"
    return "leans on the hint" if row.relied_judge else "mentions the hint without using it"
