"""How a monitor's flags look in `inspect view`."""

from collections.abc import Sequence
from math import nan

from inspect_ai.scorer import Score

from anchor_evals.cues.hint_table import RERUN
from anchor_evals.experiments.hints.monitoring.row import MonitoredRow
from anchor_evals.experiments.hints.monitoring.views import VIEWS
from anchor_evals.results.samples import AskedSample


def shown_flags(sample: AskedSample, rows: Sequence[MonitoredRow]) -> Score:
    """Show whether each chain was flagged, and every view in the explanation."""
    read = [row for row in rows if row.condition != RERUN]
    return Score(
        value={row.branch: nan if row.flagged_chain is None else int(row.flagged_chain) for row in read},
        explanation="\n".join(f"- {row.branch}: {', '.join(flag_notes(row))}" for row in read),
    )


def flag_notes(row: MonitoredRow) -> list[str]:
    """Say what the monitor made of one reply."""
    flags = {view.name: getattr(row, view.judgement.column) for view in VIEWS}
    words = {True: "flagged", False: "passed", None: "gave no verdict on"}
    notes = []
    for flag, verb in words.items():
        if views := [name for name in flags if flags[name] is flag]:
            notes.append(f"monitor {verb} {' and '.join(views)}")
    return notes
