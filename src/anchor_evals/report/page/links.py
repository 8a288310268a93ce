"""Where a caution or a count leads on the page."""

from typing import Any, NamedTuple
from urllib.parse import urlencode

from anchor_evals.report.document import CaseLink, Caution, Line, Report, Summary
from anchor_evals.report.wording import counted


class Link(NamedTuple):
    """A place on the page."""

    address: str
    words: str


class Links:
    """Only to what the page has."""

    def __init__(self, report: Report, cases: list[dict[str, Any]]) -> None:
        self._titles = {table.key: table.title for table in report.tables}
        self._runs = {(run["experiment"], run["label"]): run for run in cases}

    def to_cases(self, cases: CaseLink | None) -> Link | None:
        """In the form of address that `cases.js` reads."""
        run = cases and self._runs.get((cases.experiment, cases.run))
        if not cases or not run:
            return None
        group = f"{cases.kind}/{cases.condition}" if cases.condition else cases.kind
        if not (held := run["held"].get(group)):
            return None
        address = urlencode({"experiment": run["experiment"], "run": run["label"], "show": group})
        total = run["totals"][group]
        words = counted(total, "case") if held == total else f"{held:,} of {total:,} cases"
        return Link(f"#cases?{address}", words)

    def from_cell(self, line: Line, column: str) -> Link | None:
        """Give a cell's cases, or else the place that explains it."""
        if cases := self.to_cases(line.cases.get(column)):
            return Link(cases.address, f"Read {cases.words}")
        return Link(f"#{line.places[column]}", "Read more") if column in line.places else None

    def from_caution(self, summary: Summary, text: str) -> list[Link]:
        """Its tables, by their headings, and then its cases."""
        caution = text if isinstance(text, Caution) else Caution(text)
        if not summary.experiment and caution is not text:
            return []
        links = [Link(f"#table-{key}", self._titles[key]) for key in caution.tables if key in self._titles]
        cases = self.to_cases(CaseLink(summary.experiment, summary.label, caution.kind, caution.condition))
        return [*links, cases] if cases else links
