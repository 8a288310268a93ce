"""The report in a terminal."""

import textwrap
from dataclasses import replace
from itertools import groupby

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table as Grid
from rich.text import Text

from anchor_evals.report.document import Line, Report, Table, cell_parts
from anchor_evals.report.wording import counted

_SHORT_FINDINGS = 3


def print_report(report: Report, console: Console, *, brief: bool = False) -> None:
    """Tables first, so that the summary and its cautions are what stays on the screen."""
    # The summaries below say all that the overview does.
    by_key = {table.key: table for table in report.tables if table.key != "overview"}
    for table in [by_key[key] for key in (report.main_tables if brief else by_key) if key in by_key]:
        console.print(_text(table.title, "bold"))
        if len(table.lines) > 1 and _fits(wide := _wide(table), console):
            console.print(wide)
        else:
            _print_by_model(table, console)
        if table.notes:
            console.print(_text(" ".join(table.notes), "dim"))
        console.print()
    for summary in report.summaries:
        console.print(_text(summary.label, "bold"), _text(f"({summary.scope})", "dim"))
        _print_indented(_text(summary.headline, "bold"), console)
        for caution in summary.cautions:
            words, *commands = caution.split("\n")
            _print_indented(_text(f"Caution: {words}", "yellow"), console)
            for command in commands:  # A command that is broken across lines cannot be pasted.
                console.print(_text(f"    {command}"), soft_wrap=True)
        for finding in summary.findings:
            _print_indented(_text(finding), console)
        console.print()
    for notice in report.notices:
        console.print(_text(f"Note: {notice}", "yellow"))


def _print_indented(text: Text, console: Console) -> None:
    console.print(Padding(text, (0, 0, 0, 2), expand=False))


def short_report(report: Report) -> Report:
    """One screen's worth: the first main table, the counts, and the first findings of each summary."""
    summaries = []
    for summary in report.summaries:
        count = counted(len(summary.cautions), "caution")
        pointer = [f"Before you quote these figures, read the full report's {count}."]
        cautions = pointer if summary.cautions else []
        summaries.append(replace(summary, cautions=cautions, findings=summary.findings[:_SHORT_FINDINGS]))
    first = [key for key in report.main_tables if key != "counts"][:1]
    return replace(report, summaries=summaries, main_tables=["counts", *first])


def _text(text: str, style: str = "") -> Text:
    """No markup, and no escape sequence for the terminal to obey."""
    return Text("".join(c if c.isprintable() or c == "\n" else " " for c in text), style, overflow="fold")


def _wide(table: Table) -> Grid:
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in table.labels:
        grid.add_column(_text(heading))
    for heading, numeric in zip(table.columns, table.numeric, strict=True):
        grid.add_column(_text(heading.replace(" (", "\n(")), justify="right" if numeric else "left")
    for line in table.lines:
        labels = (_text(textwrap.fill(label, 27) if " " in label else label) for label in line.labels)
        grid.add_row(*labels, *(_text("\n".join(cell_parts(cell))) for cell in line.cells))
    return grid


def _fits(grid: Grid, console: Console) -> bool:
    return console.measure(grid, options=console.options.update_width(10_000)).maximum <= console.width


def _print_by_model(table: Table, console: Console) -> None:
    """For a table too wide to print whole: no digit may be cut off."""
    for name, group in groupby(table.lines, key=lambda line: line.labels[0]):
        lines = [Line(line.labels[1:], line.cells) for line in group]
        if len(lines) == 1:
            name, lines = ": ".join([name, *lines[0].labels]), [Line([], lines[0].cells)]
        console.print(_text(name, "cyan"))
        if len(lines) > 1 and _fits(
            wide := _wide(replace(table, labels=table.labels[1:], lines=lines)), console
        ):
            console.print(wide)
            continue
        grid = Grid.grid(padding=(0, 2))
        grid.add_column()
        grid.add_column(justify="right" if all(table.numeric) else "left")
        for line in lines:
            for heading, cell in zip(table.columns, line.cells, strict=True):
                if cell is not None:
                    grid.add_row(
                        _text(f"  {': '.join([*line.labels, heading])}"), *map(_text, cell_parts(cell))
                    )
        console.print(grid)
