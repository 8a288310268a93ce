"""From logs and probe results to a report. No model is called."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from anchor_evals.core.errors import InputError
from anchor_evals.report.captions import joined_sections
from anchor_evals.report.comparing import comparison_data
from anchor_evals.report.comparison_sections import comparison_chapter
from anchor_evals.report.document import Chapter, Report
from anchor_evals.report.overview import overview_table
from anchor_evals.report.probes import (
    ProbeResults,
    find_probe_results,
    probe_chapter,
    probe_glance,
    read_probe_results,
)
from anchor_evals.report.published import published_sections
from anchor_evals.report.studies import Study, study_of
from anchor_evals.report.validity import VALIDITY_LEAD
from anchor_evals.results.logs import ForeignLogError, find_logs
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
    paths: list[str] = field(default_factory=list)
    """The files and folders that were tried."""
    unread: list[str] = field(default_factory=list)
    """Those that may hold a run of ours, but gave none. Each has a notice too."""


Names = Mapping[str, str] | Sequence[str]
"""Labels by model, or as `MODEL=LABEL`."""


def read_sources(sources: Sequence[str], *, names: Names = (), by: str | None = None) -> Inputs:
    """Logs, folders of them, and folders of probe results. What cannot be read is named and skipped."""
    logs, probe_files, notices, unread = [], [], [], []
    for source in sources:
        if "://" not in source and not Path(source).expanduser().exists():
            raise InputError(f"There is no log or folder {source}.")
        found = find_probe_results(source)
        probe_files += found
        try:
            logs += [log for log in find_logs([source]) if Path(log) not in found]
        except InputError as error:
            if not found:
                notices.append(f"Skipped: {error}")
                unread.append(source)
    logs = list(dict.fromkeys(logs))
    inputs = read_logs(logs, row_reader(logs), names=names, by=by)
    inputs.probes, unreadable = read_probe_results(list(dict.fromkeys(probe_files)))
    inputs.notices += notices + unreadable
    inputs.unread += unread
    named = [str(Path(source).expanduser().absolute()) for source in sources if "://" not in source]
    inputs.paths += [*named, *map(str, probe_files)]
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
    paths, logs, skipped, unread = list(paths), [], [], []
    for path in paths:
        try:
            if log := log_scores(read(path), by):
                logs.append(log)
            else:
                skipped.append(f"Skipped: {path} holds no finished sample.")
                unread.append(path)
        except InputError as error:
            skipped.append(f"Skipped: {error}")
            if not isinstance(error, ForeignLogError):
                unread.append(path)
    if by and logs:
        _check_column(by, logs)
    runs, notices = assemble(logs)
    runs, unlike = label_runs(runs, {})
    if names and runs:
        runs, unlike = label_runs(runs, names if isinstance(names, Mapping) else parse_names(names, runs))
    return Inputs(runs, notices=skipped + notices + unlike, by=by, read=read, paths=paths, unread=unread)


def _check_column(by: str, logs: list[LogScores]) -> None:
    if all(log.frame["group"].isna().all() for log in logs):
        known = sorted({name.removeprefix("data.") for log in logs for name in log.problem_columns})
        mend = (
            f"Use one of: {', '.join(known)}." if known else "They have no category, family or other column."
        )
        raise InputError(f"--by {by}: the problems of these logs have no such column. {mend}")


def compose_report(inputs: Inputs, *, with_published: bool = False, baseline: str | None = None) -> Report:
    """Give each experiment's findings, then comparisons and probes, and then the checks on all of them."""
    baselines = select_runs(inputs.runs, baseline, "--baseline") if baseline else []
    studies = [study_of(runs, baselines, inputs.by) for runs in by_experiment(inputs.runs)]
    notices = [*inputs.notices, *(notice for study in studies for notice in study.notices)]
    compared = [compared for study in studies for compared in study.compared]
    if baselines and not compared:
        raise InputError(" ".join([f"There is no run to compare with {baseline}.", *notices]))

    chapters = [study.chapter(with_published) for study in studies]
    comparisons = joined_sections([section for study in studies for section in study.comparisons()])
    checks = joined_sections([section for study in studies for section in study.checks()])
    records = joined_sections([section for study in studies for section in study.records()])
    if not any(section.key == "published" for chapter in chapters for section in chapter.sections):
        records += published_sections(with_published and bool(inputs.probes))
    chapters += [
        comparison_chapter(
            [summary for study in studies for summary in study.comparison_summaries()], comparisons
        ),
        probe_chapter(inputs.probes),
        Chapter("validity", "Validity", VALIDITY_LEAD, checks, open_keys=("counts",)),
        Chapter("records", "Cost and settings", "", records),
    ]

    glances = [study.glance() for study in studies]
    if inputs.probes:
        glances.append(probe_glance(inputs.probes))
    runs = [run for study in studies for run in zip(study.results, study.summaries, strict=True)]
    return Report(
        chapters=[chapter for chapter in chapters if chapter.sections or chapter.summaries],
        notices=notices,
        data=_data(studies, inputs.probes) | comparison_data(compared),
        glances=glances,
        overview=overview_table(runs),
        paths=inputs.paths,
    )


def _data(studies: list[Study], probes: list[ProbeResults]) -> dict[str, Any]:
    data: dict[str, Any] = {"runs": [], "means": {}, "breakdown": []}
    for study in studies:
        data["runs"] += study.run_data()
        data["breakdown"] += study.breakdown
        data |= study.findings.data(study.results)
    return data | {"probes": [{"path": str(probe.path), **probe.data} for probe in probes]}
