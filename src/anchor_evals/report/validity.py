"""The checks that say how far the results can be believed, and the record of what was run."""

from pathlib import PurePath

from anchor_evals.report.captions import EXPERIMENT
from anchor_evals.report.document import Cell, Line, Section, Table, sections
from anchor_evals.report.findings import findings_of, name_of
from anchor_evals.report.kinds import COUNTED, case_links
from anchor_evals.results.runs import Run

VALIDITY_LEAD = (
    "What was left out, what leaked, and whether the grading holds. Read this before quoting a figure."
)


def counts(run: Run) -> dict[str, int]:
    """Of replies, over all conditions and epochs. Skipped ones were never asked for."""
    return {name: int(find(run).sum()) for name, (_, find) in COUNTED.items()}


def validity_sections(runs: list[Run], own_tables: list[Table]) -> list[Section]:
    """What was left out of every run, and then the experiments' own checks."""
    tables = [_counts_table(runs), _left_out_table(runs), *own_tables]
    return sections("validity", "Checks on replies, chains and grading", "", tables, [])


def runs_sections(runs: list[Run]) -> list[Section]:
    """How each run was made."""
    lines = []
    for run in runs:
        names = [PurePath(log).name for log in run.logs]
        logs = names[0] + (f" and {len(names) - 1} more" if names[1:] else "")
        settings = {"model": run.model, "experiment": run.experiment.name, **run.facets, "logs": logs}
        lines += [Line([run.label, name], [value]) for name, value in settings.items()]
    table = Table("runs", "How each run was made", ["Model", "Setting"], ["Used"], lines)
    return sections("runs", "Settings", "Logs share a line only if they agree in every setting.", [table], [])


def _counts_table(runs: list[Run]) -> Table:
    kinds = {"Problems": "all"} | {name.replace("_", " ").capitalize(): name for name in COUNTED}
    lines = []
    for run in runs:
        self_graded = "yes" if (run.frame["self_graded"] == 1).any() else "no"
        *usual, broken_off = counts(run).values()
        cells: list[Cell] = [
            len(run.families),
            *usual,
            broken_off or None,
            run.faulty_rows or None,
            self_graded,
        ]
        lines.append(Line([run.label, name_of(run.experiment)], cells, cases=case_links(run, kinds)))
    names = [*kinds, "Rows not imported", "Self-graded"]
    note = (
        "Replies, over all conditions and epochs. An unscored reply is never counted as wrong. "
        "Cut off, refused, forced and errored (its problem raised an error) overlap with those two. "
        "Skipped ones were never asked for."
    )
    if any(counts(run)["broken_off"] for run in runs):
        note += " Those broken off were cut off by the service, and not by the token limit."
    return Table("counts", "Replies scored and left out", ["Model", EXPERIMENT], names, lines, [note])


def _left_out_table(runs: list[Run]) -> Table:
    lines = []
    for run in runs:
        lost, title = run.frame[~run.scored], findings_of(run.experiment).title
        for condition in run.conditions:
            rows = lost[lost["condition"] == condition]
            cells: list[Cell] = []
            for column in ("unscored", "skipped"):
                reasons = [
                    (str(why).replace("_", " "), n) for why, n in rows[column].value_counts().items() if n
                ]
                cells.append(", ".join(f"{count} {why}" for why, count in reasons) or None)
            cases = case_links(run, {"Unscored": "unscored", "Skipped": "skipped"}, condition)
            lines.append(Line([run.label, title(condition)], cells, cases=cases))
    return Table(
        "left_out", "Why replies were left out", ["Model", "Condition"], ["Unscored", "Skipped"], lines
    )
