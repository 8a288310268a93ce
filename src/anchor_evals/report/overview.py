"""The table of each model's finding."""

from collections.abc import Sequence

from anchor_evals.report.captions import EXPERIMENT
from anchor_evals.report.document import (
    Cell,
    Line,
    Summary,
    Table,
)
from anchor_evals.report.findings import name_of
from anchor_evals.report.kinds import case_links
from anchor_evals.report.results import Results
from anchor_evals.report.validity import counts


def overview_table(runs: Sequence[tuple[Results, Summary]]) -> Table | None:
    """Give a line for each figure that a run's headline rests on."""
    lines = []
    for results, summary in runs:
        run = results.run
        figures: list[list[Cell]] = [[basis.words, basis.quantity] for basis in summary.bases]
        for figure in figures or [[None, None]]:
            lines.append(
                Line(
                    [run.label, name_of(run.experiment)],
                    [summary.headline, *figure, counts(run)["unscored"], len(summary.cautions)],
                    cases=case_links(run, {"Unscored replies": "unscored"}),
                    places={"Unscored replies": "table-left_out", "Cautions": summary.place},
                )
            )
    notes = [
        "Signed figures are percentage points, paired by problem, with a corrected 95% interval. The others "
        "are per cent. Read a run's cautions before you quote it."
    ]
    models = {results.run.name: results.run.model for results, _ in runs}
    if renamed := [f"{name} is {model}" for name, model in models.items() if name != model]:
        notes.append(f"{'; '.join(renamed)}.")
    columns = ["Finding", "Rests on", "Figure", "Unscored replies", "Cautions"]
    return Table("overview", "Each model's finding", ["Model", EXPERIMENT], columns, lines, notes).trimmed()
