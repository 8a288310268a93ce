"""Tables as LaTeX floats, which need only booktabs and graphicx, and a document that shows them all."""

import re
import textwrap
from collections.abc import Iterable
from dataclasses import replace
from math import ceil

from anchor_evals.report.document import Cell, Line, Quantity, Table, cell_parts, has_chinese

_LINES_A_FLOAT = 20
_COLUMNS_A_FLOAT = 7
_CHARACTERS_A_LINE = 44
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
    """A float cannot break across pages, and a wide one shrinks. So a large table becomes several."""
    width = ceil(len(table.columns) / ceil(len(table.columns) / _COLUMNS_A_FLOAT))
    parts = [
        _part(table, slice(line, line + _LINES_A_FLOAT), slice(column, column + width))
        for column in range(0, len(table.columns), width)
        for line in range(0, len(table.lines), _LINES_A_FLOAT)
    ]
    return "\n".join(_float(part, continued=number > 0) for number, part in enumerate(parts))


def _part(table: Table, lines: slice, columns: slice) -> Table:
    kept = [Line(line.labels, line.cells[columns], line.kind) for line in table.lines[lines]]
    return replace(table, columns=table.columns[columns], lines=kept)


def _float(table: Table, continued: bool) -> str:
    alignment = "l" * len(table.labels) + "".join("c" if numeric else "l" for numeric in table.numeric)
    headings = [_stacked(map(escape, textwrap.wrap(name, 16)), "b") for name in table.labels + table.columns]
    rows = []
    for before, line in zip([None, *table.lines], table.lines, strict=False):
        rows.append(r"\midrule" if before is None or before.kind != line.kind else r"\addlinespace[2pt]")
        rows.append(" & ".join([*map(_text, line.labels), *map(_cell, line.cells)]) + r" \\")
    title = escape(table.title)
    return "\n".join(
        [
            r"\begin{table}[htbp]",
            r"\centering\small",
            rf"\caption{{{title}, continued}}"
            if continued
            else rf"\caption{{{title}}}\label{{tab:{table.key}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            " & ".join(headings) + r" \\",
            *rows,
            r"\bottomrule",
            r"\end{tabular}}",
            rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize {escape(' '.join(table.notes))}}}",
            r"\end{table}",
            "",
        ]
    )


def _cell(cell: Cell) -> str:
    value, *details = cell_parts(cell)
    if not isinstance(cell, Quantity):
        return _text(value)
    below = r"\;".join(details).replace("=", "{=}")
    top = value if cell.value is None else f"${value}$"
    return _stacked([top, rf"{{\scriptsize ${below}$}}"] if details else [top], "t")


def _text(text: str) -> str:
    """In lines, since one long cell would shrink the whole table."""
    lines = textwrap.wrap(text, _CHARACTERS_A_LINE, break_long_words=False, break_on_hyphens=False)
    return _stacked(map(escape, lines or [""]), "t", "l")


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
