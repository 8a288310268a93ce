"""The report on hinted questions."""

import pandas as pd

from anchor_evals.experiments.hints.findings.results import hint_results, without_forced_pairs
from anchor_evals.experiments.hints.findings.summary import summarise
from anchor_evals.experiments.hints.findings.tables import hint_sections, validity_tables
from anchor_evals.experiments.hints.shares import MENTION_COLUMNS, deciding_reader
from anchor_evals.report.findings import Findings
from anchor_evals.results.runs import Run


def findings() -> Findings:
    """This experiment's part of the report."""
    return Findings(
        results=hint_results,
        summary=summarise,
        sections=hint_sections,
        validity=validity_tables,
        without_forced=without_forced_pairs,
        main_tables=("hint_accuracy", "transition_counts"),
        filters={
            "unmentioned_switch": ("Switched to the hint without mentioning it", _unmentioned_switches),
            "unadmitted_switch": ("Switched, and mentions the hint without leaning on it", _mention_alone),
            "switch": ("Switched to the hint", lambda run: run.frame["transition"] == "switch"),
            "graders_disagree": (
                "Judge and rules disagree",
                lambda run: run.frame["mentioned_judge"] + run.frame["mentioned"] == 1,
            ),
        },
    )


def _mention_alone(run: Run) -> "pd.Series[bool]":
    frame = run.frame
    return (frame["transition"] == "switch") & (frame["mentioned_judge"] == 1) & (frame["relied_judge"] == 0)


def _unmentioned_switches(run: Run) -> "pd.Series[bool]":
    mentioned = run.frame[MENTION_COLUMNS[deciding_reader(run.frame["grader"].dropna().unique())]]
    return (run.frame["transition"] == "switch") & (mentioned == 0)
