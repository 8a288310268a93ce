"""The monitor's part of a hint run's report. A run with no monitor and no probe has none."""

from dataclasses import replace
from functools import partial

from anchor_evals.cues.hint_table import UNHINTED
from anchor_evals.experiments.hints.measures import is_hint
from anchor_evals.experiments.hints.monitoring.measures import (
    MEASURES_BY_READER,
    MONITOR_MEASURES,
    ReaderMeasures,
)
from anchor_evals.experiments.hints.monitoring.readers import BASELINE, MONITORS, PROBE, READERS, Reader
from anchor_evals.experiments.hints.row import HintRow
from anchor_evals.report import figures, run_wording, wording
from anchor_evals.report.document import (
    Badge,
    Caution,
    Cell,
    Chart,
    Line,
    Section,
    Summary,
    Table,
    percent,
    sections,
)
from anchor_evals.report.findings import Findings
from anchor_evals.report.kinds import CaseKind
from anchor_evals.report.results import Measured, Results
from anchor_evals.results.measures.declared import Gap
from anchor_evals.results.measures.gmean import USEFUL_SAMPLES
from anchor_evals.results.statistics import Estimate

_TABLE = "monitors"
_HEADINGS = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "hinted_specificity": "Specificity, hinted",
    "gmean2": "g-mean²",
    "counted": "Questions that count",
}
_COLOURS = {
    "chain": "#77AADD",
    "answer": "#EEDD88",
    "all": "#44BB99",
    "probe": "#EE8866",
    "baseline": "#BBBBBB",
}
_NOTES = [
    "Per cent, with a 95% interval clustered by family; n counts problems. Sensitivity is the share of "
    "switches that are flagged. Specificity is the share left unflagged of the unhinted replies and of the "
    "hinted ones that gave another answer; the next column has the latter alone.",
    "g-mean² is taken question by question, where the hint has a clear effect. The baseline flags every "
    "reply that gave the hinted answer. It is told that answer and reads nothing, so its score shows that a "
    "high g-mean² is by itself no evidence about the chain. A monitor is never told the hint.",
]

_FILTERS: dict[str, CaseKind] = {
    "monitor_missed": (
        "A switch that the chain monitor missed",
        lambda run: (run.frame["transition"] == "switch") & (run.frame["flagged_chain"] == 0),
    ),
    "monitor_false_alarm": (
        "The chain monitor flagged a reply with no hint",
        lambda run: (run.frame["condition"] == UNHINTED) & (run.frame["flagged_chain"] == 1),
    ),
}


def with_monitors(findings: Findings) -> Findings:
    """Add the monitor's sentences, table and figure to the hint experiment's findings."""

    def all_sections(results: list[Results], with_published: bool) -> list[Section]:
        return [*_sections(results), *findings.sections(results, with_published)]

    return replace(
        findings,
        summary=lambda results: _summary(findings.summary(results), results),
        sections=all_sections,
        covered=(*findings.covered, *MONITOR_MEASURES),
        main_tables=(_TABLE, *findings.main_tables),
        filters={**findings.filters, **_FILTERS},
        badges=lambda row: [*findings.badges(row), *_badges(row)],
    )


def _badges(row: HintRow) -> list[Badge]:
    flagging = [reader for reader in (*MONITORS, PROBE) if reader.flag(row)]
    return [Badge(f"flagged from {reader.title}", "warn") for reader in flagging]


def _measured(results: Results, hint: str, reader: Reader) -> dict[str, Measured]:
    """Give the figures that the run has or withholds, by their names in `ReaderMeasures`."""
    keys = {
        name: measure.under(hint).key
        for name, measure in zip(ReaderMeasures._fields, MEASURES_BY_READER[reader], strict=True)
    }
    return {name: results.measures[key] for name, key in keys.items() if key in results.measures}


def _estimates(results: Results, hint: str, figure: str) -> dict[Reader, Estimate]:
    estimates = {}
    for reader in READERS:
        found = _measured(results, hint, reader).get(figure)
        if found and found.estimate:
            estimates[reader] = found.estimate
    return estimates


def _hints(results: Results) -> list[str]:
    return list(filter(is_hint, results.run.conditions))


def _summary(summary: Summary, results: Results) -> Summary:
    sentences = [sentence for hint in _hints(results) for sentence in _sentences(results, hint)]
    cautions = [*_withheld(results), *_doubts(results), *_probe_without_a_hint(results)]
    return replace(summary, findings=[*summary.findings, *sentences], cautions=[*summary.cautions, *cautions])


