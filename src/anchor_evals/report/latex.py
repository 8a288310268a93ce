"""Tables as LaTeX floats, which need only booktabs and graphicx, and a document that shows them all."""

import re
import textwrap
from collections.abc import Iterable
from dataclasses import replace
from math import ceil

from anchor_evals.report.document import Cell, Line, Quantity, Table, cell_parts, has_chinese

# Sizes are in points, and err on the wide side. Common two-column templates are at least this wide.
_COLUMN_WIDTH = 230
_PAGE_WIDTH = 450
_LETTER_WIDTH = 4.7
_SMALL_DIGIT_WIDTH = 3.5
_GAP = 8
_MOST_TEXT_LINES = 38
"""Of a float's body, so that it fits on a page with its caption and notes."""
_HEADING_CHARACTERS = 12
_CELL_CHARACTERS = (36, 28, 22, 16)
"""Words are wrapped at the first of these at which the table fits."""
_ESCAPES = str.maketrans(
    {
        **{character: "\\" + character for character in "&%$#_{}"},
        # After \\ or a rule, these would be read as its arguments.
        **{character: "{" + character + "}" for character in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "|": r"\textbar{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "`": r"\textasciigrave{}",
        "−": "$-$",
        "“": "``",
        "”": "''",
    }
)


def escape(text: str) -> str:
    printable = "".join(character for character in " ".join(text.split()) if character.isprintable())
    # Two hyphens would join into a dash.
    return re.sub("-(?=-)", "-{}", printable.translate(_ESCAPES))


def as_latex(table: Table) -> str:
    """Give floats in which the type keeps its size: a wide table spans both columns, or becomes several."""
    for count in range(1, len(table.columns) + 1):
        width = ceil(len(table.columns) / count)
        parts = [_part(table, slice(start, start + width)) for start in range(0, len(table.columns), width)]
        if all(_width(part, _CELL_CHARACTERS[-1]) <= _PAGE_WIDTH for part in parts):
            break
    floats: list[str] = []
    for part in parts:
        fitting = [most for most in _CELL_CHARACTERS if _width(part, most) <= _PAGE_WIDTH]
        characters = fitting[0] if fitting else _CELL_CHARACTERS[-1]
        # Floats of two kinds can pass each other, so all parts are of one.
        is_wide = len(parts) > 1 or _width(part, characters) > _COLUMN_WIDTH
        for lines in _pages(part, characters):
            floats.append(_float(replace(part, lines=lines), characters, is_wide, continued=bool(floats)))
    return "\n".join(floats)


def _part(table: Table, columns: slice) -> Table:
    kept = [Line(line.labels, line.cells[columns], line.kind) for line in table.lines]
    return replace(table, columns=table.columns[columns], lines=kept)


def _pages(table: Table, characters: int) -> list[list[Line]]:
    """A float cannot break across pages."""
    pages: list[list[Line]] = [[]]
    used = 0
    for line in table.lines:
        height = max(len(_lines(cell, characters)) for cell in [*line.labels, *line.cells])
        if used and used + height > _MOST_TEXT_LINES:
            pages.append([])
            used = 0
        pages[-1].append(line)
        used += height
    return pages


def _width(table: Table, characters: int) -> float:
    """Estimate how wide LaTeX sets the table, with its words wrapped at this many characters."""
    total = 0.0
    columns = zip(*([*line.labels, *line.cells] for line in table.lines), strict=True)
    for heading, cells in zip(table.labels + table.columns, columns, strict=False):
        widths = [_LETTER_WIDTH * len(text) for text in _heading_lines(heading)]
        for cell in cells:
            first, *rest = _lines(cell, characters)
            letter = _SMALL_DIGIT_WIDTH if isinstance(cell, Quantity) else _LETTER_WIDTH
            widths += [_LETTER_WIDTH * len(first), *(letter * len(text) for text in rest)]
        total += max(widths) + _GAP
    return total


def _float(table: Table, characters: int, is_wide: bool, continued: bool) -> str:
    alignment = "l" * len(table.labels) + "".join("c" if numeric else "l" for numeric in table.numeric)
    headings = []
    for name, side in zip(table.labels + table.columns, alignment, strict=True):
        headings.append(_stacked(map(escape, _heading_lines(name)), "b", side))
    rows = []
    for before, line in zip([None, *table.lines], table.lines, strict=False):
        rows.append(r"\midrule" if before is None or before.kind != line.kind else r"\addlinespace[2pt]")
        rows.append(" & ".join(_cell(cell, characters) for cell in [*line.labels, *line.cells]) + r" \\")
    title, kind = escape(table.caption), "table*" if is_wide else "table"
    caption = (
        rf"\caption{{{title}, continued}}" if continued else rf"\caption{{{title}}}\label{{tab:{table.key}}}"
    )
    return "\n".join(
        [
            rf"\begin{{{kind}}}[htbp]",
            rf"\centering\small\setlength{{\tabcolsep}}{{{_GAP // 2}pt}}",
            caption,
            # Only a page that is narrower than two columns makes it shrink.
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            " & ".join(headings) + r" \\",
            *rows,
            r"\bottomrule",
            r"\end{tabular}}",
            rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize {escape(' '.join(table.notes))}}}",
            rf"\end{{{kind}}}",
            "",
        ]
    )


def _heading_lines(heading: str) -> list[str]:
    return textwrap.wrap(heading, _HEADING_CHARACTERS, break_long_words=False) or [""]


def _lines(cell: Cell, characters: int) -> list[str]:
    """Give a figure above its interval and its n, and words in lines."""
    parts = cell_parts(cell)
    if isinstance(cell, Quantity):
        return parts
    # Only a word that would widen the table on its own is broken.
    return [
        line[start : start + _CELL_CHARACTERS[0]]
        for line in textwrap.wrap(parts[0], characters, break_long_words=False, break_on_hyphens=False)
        for start in range(0, len(line), _CELL_CHARACTERS[0])
    ] or [""]


def _cell(cell: Cell, characters: int) -> str:
    lines = _lines(cell, characters)
    if not isinstance(cell, Quantity):
        return _stacked(map(escape, lines), "t", "l")
    value, *details = lines
    below = [rf"{{\scriptsize ${detail.replace('=', '{=}')}$}}" for detail in details]
    return _stacked([value if cell.value is None else f"${value}$", *below], "t")


def _stacked(parts: Iterable[str], anchor: str, alignment: str = "c") -> str:
    first, *rest = parts
    body = r"\\[-2pt]".join([first, *rest])
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}{alignment}@{{}}}}{body}\end{{tabular}}" if rest else first


def as_document(tables: dict[str, str]) -> str:
    """From each table's source by file name. With Chinese in any, it needs XeLaTeX."""
    chinese = any(map(has_chinese, tables.values()))
    return "\n".join(
        [
            f"% !TeX program = {'xelatex' if chinese else 'pdflatex'}",
            r"\documentclass{article}",
            r"\usepackage[margin=2cm]{geometry}",
            r"\usepackage{booktabs,graphicx}",
            r"\usepackage{xeCJK}" if chinese else r"\usepackage[T1]{fontenc}\usepackage{lmodern}",
            r"\begin{document}",
            *(rf"\input{{{name}}}\clearpage" for name in tables),
            r"\end{document}",
            "",
        ]
    )
