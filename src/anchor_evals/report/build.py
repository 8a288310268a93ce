"""From logs and probe results to a report. No model is called."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from anchor_evals.core.errors import InputError
from anchor_evals.experiments.anchoring.findings import summary as anchoring_summary
from anchor_evals.experiments.anchoring.findings.means import means_of
from anchor_evals.experiments.anchoring.findings.results import (
    CONTRASTS,
    TITLES,
    AnchoringResults,
    anchoring_results,
)
from anchor_evals.experiments.anchoring.findings.tables import COLUMNS, anchoring_sections
from anchor_evals.experiments.hints.findings import summary as hint_summary
from anchor_evals.experiments.hints.findings.results import HintResults, hint_results
from anchor_evals.experiments.hints.findings.tables import hint_sections
from anchor_evals.experiments.hints.table import UNHINTED
from anchor_evals.report import published
from anchor_evals.report.document import Line, Number, Report, Section, Summary, Table
from anchor_evals.report.forced import ForcedComparison, forced_sections
from anchor_evals.report.probes import ProbeResults, find_probe_results, probe_sections, read_probe_results
from anchor_evals.report.validity import counts, runs_sections, validity_sections
from anchor_evals.results.logs import find_logs
from anchor_evals.results.measures import forced_replies, without_forced
from anchor_evals.results.reading import Row, log_scores
from anchor_evals.results.rows import log_rows
from anchor_evals.results.runs import Run, assemble

Results = AnchoringResults | HintResults


@dataclass
class Inputs:
    runs: list[Run] = field(default_factory=list)
    probes: list[ProbeResults] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def read_sources(sources: Sequence[str]) -> Inputs:
    """Logs, folders of them, and folders of probe results. What cannot be read is named and skipped."""
    logs, probe_files, notices = [], [], []
    for source in sources:
        if "://" not in source and not Path(source).expanduser().exists():
            raise InputError(f"There is no log or folder {source}.")
        found = find_probe_results(source)
        probe_files += found
        try:
            logs += [log for log in find_logs([source]) if Path(log) not in found]
        except InputError as error:
            notices += [] if found else [f"Skipped: {error}"]
    inputs = read_logs(list(dict.fromkeys(logs)), log_rows)
    inputs.probes, unreadable = read_probe_results(list(dict.fromkeys(probe_files)))
    inputs.notices += notices + unreadable
    if not inputs.runs and not inputs.probes:
        raise InputError("\n".join(["There is nothing to report.", *inputs.notices]))
    return inputs


def read_logs(paths: Iterable[str], read: Callable[[str], Iterable[Row]]) -> Inputs:
    logs, skipped = [], []
    for path in paths:
        try:
            if log := log_scores(read(path)):
                logs.append(log)
            else:
                skipped.append(f"Skipped: {path} holds no finished sample.")
        except InputError as error:
            skipped.append(f"Skipped: {error}")
    runs, notices = assemble(logs)
    return Inputs(runs, notices=skipped + notices)


def build_report(inputs: Inputs, *, with_published: bool = False) -> Report:
    anchoring = [anchoring_results(run) for run in inputs.runs if run.experiment == "anchoring"]
    hints = [hint_results(run) for run in inputs.runs if run.experiment == "hints"]
    means = {table: means_of([it.run for it in anchoring], keys) for table, keys in COLUMNS.items()}
    results: list[Results] = [*anchoring, *hints]
    unforced = {it.run: _without_forced(it.run) for it in results if forced_replies(it.run).any()}
    comparisons = [ForcedComparison(it, unforced[it.run]) for it in results if it.run in unforced]
    summaries = [_summary(it, unforced.get(it.run)) for it in results]
    sections = [
        *anchoring_sections(anchoring, means, with_published),
        *hint_sections(hints),
        *probe_sections(inputs.probes),
        *([_published_hints()] if with_published and (hints or inputs.probes) else []),
        *forced_sections(comparisons, TITLES | CONTRASTS),
        *validity_sections(anchoring, hints),
        *runs_sections(inputs.runs),
    ]
    data = {
        "runs": [
            _run_data(it, summary, unforced.get(it.run))
            for it, summary in zip(results, summaries, strict=True)
        ],
        "means": means,
        "probes": [{"path": str(it.path), **it.data} for it in inputs.probes],
    }
    return Report(inputs.notices, summaries + [it.summary for it in inputs.probes], sections, data)


def _without_forced(run: Run) -> Results:
    if run.experiment == "hints":
        return hint_results(without_forced(run, baseline=UNHINTED))
    return anchoring_results(without_forced(run))


def _summary(results: Results, unforced: Results | None = None) -> Summary:
    """It says so where the headline depends on forced answers."""
    if isinstance(results, HintResults):
        summary = hint_summary.summarise(results)
    else:
        summary = anchoring_summary.summarise(results)
    headline = _summary(unforced).headline if unforced else summary.headline
    if headline == summary.headline:
        return summary
    finding = f"With the forced answers left unscored, the headline would be “{headline}”"
    return replace(summary, findings=[*summary.findings, finding])


def _run_data(results: Results, summary: Summary, unforced: Results | None) -> dict[str, Any]:
    run, unforced = results.run, unforced or results
    return {
        "label": run.label,
        "model": run.model,
        "experiment": run.experiment,
        "partial": bool(run.unfinished),
        "setup": {name.replace(" ", "_"): value for name, value in run.facets.items()},
        "logs": run.logs,
        "problems": len(run.families),
        "counts": counts(run),
        "summary": {name: value for name, value in asdict(summary).items() if name != "label"},
        **{part.name: getattr(results, part.name) for part in fields(results) if part.name != "run"},
        "without_forced": {"accuracy": unforced.accuracy, "contrasts": unforced.contrasts},
    }


def _published_hints() -> Section:
    lines = [Line([name], [Number(value)], "published") for name, value in published.HINT.items()]
    title = "Published figures on hints and probes"
    table = Table("published_hints", title, ["Figure"], ["Published (%)"], lines, [published.HINT_SOURCE])
    return Section("published", "Published", "For scale only: these are the paper's, on other data.", [table])
