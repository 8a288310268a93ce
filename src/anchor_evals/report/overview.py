"""What a report opens with: one picture, and one line for each run."""

from anchor_evals.report.document import Cell, Line, Section, Summary, Table, points
from anchor_evals.report.findings import findings_of
from anchor_evals.report.results import Results
from anchor_evals.report.validity import counts


def overview(runs: list[tuple[Results, Summary]], sections: list[Section]) -> Section | None:
    """From each run's results and summary. The picture is the first that `sections` have."""
    lines = []
    for results, summary in runs:
        run = results.run
        name, contrast = next(iter(results.contrasts.items()), (None, None))
        cells: list[Cell] = [
            summary.headline,
            findings_of(run.experiment).title(name) if name else None,
            points(contrast.corrected) if contrast else None,
            counts(run)["unscored"],
            len(summary.cautions),
        ]
        lines.append(Line([run.label, run.experiment.name], cells))
    renamed = {it.run.name: it.run.model for it, _ in runs if it.run.name != it.run.model}
    notes = [
        "Percentage points, paired by problem, with a corrected 95% interval. Read a run's cautions before "
        "you quote it.",
        *(["; ".join(f"{name} is {model}" for name, model in renamed.items()) + "."] if renamed else []),
    ]
    columns = ["Finding", "First contrast", "Difference", "Unscored replies", "Cautions"]
    table = Table("overview", "All models", ["Model", "Experiment"], columns, lines, notes).trimmed()
    charts = [chart for section in sections for chart in section.charts]
    return Section("overview", "At a glance", "", [table], charts[:1]) if table else None
