"""The report in Python: `anchor_evals.build_report`."""

import html
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from anchor_evals.core.errors import InputError
from anchor_evals.report import build
from anchor_evals.report.cases import MOST_CASES, collect_cases
from anchor_evals.report.document import Report, Summary
from anchor_evals.report.figures import house_style
from anchor_evals.report.output import long_frame, write_report
from anchor_evals.results.logs import location
from anchor_evals.results.rows import Logs, flattened


class BuiltReport:
    """The findings of `anchor-evals report`. In a notebook it shows itself as the page."""

    def __init__(self, report: Report, inputs: build.Inputs) -> None:
        self._report, self._inputs = report, inputs

    @property
    def summaries(self) -> list[Summary]:
        """Each with a `label`, `scope`, `headline`, `cautions` and `findings`."""
        return self._report.summaries

    @property
    def notices(self) -> list[str]:
        """What was skipped, and which runs were kept apart."""
        return self._report.notices

    @property
    def data(self) -> dict[str, Any]:
        """The estimates under the names of report.json, as shares from 0 to 1."""
        return self._report.data

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """By key, as the CSV files have them: one figure a row, in per cent. `attrs` has title and notes."""
        frames = {}
        for table in self._report.tables:
            frames[table.key] = long_frame(table).infer_objects()
            frames[table.key].attrs = {"title": table.caption, "notes": table.notes}
        return frames

    @cached_property
    def figures(self) -> dict[str, Figure]:
        """By key."""
        with house_style():
            return {chart.key: chart.draw() for chart in self._report.charts}

    def write(self, folder: str | Path, *, cases: int = MOST_CASES) -> list[str]:
        """Write what `--out` does, and return any warnings about the figures."""
        shown = collect_cases(self._inputs.runs, self._inputs.read, cases) if cases else []
        return write_report(self._report, shown, Path(folder))

    def __repr__(self) -> str:
        lines = [f"Note: {notice}" for notice in self.notices]
        for summary in self.summaries:
            lines.append(f"{summary.label}: {summary.headline}")
            lines += [
                f"  {basis.words}: {basis.quantity.rounded} {basis.quantity.span}" for basis in summary.bases
            ]
            lines += [f"  Caution: {caution}" for caution in summary.cautions]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        # Without cases, so that a shared notebook holds no replies.
        with TemporaryDirectory() as folder:
            self.write(folder, cases=0)
            page = html.escape(Path(folder, "index.html").read_text(encoding="utf-8"))
        # A frame keeps the page's style away from the notebook.
        look = 'title="Report" style="width: 100%; height: 44rem; border: 0"'
        return f'<iframe {look} sandbox="allow-scripts allow-downloads" srcdoc="{page}"></iframe>'


def build_report(
    *logs: Logs,
    baseline: str | None = None,
    names: Mapping[str, str] | None = None,
    by: str | None = None,
    published: bool = False,
) -> BuiltReport:
    """Tables and figures from stored logs. No model is called.

    Args:
        logs: Logs, folders of logs or of probe results, or what `eval` and `eval_set` return. They are read
            from their files, so write a log that you have changed first.
        baseline: The model that the others are compared with.
        names: Labels by model. They also set the order.
        by: `category`, `family` or a column of your problems, to break the results down by.
        published: Show the papers' figures beside yours.
    """
    sources = [location(log) for log in flattened(logs)]
    if not sources or not all(sources):
        raise InputError("build_report needs logs that are stored in files. Use write_eval_log first.")
    inputs = build.read_sources(sources, names=names or {}, by=by)
    return BuiltReport(build.compose_report(inputs, with_published=published, baseline=baseline), inputs)
