"""What a run's replies cost: calls, tokens and money, by role and by condition."""

import math

import pandas as pd

from anchor_evals.asking.receipts import ROLES
from anchor_evals.report.document import Cell, Line, Section, Table, sections
from anchor_evals.report.findings import findings_of
from anchor_evals.results.runs import Run
from anchor_evals.results.spending import HEADINGS, MEASURES, Spent, dollars


def spending(run: Run) -> dict[str, object] | None:
    """For report.json. None for a log from before calls were recorded."""
    if run.frame["model_calls"].isna().any():
        return None
    return {
        "by_role": _by_role(run.frame),
        "by_condition": _by_condition(run),
        "reused_calls": int(run.frame["reused_calls"].sum()),
    }


def cost_sections(runs: list[Run]) -> list[Section]:
    """A table by role, and one by condition and role."""
    by_role, by_condition, notes = [], [], []
    for run in filter(spending, runs):
        title = findings_of(run.experiment).title
        by_role += [Line([run.label, role], _cells(spent)) for role, spent in _by_role(run.frame).items()]
        for condition, roles in _by_condition(run).items():
            labels = [run.label, title(condition)]
            by_condition += [Line([*labels, role], _cells(spent)) for role, spent in roles.items()]
        if reused := int(run.frame["reused_calls"].sum()):
            notes.append(f"{run.label}: an earlier run or attempt paid for {reused:,} of these calls.")
    shared = "A chain or an edit that several conditions show counts towards the first that needs it."
    tables = [
        Table("cost", "Calls and tokens by role", ["Model", "Role"], list(HEADINGS), by_role, notes),
        Table(
            "cost_by_condition",
            "Calls and tokens by condition",
            ["Model", "Condition", "Role"],
            list(HEADINGS),
            by_condition,
            [shared],
        ),
    ]
    lead = (
        "What the replies in this report cost, whenever they were paid for. Output includes thinking. "
        "Money is shown where the run had Inspect's --model-cost-config. Replies that a top-up replaced, "
        "and grading by inspect score, are not counted."
    )
    return sections("cost", "Cost", lead, tables, [])


def _by_condition(run: Run) -> dict[str, dict[str, Spent]]:
    return {key: _by_role(run.frame[run.frame["condition"] == key]) for key in run.conditions}


def _by_role(rows: pd.DataFrame) -> dict[str, Spent]:
    """Only the roles that made a call."""
    called = [role for role in ROLES if rows[f"{role}_calls"].any()]
    return {role: {name: _total(rows[f"{role}_{name}"], name) for name in MEASURES} for role in called}


def _total(column: "pd.Series[float]", measure: str) -> float | None:
    total = float(column.astype(float).sum(skipna=False))
    if math.isnan(total):
        return None
    return round(total, 6) if measure == "cost" else round(total)


def _cells(spent: Spent) -> list[Cell]:
    *counts, cost = (spent[name] for name in MEASURES)
    return [
        *(None if count is None else int(count) for count in counts),
        None if cost is None else dollars(cost),
    ]
