"""An experiment's part of the report. The defaults give its accuracy, contrasts and other measures."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from anchor_evals.report import run_wording, wording
from anchor_evals.report.badges import outcome
from anchor_evals.report.document import Badge, Line, Passage, Section, Summary, Table, percent, sections
from anchor_evals.report.kinds import CaseKind
from anchor_evals.report.results import Results, measure_run
from anchor_evals.results.experiment import Experiment
from anchor_evals.results.measures.declared import AnyMeasure
from anchor_evals.results.plugins import Part
from anchor_evals.results.runs import Run


def _summary(results: Results) -> Summary:
    run = results.run
    effects = [
        wording.effect(contrast, name.replace("_minus_", ", against ") + ",")
        for name, contrast in results.contrasts.items()
    ]
    headline = "Accuracy by condition." if results.accuracy else wording.NOTHING_SCORED
    return Summary(run.label, run_wording.scope(run), headline, run_wording.cautions(run), effects)


def _sections(results: list[Results], with_published: bool) -> list[Section]:
    name = results[0].run.experiment.name
    lines = []
    for of_run in results:
        lines += [Line([of_run.run.label, key], [percent(rate)]) for key, rate in of_run.accuracy.items()]
    table = Table(
        name, "Accuracy by condition", ["Model", "Condition"], ["Accuracy"], lines, [wording.INTERVALS]
    )
    return sections(name, "Accuracy", "", [table], [])


@dataclass(frozen=True)
class Findings(Part):
    """How an experiment's runs become sentences, tables and cases."""

    name: str = ""
    """What the menu and every caption call the experiment, in a word or two. By default, its own name."""
    question: str = ""
    """What the experiment asks, in one plain sentence."""
    results: Callable[[Results], Results] = lambda measured: measured
    """Adds what it needs to a run's declared measures, such as curves and counts."""
    summary: Callable[[Any], Summary] = _summary
    """From one run's results."""
    sections: Callable[[list[Any], bool], list[Section]] = _sections
    """From the results of all its runs, and whether to show published figures.

    The page shows their first chart and one table, and folds the rest.
    """
    covered: Sequence[AnyMeasure] = ()
    """The measures that those sections give. Any other goes in a table of measures."""
    validity: Callable[[list[Any]], list[Table]] = lambda results: []
    """Its tables in the validity panel."""
    data: Callable[[list[Any]], dict[str, Any]] = lambda results: {}
    """Further entries of report.json."""
    without_forced: Callable[[Run], Run] = Run.without_forced
    """Leaves forced answers unscored, and empties whatever was compared with one."""
    titles: Mapping[str, str] = field(default_factory=dict)
    """Of its conditions and contrasts."""
    title_from_key: Callable[[str], str] = lambda key: key.replace("_minus_", " − ")
    """For those that `titles` lacks, such as the ones that a run's arguments name."""
    main_tables: tuple[str, ...] = ()
    """The first of these that the report has is the experiment's one open table. By default, its first."""
    filters: Mapping[str, CaseKind] = field(default_factory=dict)
    """Its own kinds of case, by name."""
    counterparts: Mapping[str, str] = field(default_factory=dict)
    """By condition, the one that a case shows beside it. Otherwise that is the first."""
    badges: Callable[[Any], list[Badge]] = outcome
    """What a case says of a reply's row, beginning with how it scored."""
    passage: Callable[[list[Any]], Passage | None] = lambda rows: None
    """From a case's rows, a shaded text to show above its replies."""
    shows_reply: Callable[[Any], bool] = lambda row: True
    """Whether a case holds this row's reply, where it has too many to hold all."""

    def title(self, key: str) -> str:
        """Give the words for a condition or contrast."""
        return self.titles.get(key, self.title_from_key(key))

    def covers(self, figure: AnyMeasure) -> bool:
        """Say whether its own sections give this figure."""
        key = figure.key.removeprefix(f"{figure.condition}_") if figure.condition else figure.key
        return any(measure.key in (key, figure.key) for measure in self.covered)


def findings_of(experiment: Experiment) -> Findings:
    """Give an experiment's own findings, or else the defaults."""
    return next(iter(experiment.parts_of(Findings)), Findings())


def name_of(experiment: Experiment) -> str:
    """Give what the report calls an experiment."""
    return findings_of(experiment).name or experiment.name.replace("_", " ").capitalize()


def results_of(run: Run) -> Results:
    """Give all the estimates of a run, as its experiment's kind of results."""
    findings, unforced = findings_of(run.experiment), None
    if run.forced.any():
        unforced = findings.results(measure_run(findings.without_forced(run), findings.title))
    return findings.results(measure_run(run, findings.title, unforced))
