"""One experiment's runs, and all that the report says of them."""

from dataclasses import dataclass, fields, replace
from typing import Any

from anchor_evals.report import document
from anchor_evals.report.breakdown import breakdown, breakdown_sections
from anchor_evals.report.captions import captioned
from anchor_evals.report.comparing import Compared, compare
from anchor_evals.report.comparison_sections import comparison_sections, comparison_summaries
from anchor_evals.report.cost import cost_sections, spending
from anchor_evals.report.document import Basis, Chapter, Glance, Section, Summary
from anchor_evals.report.findings import Findings, findings_of, name_of, results_of
from anchor_evals.report.forced import forced_sections
from anchor_evals.report.glances import Contender, glance_at, leading_bases
from anchor_evals.report.judges import JudgeChecks, check_judges, judge_sections, with_judge_checks
from anchor_evals.report.measures import corrected_table, measure_findings, measures_table, withheld_cautions
from anchor_evals.report.results import Results
from anchor_evals.report.validity import counts, runs_sections, validity_sections
from anchor_evals.results.runs import SETUP, Run, differing


@dataclass(frozen=True)
class Study:
    """The runs of one experiment. Each list has an entry for each run, except `compared` and the last two."""

    runs: list[Run]
    findings: Findings
    results: list[Results]
    judges: list[JudgeChecks]
    summaries: list[Summary]
    compared: list[Compared]
    notices: list[str]
    """Of the runs that could not be compared with the baseline."""
    breakdown: list[dict[str, Any]]
    """Its entries under that key of report.json."""

    @property
    def key(self) -> str:
        """The key of its chapter."""
        return f"experiment-{self.runs[0].experiment.name}"

    def chapter(self, with_published: bool) -> Chapter:
        """Give its own tables and figures."""
        others = measures_table(self.results, self.findings.covers)
        sections = [
            *self.findings.sections(self.results, with_published),
            *document.sections(others.key, others.title, "", [others], []),
            *(breakdown_sections(self.breakdown, self.runs[0]) if self.breakdown else []),
        ]
        every_key = [table.key for section in sections for table in section.tables]
        return Chapter(
            self.key,
            name_of(self.runs[0].experiment),
            self.findings.question,
            captioned(sections, self.runs),
            self.summaries,
            (*self.findings.main_tables, *every_key),
        )

    @property
    def bases(self) -> list[Basis]:
        """The figures by which its runs are compared first."""
        return leading_bases(self.summaries) or self.summaries[0].bases

    def comparisons(self) -> list[Section]:
        """Give its lines of the tables against the baseline."""
        return captioned(comparison_sections(self.compared, self.bases), self.runs)

    def comparison_summaries(self) -> list[Summary]:
        """Say how each run differs from the baseline."""
        return comparison_summaries(self.compared, self.bases)

    def checks(self) -> list[Section]:
        """Give its lines of the tables that say how far the figures can be believed."""
        sections = [
            *validity_sections(self.runs, self.findings.validity(self.results)),
            *judge_sections(list(zip(self.runs, self.judges, strict=True)), corrected_table(self.results)),
            *forced_sections([results for results in self.results if results.unforced]),
        ]
        return captioned(sections, self.runs)

    def records(self) -> list[Section]:
        """Give its lines of the tables of cost and settings."""
        return captioned([*cost_sections(self.runs), *runs_sections(self.runs)], self.runs)

    def glance(self) -> Glance:
        """Give its part of the first screen."""
        keys = {basis.key for summary in self.summaries for basis in summary.bases}
        changes = {change.runs[1]: change for compared in self.compared for change in compared.differences}
        contenders = []
        for results, summary in zip(self.results, self.summaries, strict=True):
            bases = [*(basis for key in keys for basis in results.basis(key)), *summary.bases]
            contender = Contender(summary, {basis.key: basis.quantity for basis in bases})
            if change := changes.get(results.run):
                contender = replace(contender, baseline=change.runs[0].label, changes=change.figures)
            contenders.append(contender)
        totals = [counts(run) for run in self.runs]
        unscored, scored = (sum(total[name] for total in totals) for name in ("unscored", "scored"))
        unlike = [name for name in differing(self.runs) if name in SETUP]
        return glance_at(self.key, contenders, unlike, unscored, scored + unscored)

    def run_data(self) -> list[dict[str, Any]]:
        """Give its entries under `runs` in report.json."""
        return list(map(_run_data, self.results, self.summaries, self.judges))


def study_of(runs: list[Run], baselines: list[Run], by: str | None) -> Study:
    """Measure the runs of one experiment, compare them with any baseline, and group them by any column."""
    findings = findings_of(runs[0].experiment)
    results, judges = list(map(results_of, runs)), list(map(check_judges, runs))
    summaries = []
    for of_run, checks in zip(results, judges, strict=True):
        summaries.append(with_judge_checks(_summary(findings, of_run), of_run.run, checks))
    compared, notices = compare(results, baselines) if baselines else ([], [])
    entries = breakdown(results, by) if by else []
    return Study(runs, findings, results, judges, summaries, compared, notices, entries)


def _summary(findings: Findings, results: Results) -> Summary:
    """Add what is said of any measure, and whether the headline depends on forced answers."""
    summary = findings.summary(results)
    sentences = [*summary.findings, *measure_findings(results, findings.covers)]
    headline = findings.summary(results.unforced).headline if results.unforced else summary.headline
    if headline != summary.headline:
        sentences.append(f"With the forced answers left unscored, the headline would be “{headline}”")
    return replace(
        summary,
        experiment=results.run.experiment.name,
        findings=sentences,
        cautions=[*summary.cautions, *withheld_cautions(results, findings.covers)],
        bases=summary.bases or _main_bases(findings, results),
    )


def _main_bases(findings: Findings, results: Results) -> list[Basis]:
    """An experiment that writes no headline is summed up by its first main measure, or else contrast."""
    if findings.summary is not Findings.summary:
        return []
    main = [key for key, measured in results.measures.items() if measured.measure.main]
    return [basis for key in [*main, *results.contrasts] for basis in results.basis(key)][:1]


def _run_data(results: Results, summary: Summary, judges: JudgeChecks) -> dict[str, Any]:
    run, unforced = results.run, results.unforced or results
    words = {name: getattr(summary, name) for name in ("scope", "headline", "cautions", "findings")}
    return {
        "label": run.label,
        "model": run.model,
        "experiment": run.experiment.name,
        "partial": bool(run.unfinished),
        "setup": {name.replace(" ", "_"): value for name, value in run.facets.items()},
        "logs": run.logs,
        "problems": len(run.families),
        "counts": counts(run),
        "faulty_rows": run.faulty_rows,
        "spending": spending(run),
        "summary": words | {"rests_on": [basis.key for basis in summary.bases]},
        **{part.name: getattr(results, part.name) for part in fields(results) if part.repr},
        "without_forced": {"accuracy": unforced.accuracy, "contrasts": unforced.contrasts},
        "judges": judges,
    }
