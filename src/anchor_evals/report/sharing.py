"""A report as it is written to files that others will read."""

from dataclasses import replace
from functools import partial

from anchor_evals.report.document import Caution, Chapter, Line, Report, Section, Summary, Table
from anchor_evals.text.paths import without_folders


def for_sharing(report: Report) -> Report:
    """Take local folders out of its sentences and tables. A command then runs from its log's folder."""
    plain = partial(without_folders, paths=report.paths)

    def shared_line(line: Line) -> Line:
        return replace(line, cells=[plain(cell) if isinstance(cell, str) else cell for cell in line.cells])

    def shared_table(table: Table) -> Table:
        return replace(table, lines=list(map(shared_line, table.lines)), notes=list(map(plain, table.notes)))

    def shared_section(section: Section) -> Section:
        charts = [replace(chart, caption=plain(chart.caption)) for chart in section.charts]
        return replace(section, tables=list(map(shared_table, section.tables)), charts=charts)

    def shared_caution(caution: str) -> str:
        return caution.reworded(plain(caution)) if isinstance(caution, Caution) else plain(caution)

    def shared_summary(summary: Summary) -> Summary:
        cautions = list(map(shared_caution, summary.cautions))
        return replace(summary, cautions=cautions, findings=list(map(plain, summary.findings)))

    def shared_chapter(chapter: Chapter) -> Chapter:
        sections, summaries = map(shared_section, chapter.sections), map(shared_summary, chapter.summaries)
        return replace(chapter, sections=list(sections), summaries=list(summaries))

    return replace(
        report,
        chapters=list(map(shared_chapter, report.chapters)),
        notices=list(map(plain, report.notices)),
        glances=[replace(glance, doubts=list(map(plain, glance.doubts))) for glance in report.glances],
        overview=shared_table(report.overview) if report.overview else None,
    )
