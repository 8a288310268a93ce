"""The report in a terminal."""

import textwrap
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from rich import box
from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table as Grid
from rich.text import Text

from anchor_evals.report.document import Chapter, Glance, Line, Report, Summary, Table, cell_parts
from anchor_evals.report.glances import caution_openings
from anchor_evals.report.wording import counted, figures_in_words

MOST_LINES = 60
_POINTER = "Add --full for every table and sentence, or --out FOLDER for the page."
_MOST_OPENINGS = 12

_Block = list[RenderableType]


class _Command(Text):
    """A line that is never broken, so that it can be pasted."""


def print_report(report: Report, console: Console) -> None:
    """Print everything. Tables come first, so that the summaries and cautions stay on the screen."""
    for section in report.sections:
        for table in section.tables:
            _print(_table(table, console), console)
    for summary in report.summaries:
        _print(_summary(summary), console)
    _print([_text(f"Note: {notice}", "yellow") for notice in report.notices], console)


def print_short_report(report: Report, console: Console) -> None:
    """Print the findings and cautions, and before them as many main tables and sentences as fit."""

    def height(block: _Block) -> int:
        return len(console.render_lines(Group(*block)))

    room = MOST_LINES - 1  # The command may add where it wrote the page.
    for closing in _closings(report):
        if height(closing) <= room:
            break
    extras = [_table(chapter.table, console) for chapter in report.chapters if chapter.table]
    extras.append([line for chapter in report.chapters for line in _sentences(chapter)])
    opening: _Block = []
    for extra in extras:
        if height([*opening, *extra, *closing]) <= room:
            opening += extra
    _print([*opening, *closing], console)


def _closings(report: Report) -> Iterator[_Block]:
    """Give the findings with whole cautions, and then with ever fewer of their opening sentences."""
    glances = {glance.key: glance for glance in report.glances}
    for most in (None, *range(_MOST_OPENINGS, 0, -1)):
        block: _Block = []
        for chapter in report.chapters:
            if chapter.summaries:
                block.append(_text(chapter.title, "bold cyan"))
                block += (
                    _findings(glances[chapter.key]) if chapter.key in glances else _headlines(chapter, most)
                )
                block += _cautions(chapter) if most is None else _openings(chapter, most)
        block += [_text(f"Note: {notice}", "yellow") for notice in report.notices[:most]]
        if left_out := len(report.notices) - len(report.notices[:most]):
            block.append(_text(f"And {counted(left_out, 'more note')}.", "yellow"))
        yield [*block, _text(_POINTER, "dim")]


def _findings(glance: Glance) -> _Block:
    block = []
    for finding in glance.findings:
        block.append(_indented(finding.headline, "bold"))
        block += [_indented(sentence, depth=4) for sentence in figures_in_words(finding)]
    if sum(len(finding.labels) for finding in glance.findings) > 1:
        block.append(_indented(" ".join(". ".join(filter(None, ranking)) for ranking in glance.rankings)))
    return block


def _headlines(chapter: Chapter, most: int | None) -> _Block:
    shown = chapter.summaries[:most]
    block = [_indented(f"{summary.label} ({summary.scope}): {summary.headline}") for summary in shown]
    if left_out := len(chapter.summaries) - len(shown):
        block.append(_indented(f"And {left_out} more."))
    return block


def _cautions(chapter: Chapter) -> _Block:
    labels: dict[str, list[str]] = {}
    for summary in chapter.summaries:
        for caution in summary.cautions:
            labels.setdefault(caution, []).append(summary.label)
    block = []
    for caution, alike in labels.items():
        is_of_all = len(alike) == len(chapter.summaries)
        block += _caution(caution if is_of_all else f"{', '.join(alike)}: {caution}")
    return block


def _openings(chapter: Chapter, most: int) -> _Block:
    openings = caution_openings(chapter.summaries)
    if len(openings) > most:
        openings[most - 1] += f" (And {len(openings) - most} more.)"
    return [line for opening in openings[:most] for line in _caution(opening)]


def _caution(caution: str) -> _Block:
    words, *commands = caution.split("\n")
    lines = [_Command(_text(f"    {command}").plain) for command in commands]
    return [_indented(f"Caution: {words}", "yellow"), *lines]


def _sentences(chapter: Chapter) -> _Block:
    block: _Block = []
    for summary in chapter.summaries:
        if summary.findings:
            block += [_heading(summary), *map(_indented, summary.findings), Text()]
    return block


def _summary(summary: Summary) -> _Block:
    block = [_heading(summary), _indented(summary.headline, "bold")]
    for basis in summary.bases:
        block.append(
            _indented(f"{basis.words}: {basis.quantity.rounded} {basis.quantity.span}".strip() + ".")
        )
    for caution in summary.cautions:
        block += _caution(caution)
    return [*block, *map(_indented, summary.findings), Text()]


def _heading(summary: Summary) -> RenderableType:
    return _text(summary.label, "bold") + _text(f" ({summary.scope})", "not bold dim")


def _table(table: Table, console: Console) -> _Block:
    block: _Block = [_text(table.caption, "bold")]
    if len(table.lines) > 1 and _fits(wide := _wide(table), console):
        block.append(wide)
    else:
        block += _by_model(table, console)
    if table.notes:
        block.append(_text(" ".join(table.notes), "dim"))
    return [*block, Text()]


def _print(block: _Block, console: Console) -> None:
    for part in block:
        console.print(part, soft_wrap=isinstance(part, _Command))


def _indented(text: str, style: str = "", depth: int = 2) -> RenderableType:
    return Padding(_text(text, style), (0, 0, 0, depth), expand=False)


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


def _by_model(table: Table, console: Console) -> Iterator[RenderableType]:
    """For a table too wide to print whole: no digit may be cut off."""
    for name, group in groupby(table.lines, key=lambda line: line.labels[0]):
        lines = [Line(line.labels[1:], line.cells) for line in group]
        if len(lines) == 1:
            name, lines = ": ".join([name, *lines[0].labels]), [Line([], lines[0].cells)]
        yield _text(name, "cyan")
        if len(lines) > 1 and _fits(
            wide := _wide(replace(table, labels=table.labels[1:], lines=lines)), console
        ):
            yield wide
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
        yield grid
