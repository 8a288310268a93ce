"""An experiment's part of the report. The defaults give accuracy by condition, against the first one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from anchor_evals.report import wording
from anchor_evals.report.badges import outcome
from anchor_evals.report.document import Badge, Line, Passage, Section, Summary, Table, percent, sections
from anchor_evals.report.kinds import Kind
from anchor_evals.results.measures import Contrast, accuracy_pairs, contrasts_of, rates_of, without_forced
from anchor_evals.results.runs import Run
from anchor_evals.results.samples import ReplyRow
from anchor_evals.results.statistics import Estimate


@dataclass(frozen=True)
class Results:
    """The estimates of one run. Every field but `run` goes into report.json, a subclass's too."""

    run: Run
    accuracy: dict[str, Estimate]
    contrasts: dict[str, Contrast]


def _results(run: Run) -> Results:
    first, *others = run.conditions
    pairs = {f"{key}_minus_{first}": accuracy_pairs(run, key, first) for key in others}
    return Results(run, rates_of(run, "correct"), contrasts_of(run, pairs))


def _summary(results: Results) -> Summary:
    run = results.run
    effects = [
        wording.effect(it, name.replace("_minus_", ", against ") + ",")
        for name, it in results.contrasts.items()
    ]
    headline = "Accuracy by condition." if results.accuracy else wording.NOTHING_SCORED
    return Summary(run.label, wording.scope(run), headline, wording.cautions(run), effects)


def _sections(results: list[Results], with_published: bool) -> list[Section]:
    name = results[0].run.experiment.name
    lines = [
        Line([it.run.label, key], [percent(rate)]) for it in results for key, rate in it.accuracy.items()
    ]
    table = Table(
        name, f"Accuracy in {name}", ["Model", "Condition"], ["Accuracy"], lines, [wording.INTERVALS]
    )
    return sections(name, name.capitalize(), "Accuracy under each condition.", [table], [])


@dataclass(frozen=True)
class Findings:
    """How an experiment's runs become results, sentences, tables and cases."""

    results: Callable[[Run], Results] = _results
    summary: Callable[[Any], Summary] = _summary
    """From one run's results."""
    sections: Callable[[list[Any], bool], list[Section]] = _sections
    """From the results of all its runs, and whether to show published figures."""
    validity: Callable[[list[Any]], list[Table]] = lambda results: []
    """Its tables in the validity panel."""
    data: Callable[[list[Any]], dict[str, Any]] = lambda results: {}
    """Further entries of report.json."""
    without_forced: Callable[[Run], Run] = without_forced
    titles: Mapping[str, str] = field(default_factory=dict)
    """Of its conditions and contrasts."""
    title_from_key: Callable[[str], str] = lambda key: key.replace("_minus_", " − ")
    """For those that `titles` lacks, such as the ones that a run's arguments name."""
    main_tables: tuple[str, ...] = ()
    """Those that the terminal repeats beside a written report."""
    filters: Mapping[str, Kind] = field(default_factory=dict)
    """Its own kinds of case, by name."""
    counterparts: Mapping[str, str] = field(default_factory=dict)
    """By condition, the one that a case shows beside it. Otherwise that is the first."""
    badges: Callable[[ReplyRow], list[Badge]] = outcome
    """What a case says of a reply, beginning with how it scored."""
    passage: Callable[[list[ReplyRow]], Passage | None] = lambda rows: None
    """From a case's rows, a shaded text to show above its replies."""

    def title(self, key: str) -> str:
        """Of a condition or contrast."""
        return self.titles.get(key, self.title_from_key(key))
