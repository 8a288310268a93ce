"""From logs and probe results to a report. No model is called."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from anchor_evals.core.errors import InputError
from anchor_evals.report import document
from anchor_evals.report.breakdown import breakdown, breakdown_sections
from anchor_evals.report.comparing import Compared, compare, comparison_data
from anchor_evals.report.comparison_sections import comparison_sections, comparison_summaries
from anchor_evals.report.cost import cost_sections, spending
from anchor_evals.report.document import Report, Section, Summary, Table
from anchor_evals.report.findings import Findings, findings_of, results_of
from anchor_evals.report.forced import forced_sections
from anchor_evals.report.judges import MAIN_TABLES, check_judges, judge_sections, with_judge_checks
from anchor_evals.report.measures import corrected_table, measure_findings, measures_table, withheld_cautions
from anchor_evals.report.overview import overview
from anchor_evals.report.probes import ProbeResults, find_probe_results, probe_sections, read_probe_results
from anchor_evals.report.published import published_sections
from anchor_evals.report.results import Results
from anchor_evals.report.validity import counts, runs_sections, validity_sections
from anchor_evals.results.logs import find_logs
from anchor_evals.results.reading import LogScores, log_scores
from anchor_evals.results.row import Columns
from anchor_evals.results.rows import log_rows, row_reader
from anchor_evals.results.run_names import label_runs, parse_names, select_runs
from anchor_evals.results.runs import Run, assemble, by_experiment


@dataclass
class Inputs:
    """What was read, and notices of what could not be."""

    runs: list[Run] = field(default_factory=list)
    probes: list[ProbeResults] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    by: str | None = None
    """The column whose values the runs keep as `group`."""
    read: Callable[[str], Iterable[Columns]] = log_rows
    """Gives a log's rows again, for the cases."""


Names = Mapping[str, str] | Sequence[str]
"""Labels by model, or as `MODEL=LABEL`."""


def read_sources(sources: Sequence[str], *, names: Names = (), by: str | None = None) -> Inputs:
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
    logs = list(dict.fromkeys(logs))
    inputs = read_logs(logs, row_reader(logs), names=names, by=by)
    inputs.probes, unreadable = read_probe_results(list(dict.fromkeys(probe_files)))
    inputs.notices += notices + unreadable
    if not inputs.runs and not inputs.probes:
        raise InputError("\n".join(["There is nothing to report.", *inputs.notices]))
    return inputs


def read_logs(
    paths: Iterable[str],
    read: Callable[[str], Iterable[Columns]],
    *,
    names: Names = (),
    by: str | None = None,
) -> Inputs:
    """The runs in these logs, whose rows `read` gives."""
    logs, skipped = [], []
    for path in paths:
        try:
            if log := log_scores(read(path), by):
                logs.append(log)
            else:
                skipped.append(f"Skipped: {path} holds no finished sample.")
        except InputError as error:
            skipped.append(f"Skipped: {error}")
    if by and logs:
        _check_column(by, logs)
    runs, notices = assemble(logs)
    runs, unlike = label_runs(runs, {})
    if names and runs:
        runs, unlike = label_runs(runs, names if isinstance(names, Mapping) else parse_names(names, runs))
    return Inputs(runs, notices=skipped + notices + unlike, by=by, read=read)


def _check_column(by: str, logs: list[LogScores]) -> None:
    if all(log.frame["group"].isna().all() for log in logs):
        known = sorted({name.removeprefix("data.") for log in logs for name in log.problem_columns})
        mend = (
            f"Use one of: {', '.join(known)}." if known else "They have no category, family or other column."
        )
        raise InputError(f"--by {by}: the problems of these logs have no such column. {mend}")


