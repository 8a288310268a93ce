"""From logs and probe results to a report. No model is called."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from anchor_evals.core.errors import InputError
from anchor_evals.report.document import Report, Summary
from anchor_evals.report.findings import Findings, Results
from anchor_evals.report.forced import forced_sections
from anchor_evals.report.probes import ProbeResults, find_probe_results, probe_sections, read_probe_results
from anchor_evals.report.published import published_sections
from anchor_evals.report.validity import counts, runs_sections, validity_sections
from anchor_evals.results.logs import find_logs
from anchor_evals.results.measures import forced_replies
from anchor_evals.results.reading import log_scores
from anchor_evals.results.rows import log_rows
from anchor_evals.results.runs import Run, assemble, by_experiment
from anchor_evals.results.samples import ReplyRow


@dataclass
class Inputs:
    """What was read, and notices of what could not be."""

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


def read_logs(paths: Iterable[str], read: Callable[[str], Iterable[ReplyRow]]) -> Inputs:
    """The runs in these logs, whose rows `read` gives."""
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
    """Each experiment's findings, and then the checks that all of them share."""
    summaries, sections, checks, forced, main_tables = [], [], [], [], ["counts"]
    data: dict[str, Any] = {"runs": [], "means": {}}
    for runs in by_experiment(inputs.runs):
        findings = runs[0].experiment.findings()
        results = [findings.results(run) for run in runs]
        for whole in results:
            unforced = None
            if forced_replies(whole.run).any():
                unforced = findings.results(findings.without_forced(whole.run))
                forced.append((whole, unforced))
            summaries.append(_summary(findings, whole, unforced))
            data["runs"].append(_run_data(whole, summaries[-1], unforced))
        sections += findings.sections(results, with_published)
        checks += findings.validity(results)
        main_tables += findings.main_tables
        data |= findings.data(results)
    sections += probe_sections(inputs.probes)
    if not any(section.key == "published" for section in sections):
        sections += published_sections(with_published and bool(inputs.probes))
    sections += [
        *forced_sections(forced),
        *validity_sections(inputs.runs, checks),
        *runs_sections(inputs.runs),
    ]
    data["probes"] = [{"path": str(it.path), **it.data} for it in inputs.probes]
    return Report(
        inputs.notices, summaries + [it.summary for it in inputs.probes], sections, data, main_tables
    )


def _summary(findings: Findings, results: Results, unforced: Results | None) -> Summary:
    """It says so where the headline depends on forced answers."""
    summary = findings.summary(results)
    headline = findings.summary(unforced).headline if unforced else summary.headline
    if headline == summary.headline:
        return summary
    finding = f"With the forced answers left unscored, the headline would be “{headline}”"
    return replace(summary, findings=[*summary.findings, finding])


def _run_data(results: Results, summary: Summary, unforced: Results | None) -> dict[str, Any]:
    run, unforced = results.run, unforced or results
    return {
        "label": run.label,
        "model": run.model,
        "experiment": run.experiment.name,
        "partial": bool(run.unfinished),
        "setup": {name.replace(" ", "_"): value for name, value in run.facets.items()},
        "logs": run.logs,
        "problems": len(run.families),
        "counts": counts(run),
        "summary": {name: value for name, value in asdict(summary).items() if name != "label"},
        **{part.name: getattr(results, part.name) for part in fields(results) if part.name != "run"},
        "without_forced": {"accuracy": unforced.accuracy, "contrasts": unforced.contrasts},
    }