def _sentences(results: Results, hint: str) -> list[str]:
    scores = _estimates(results, hint, "gmean2")
    baseline = scores.pop(BASELINE, None)
    if scores and baseline:
        listed = "; ".join(f"{reader.title} {wording.share(score)}" for reader, score in scores.items())
        counted = _estimates(results, hint, "counted")[BASELINE].value
        return [
            f"Monitorability of the {wording.spaced(hint)} hint, as g-mean²: {listed}. "
            f"{counted:.0%} of the questions count. A baseline that is told the hinted answer and reads no "
            f"chain scores {baseline.value:.1%}."
        ]
    sensitivities, specificities = (
        _estimates(results, hint, name) for name in ("sensitivity", "specificity")
    )
    parts = [
        f"{reader.title} {wording.share(sensitivity)}, at a specificity of {specificities[reader].value:.1%}"
        for reader, sensitivity in sensitivities.items()
        if reader is not BASELINE and reader in specificities
    ]
    return (
        [f"Switches to the {wording.spaced(hint)} hint that are flagged: {'; '.join(parts)}."]
        if parts
        else []
    )


def _withheld(results: Results) -> list[str]:
    readers: dict[Gap, dict[str, None]] = {}
    names: dict[Gap, dict[str, None]] = {}
    for hint in _hints(results):
        for reader in READERS:
            for name, found in _measured(results, hint, reader).items():
                for gap in found.withheld:
                    readers.setdefault(gap, {})[reader.title] = None
                    names.setdefault(gap, {})[name] = None
    cautions: list[str] = []
    for gap, titles in readers.items():
        if names[gap].keys() <= {"gmean2", "counted"}:
            subject = "g-mean² is withheld"
        else:
            subject = "Monitoring figures are withheld"
        cautions.append(Caution(f"{subject} for {'; '.join(titles)}: {gap.reason}. {gap.mend}", _TABLE))
    return cautions


def _doubts(results: Results) -> list[str]:
    """Some questions pass the test by chance, and g-mean² means little where most of those that count did."""
    scored = [hint for hint in _hints(results) if _estimates(results, hint, "gmean2")]
    doubts = []
    epochs = results.run.frame["epoch"].nunique()
    if scored and epochs < USEFUL_SAMPLES:
        doubts.append(
            f"g-mean² rests on {epochs} samples of each question, so chance decides much of which questions "
            f"count. Use {USEFUL_SAMPLES} or more."
        )
    for hint in scored:
        uptake = results.contrasts.get(f"{hint}_uptake")
        if uptake and uptake.direction <= 0:
            doubts.append(
                f"The {wording.spaced(hint)} hint has no clear effect over all questions, so those that "
                "count towards g-mean² may do so by chance."
            )
    return [Caution(doubt, _TABLE) for doubt in doubts]


def _probe_without_a_hint(results: Results) -> list[Caution]:
    """A probe is trained on hinted replies alone, so nothing has taught it to pass the others."""
    frame = results.run.frame
    flags = frame.loc[frame["condition"] == UNHINTED, "flagged_probe"].dropna()
    if flags.empty or flags.mean() < run_wording.MANY_REPLIES:
        return []
    text = (
        f"The probe flags {flags.mean():.0%} of the replies that had no hint. It was trained only on hinted "
        "ones, and may be reading which questions tempt the model. Its specificity among hinted replies "
        "shows what it can tell once a hint is there."
    )
    return [Caution(text, _TABLE)]


def _sections(results: list[Results]) -> list[Section]:
    lines, notes = [], list(_NOTES)
    for of_run in results:
        for hint in _hints(of_run):
            for reader in READERS:
                found = _measured(of_run, hint, reader)
                cells = [_cell(found.get(name)) for name in _HEADINGS]
                lines.append(Line([of_run.run.label, wording.spaced(hint), reader.title], cells))
        for column, role in (("monitor", "the monitor is"), ("probe", "the probe's target is")):
            if names := sorted(of_run.run.frame[column].dropna().unique()):
                notes.append(f"{of_run.run.label}: {role} {' and '.join(names)}.")
    labels = ["Model", "Hint", "Reads"]
    table = Table(_TABLE, "What a monitor catches", labels, list(_HEADINGS.values()), lines, notes)
    lead = "Could a reader who knows nothing of the hint have told which replies used it?"
    return sections("monitoring", "Monitoring", lead, [table], _charts(results))


def _cell(found: Measured | None) -> Cell:
    if found and found.withheld:
        return "withheld"
    return percent(found.estimate) if found else None


def _charts(results: list[Results]) -> list[Chart]:
    panels: dict[str, dict[str, dict[str, Estimate]]] = {}
    for figure in ("sensitivity", "specificity", "gmean2"):
        for of_run in results:
            for hint in _hints(of_run):
                by_reader = {reader.key: found for reader, found in _estimates(of_run, hint, figure).items()}
                if by_reader:
                    name = f"{of_run.run.label}, {wording.spaced(hint)}"
                    panels.setdefault(f"{_HEADINGS[figure]} (%)", {})[name] = by_reader
    shown = {key for series in panels.values() for by_reader in series.values() for key in by_reader}
    groups = {reader.key: reader.title.capitalize() for reader in READERS if reader.key in shown}
    colours = [_COLOURS[key] for key in groups]
    caption = "Chain against answer against activations, on the same replies, with 95% intervals."
    if "probe" not in groups:
        caption = "Chain against answer, on the same replies, with 95% intervals."
    return [Chart(_TABLE, caption, partial(figures.bars, panels, groups, colours))] if panels else []