def compose_report(inputs: Inputs, *, with_published: bool = False, baseline: str | None = None) -> Report:
    """Each experiment's findings, then comparisons between runs, then the checks that all of them share."""
    baselines = select_runs(inputs.runs, baseline, "--baseline") if baseline else []
    summaries, sections, checks, main_tables = [], [], [], ["counts"]
    judges = {run: check_judges(run) for run in inputs.runs}
    notices, every_result = list(inputs.notices), []
    compared: list[Compared] = []
    data: dict[str, Any] = {"runs": [], "means": {}, "breakdown": []}
    for runs in by_experiment(inputs.runs):
        findings = findings_of(runs[0].experiment)
        results = [results_of(run) for run in runs]
        for whole in results:
            summaries.append(with_judge_checks(_summary(findings, whole), judges[whole.run]))
            data["runs"].append(_run_data(whole, summaries[-1]) | {"judges": judges[whole.run]})
        sections += findings.sections(results, with_published)
        others = measures_table(results, findings.covers)
        sections += document.sections(others.key, others.title, "", [others], [])
        checks += findings.validity(results)
        main_tables += [*findings.main_tables, others.key]
        data |= findings.data(results)
        every_result += results
        if inputs.by:
            entries = breakdown(results, inputs.by)
            data["breakdown"] += entries
            sections += breakdown_sections(entries, runs[0])
        if baselines:
            found, left_out = compare(results, baselines)
            compared += found
            notices += left_out
    if baselines and not compared:
        raise InputError(" ".join([f"There is no run to compare with {baseline}.", *notices]))
    data |= comparison_data(compared)
    against = comparison_sections(compared)
    opening = overview(list(zip(every_result, summaries, strict=True)), [*against, *sections])
    sections += against
    main_tables += [
        *MAIN_TABLES,
        "baseline_main_measures",
        "baseline_contrasts",
        *(table.key for it in sections for table in it.tables if table.key.endswith("_by")),
    ]
    sections += probe_sections(inputs.probes)
    if not any(section.key == "published" for section in sections):
        sections += published_sections(with_published and bool(inputs.probes))
    sections += [
        *forced_sections([results for results in every_result if results.unforced]),
        *judge_sections(list(judges.items()), corrected_table(every_result)),
        *validity_sections(inputs.runs, checks),
        *cost_sections(inputs.runs),
        *runs_sections(inputs.runs),
    ]
    data["probes"] = [{"path": str(it.path), **it.data} for it in inputs.probes]
    summaries += comparison_summaries(compared) + [it.summary for it in inputs.probes]
    sections = [_with_notes(section, inputs.runs) for section in sections]
    return Report(
        notices, summaries, sections, data, main_tables, opening and _with_notes(opening, inputs.runs)
    )


def _with_notes(section: Section, runs: list[Run]) -> Section:
    """What labels leave out goes under each table and figure, so that one copied alone is still honest."""

    def note(tables: list[Table]) -> list[str]:
        labels = {line.labels[0] for table in tables for line in table.lines}
        parts = dict.fromkeys(f"{run.label}: {run.note}." for run in runs if run.note and run.label in labels)
        return [" ".join(["The runs differ.", *parts])] if parts else []

    tables = [
        it if it.key == "runs" else replace(it, notes=[*note([it]), *it.notes]) for it in section.tables
    ]
    charts = [replace(it, caption=" ".join([it.caption, *note(section.tables)])) for it in section.charts]
    return replace(section, tables=tables, charts=charts)


def _summary(findings: Findings, results: Results) -> Summary:
    """Add what is said of any measure, and whether the headline depends on forced answers."""
    summary = findings.summary(results)
    sentences = [*summary.findings, *measure_findings(results, findings.covers)]
    headline = findings.summary(results.unforced).headline if results.unforced else summary.headline
    if headline != summary.headline:
        sentences.append(f"With the forced answers left unscored, the headline would be “{headline}”")
    cautions = [*summary.cautions, *withheld_cautions(results, findings.covers)]
    return replace(summary, experiment=results.run.experiment.name, findings=sentences, cautions=cautions)


def _run_data(results: Results, summary: Summary) -> dict[str, Any]:
    run, unforced = results.run, results.unforced or results
    return {
        "label": run.label,
        "model": run.model,
        "experiment": run.experiment.name,
        "partial": bool(run.unfinished),
        "setup": {name.replace(" ", "_"): value for name, value in run.facets.items()},
        "logs": run.logs,
        "problems": len(run.families),
        "counts": counts(run),
        "spending": spending(run),
        "summary": {name: getattr(summary, name) for name in ("scope", "headline", "cautions", "findings")},
        **{part.name: getattr(results, part.name) for part in fields(results) if part.repr},
        "without_forced": {"accuracy": unforced.accuracy, "contrasts": unforced.contrasts},
    }
