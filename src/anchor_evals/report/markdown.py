"""The report as Markdown."""

import re

from anchor_evals.report.document import Report, Section, Table, cell_parts
from anchor_evals.text.controls import escape_controls

# With ":" and "@" escaped, GitHub turns no address in a model's or a file's name into a link.
_MARKUP = re.compile(r"[\\`*_\[\]<>|&#~$!@]|:(?=\S)|^[-+=]|(?<=www)\.")


def escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", escape_controls(" ".join(text.split())))


def as_markdown(report: Report) -> str:
    blocks = ["# Reasoning to the answer, or from it?"]
    blocks += _section(report.overview) if report.overview else []
    blocks += [f"> **Note.** {escape(notice)}" for notice in report.notices]
    for summary in report.summaries:
        blocks += [f"## {escape(summary.label)}", f"{escape(summary.scope)}."]
        blocks += [f"**{escape(summary.headline)}**"]
        blocks += [f"> **Caution.** {escape(caution)}" for caution in summary.cautions]
        blocks += ["\n".join(f"- {escape(finding)}" for finding in summary.findings)]
    for section in report.sections:
        blocks += _section(section)
    return "\n\n".join(filter(None, blocks)) + "\n"


def _section(section: Section) -> list[str]:
    blocks = [f"## {escape(section.title)}", escape(section.lead)]
    blocks += [f"![{escape(chart.caption)}](figures/{chart.key}.png)" for chart in section.charts]
    for table in section.tables:
        blocks += [f"### {escape(table.title)}", _table(table), *map(escape, table.notes)]
    return blocks


def _table(table: Table) -> str:
    rule = ["---"] * len(table.labels) + ["---:" if numeric else "---" for numeric in table.numeric]
    rows = [[escape(heading) for heading in table.labels + table.columns], rule]
    for line in table.lines:
        cells = [
            escape(cell) if isinstance(cell, str) else " ".join(cell_parts(cell))
            for cell in [*line.labels, *line.cells]
        ]
        rows.append(cells)
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
