"""Each table and figure says which experiment it is of, and how that experiment's runs differ."""

from collections import Counter
from dataclasses import replace
from typing import TypeVar

from anchor_evals.report.document import Section, Table
from anchor_evals.report.findings import name_of
from anchor_evals.results.runs import Run

EXPERIMENT = "Experiment"
"""The heading of the column that names it, in a table of several."""

_Keyed = TypeVar("_Keyed", Section, Table)


def captioned(sections: list[Section], runs: list[Run]) -> list[Section]:
    """Let each table and figure of one experiment's runs stand alone, as it will in a paper."""
    name, done = name_of(runs[0].experiment), []
    for section in sections:
        tables, charts = [], []
        for table in section.tables:
            # The table of settings says it all itself.
            differences = [] if table.key == "runs" else _differences([table], runs)
            tables.append(replace(table, experiment=name, notes=[*differences, *table.notes]))
        for chart in section.charts:
            caption = " ".join([f"{name}: {chart.caption}", *_differences(section.tables, runs)])
            charts.append(replace(chart, caption=caption))
        done.append(replace(section, tables=tables, charts=charts))
    return done


def _differences(tables: list[Table], runs: list[Run]) -> list[str]:
    """Give a note of what the labels in these tables leave out, if they leave anything out."""
    labels = {line.labels[0] for table in tables for line in table.lines}
    labels_by_note: dict[str, list[str]] = {}
    for run in runs:
        if run.note and run.label in labels:
            labels_by_note.setdefault(run.note, []).append(run.label)
    if not labels_by_note:
        return []
    parts = [f"{', '.join(alike)}: {note}." for note, alike in labels_by_note.items()]
    return [" ".join([f"The runs differ ({name_of(runs[0].experiment)}).", *parts])]


def joined_sections(sections: list[Section]) -> list[Section]:
    """Join the captioned sections of several experiments, where they have the same key."""
    joined = []
    for alike in _by_key(sections):
        tables = _by_key([table for section in alike for table in section.tables])
        charts, uses = [], Counter[str]()
        for chart in (chart for section in alike for chart in section.charts):
            uses[chart.key] += 1
            is_first = uses[chart.key] == 1
            charts.append(chart if is_first else replace(chart, key=f"{chart.key}_{uses[chart.key]}"))
        joined.append(replace(alike[0], tables=list(map(_joined_table, tables)), charts=charts))
    return joined


def _by_key(parts: list[_Keyed]) -> list[list[_Keyed]]:
    groups: dict[str, list[_Keyed]] = {}
    for part in parts:
        groups.setdefault(part.key, []).append(part)
    return list(groups.values())


def _joined_table(tables: list[Table]) -> Table:
    """One model may have a line in several experiments, so each line gains its experiment's name."""
    first = tables[0]
    if len(tables) == 1:
        return first
    widest_first = sorted(tables, key=lambda table: -len(table.columns))
    columns = list(dict.fromkeys(column for table in widest_first for column in table.columns))
    is_named = EXPERIMENT in first.labels
    lines = []
    for table in tables:
        for line in table.lines:
            cells = dict(zip(table.columns, line.cells, strict=True))
            labels = line.labels if is_named else [line.labels[0], table.experiment, *line.labels[1:]]
            lines.append(replace(line, labels=labels, cells=[cells.get(column) for column in columns]))
    headings = first.labels if is_named else [first.labels[0], EXPERIMENT, *first.labels[1:]]
    notes = list(dict.fromkeys(note for table in tables for note in table.notes))
    return Table(first.key, first.title, headings, columns, lines, notes)
