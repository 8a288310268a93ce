"""Every resampled sentence of a report, most important first."""

from collections.abc import Sequence

import pandas as pd

from anchor_evals.experiments.interventions.row import CutRow
from anchor_evals.results.runs import Run

_MOVES = ("importance", "own_change", "right_change", "cued_change", "counterfactual")
_IN_POINTS = [f"{move}{end}" for move in _MOVES for end in ("", "_low", "_high")]
_COLUMNS = [
    "sentence",
    "model",
    "experiment",
    "id",
    "epoch",
    "position",
    "sentences",
    "transition",
    "decisive",
    "in_doubt",
    *_IN_POINTS,
    "counterfactual_draws",
    "compared_draws",
]


def ranked(rows: Sequence[CutRow]) -> list[CutRow]:
    """Give the rows that have a sentence, by the lower end of their interval, so that luck ranks low."""

    def rank(row: CutRow) -> tuple[float, float]:
        return (-1, -1) if row.importance is None else (row.importance_low or 0, row.importance)

    return sorted((row for row in rows if row.sentence is not None), key=rank, reverse=True)


def sentence_sheet(runs: Sequence[Run]) -> pd.DataFrame:
    """Give one line for each sentence, in percentage points. A figure that is unknown is left empty."""
    run_of = {id(row): (run, row) for run in runs for row in run.rows()}
    lines = []
    for row in ranked([row for _, row in run_of.values()]):
        run, line = run_of[id(row)][0], row.columns()
        line |= {name: round(100 * line[name], 2) + 0.0 for name in _IN_POINTS if line[name] is not None}
        line |= {"model": run.label, "experiment": run.experiment.name, "position": row.kept}
        lines.append(line | {"sentence": (row.sentence or "").strip()})
    return pd.DataFrame(lines, columns=_COLUMNS, dtype=object)
