"""Kinds of case: what the page filters by, and what cautions and validity counts lead to."""

from collections.abc import Callable, Mapping

import pandas as pd

from anchor_evals.report.document import CaseLink
from anchor_evals.results.runs import Run

CaseKind = tuple[str, Callable[[Run], "pd.Series[bool]"]]
"""A title, and which replies (by row) or samples (by problem and epoch) are such."""


def where(column: str, value: object = 1, *, under: str | None = None) -> Callable[[Run], "pd.Series[bool]"]:
    """The replies with this value in a column, under one condition or any."""

    def find(run: Run) -> "pd.Series[bool]":
        found = run.frame[column] == value
        return found if under is None else found & (run.frame["condition"] == under)

    return find


COUNTED: dict[str, CaseKind] = {
    "scored": ("Has a scored reply", lambda run: run.scored),
    "unscored": (
        "Has an unscored reply",
        lambda run: ~run.scored & run.frame["skipped"].isna(),
    ),
    "cut_off": ("Has a reply that was cut off", where("cut_off")),
    "refused": ("Has a refusal", where("refused")),
    "forced": ("Has a forced answer", where("forced")),
    "errored": ("Raised an error", lambda run: (run.frame["errored"] == 1) & run.frame["skipped"].isna()),
    "skipped": ("Has a skipped condition", lambda run: run.frame["skipped"].notna()),
    "broken_off": ("Has a reply that the service broke off", where("broken_off")),
}
"""The kinds that every run has. The validity panel counts their replies."""


def case_links(run: Run, kinds: Mapping[str, str], condition: str | None = None) -> dict[str, CaseLink]:
    """A line's `cases`, from the name of a kind for each heading."""
    return {
        heading: CaseLink(run.experiment.name, run.label, kind, condition) for heading, kind in kinds.items()
    }
