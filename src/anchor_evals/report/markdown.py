"""The report as Markdown."""

import re

from anchor_evals.report.document import Chapter, Chart, Glance, Report, Summary, Table, cell_parts
from anchor_evals.report.wording import figures_in_words, trust_in_words
from anchor_evals.text.controls import escape_controls

# With ":" and "@" escaped, GitHub turns no address in a model's or a file's name into a link.
_MARKUP = re.compile(r"[\\`*_\[\]<>|&#~$!@]|:(?=\S)|^[-+=]|(?<=www)\.")


def escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", escape_controls(" ".join(text.split())))


def as_markdown(report: Report) -> str:
    """Give what the page shows at first, and then all that it folds."""
    blocks = ["# Reasoning to the answer, or from it?", "## At a glance"]
    for glance in report.glances:
        blocks += _glance(glance, report.chapter(glance.key))
    blocks += [f"> **Note.** {escape(notice)}" for notice in report.notices]
    blocks += _titled(report.overview) if report.overview else []
    for chapter in report.chapters:
        if chapter.table or chapter.summaries:
            blocks += [f"## {escape(chapter.title)}", escape(chapter.lead)]
        blocks += _chart(chapter.chart) if chapter.chart else []
        blocks += _titled(chapter.table) if chapter.table else []
        for summary in chapter.summaries:
            blocks += _summary(summary)
    blocks.append("# Further tables and figures")
    for chapter in report.chapters:
        for section in chapter.folded:
            blocks += [f"## {escape(chapter.title)}: {escape(section.title)}", escape(section.lead)]
            blocks += [block for chart in section.charts for block in _chart(chart)]
            blocks += [block for table in section.tables for block in _titled(table)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _glance(glance: Glance, chapter: Chapter) -> list[str]:
    items = []
    for finding in glance.findings:
        items.append(f"**{escape(finding.headline)}** {escape(' '.join(figures_in_words(finding)))}")
    rankings = [". ".join(filter(None, ranking)) for ranking in glance.rankings]
    items.append(f"In which model most? {escape(' '.join(rankings))}")
    items.append(f"Can it be trusted? {escape(trust_in_words(glance, chapter))}")
    return [f"### {escape(chapter.title)}", "\n".join(f"- {item}" for item in items)]


def _summary(summary: Summary) -> list[str]:
    return [
        f"### {escape(summary.label)}",
        f"{escape(summary.scope)}.",
        f"**{escape(summary.headline)}**",
        *(f"> **Caution.** {escape(caution)}" for caution in summary.cautions),
        "\n".join(f"- {escape(finding)}" for finding in summary.findings),
    ]


def _chart(chart: Chart) -> list[str]:
    return [f"![{escape(chart.caption)}](figures/{chart.key}.png)", escape(chart.caption)]


def _titled(table: Table) -> list[str]:
    return [f"### {escape(table.caption)}", _table(table), *map(escape, table.notes)]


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
