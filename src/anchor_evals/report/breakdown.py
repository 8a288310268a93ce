"""Results for each value of one column, such as the category."""

from typing import Any

import pandas as pd

from anchor_evals.core.errors import InputError
from anchor_evals.report.document import Line, Section, Table, percent, points, sections
from anchor_evals.report.findings import findings_of
from anchor_evals.report.results import Results
from anchor_evals.report.wording import INTERVALS
from anchor_evals.results.runs import SAMPLE, Run
from anchor_evals.results.statistics import Estimate

_MOST_GROUPS = 200
_NO_VALUE = "(none)"


def breakdown(results: list[Results], column: str) -> list[dict[str, Any]]:
    """The entry `breakdown` of report.json: accuracy and contrasts for each run and value."""
    entries = []
    for of_run in results:
        run = of_run.run
        accuracy = {key: run.experiment.accuracy.under(key).key for key in of_run.accuracy}
        for value, problems in _groups(run, column).items():
            entries.append(
                {
                    "model": run.model,
                    "label": run.label,
                    "experiment": run.experiment.name,
                    "column": column,
                    "value": value,
                    "accuracy": _among(of_run, accuracy, problems),
                    "contrasts": _among(of_run, {key: key for key in of_run.contrasts}, problems),
                }
            )
    return entries


def _groups(run: Run, column: str) -> dict[str, list[str]]:
    if (run.frame.groupby(SAMPLE, observed=True)["group"].nunique() > 1).any():
        raise InputError(
            f"--by {column} cannot group problems, because it differs between a problem's replies. "
            "Each reply's value is in the rows of anchor-evals export."
        )
    problems = run.frame.sort_values("group", key=pd.isna, kind="stable").drop_duplicates("id")
    values = problems["group"].astype("str").fillna(_NO_VALUE)
    if values.nunique() > _MOST_GROUPS:
        raise InputError(f"--by {column} makes {values.nunique():,} groups. Use a column with fewer values.")
    return {str(value): list(ids) for value, ids in problems["id"].astype("str").groupby(values)}


def _among(results: Results, keys: dict[str, str], problems: list[str]) -> dict[str, Estimate]:
    """By name, the figure of each of these keys on these problems alone."""
    tallies = {name: results.problem_means(key).only(problems) for name, key in keys.items()}
    return {name: tally.estimate() for name, tally in tallies.items() if not tally.is_empty}


def breakdown_sections(entries: list[dict[str, Any]], run: Run) -> list[Section]:
    """From one experiment's entries, and any run of it."""
    column, name = entries[0]["column"].removeprefix("data."), run.experiment.name
    paired = (
        "Percentage points, paired by problem. Each 95% interval stands alone: among many groups, "
        "some will leave out zero by chance. A group of one family has no useful interval."
    )
    tables = []
    for part, title, cell, note in (
        ("accuracy", "Accuracy", percent, INTERVALS),
        ("contrasts", "Paired differences", points, paired),
    ):
        keys = list(dict.fromkeys(key for entry in entries for key in entry[part]))
        lines = [
            Line([entry["label"], entry["value"]], [cell(entry[part].get(key)) for key in keys])
            for entry in entries
        ]
        headings = [findings_of(run.experiment).title(key) for key in keys]
        tables.append(
            Table(f"{name}_{part}_by", f"{title} by {column}", ["Model", "Group"], headings, lines, [note])
        )
    lead = f"The results for each value of {column}. They are for exploring, and carry no verdict."
    return sections(f"{name}_by", f"By {column}", lead, tables, [])
