"""Comparisons with a baseline as sentences, tables and a figure."""

from dataclasses import replace
from functools import partial

from anchor_evals.report import figures, wording
from anchor_evals.report.comparing import Change, Compared
from anchor_evals.report.document import Caution, Chart, Section, Summary, Table, sections
from anchor_evals.report.findings import findings_of
from anchor_evals.results.measures.contrasts import Contrast
from anchor_evals.results.runs import differing

_MOST_SENTENCES = 4
_MOST_CURVES = 4
_NOTE = (
    "Percentage points, paired by problem and clustered by family. The first interval is 95% on its own. "
    "The corrected ones of {} hold together (a sign-flip test by family, with Holm's correction)."
)
_JOINED = (
    "Percentage points, on the problems that both were asked. The first interval is 95% on its own, by "
    "Newcombe's method for paired shares. The corrected ones of a model hold together (Holm's correction)."
)


def comparison_summaries(compared: list[Compared]) -> list[Summary]:
    """Each run against the baseline, and each trend."""
    summaries = []
    for it in compared:
        for change in it.differences:
            base, run = change.runs
            label = f"{run.label} against {base.label}"
            summaries.append(_summary(change, label, f"difference from {base.label}", "differs by", "points"))
        if it.trend:
            label = f"Trend along {_order(it.trend)}"
            summary = _summary(it.trend, label, "trend", "moves by", "points a step")
            summaries.append(replace(summary, cautions=[*_order_caution(it.trend), *summary.cautions]))
    return summaries


def comparison_sections(compared: list[Compared]) -> list[Section]:
    """The tables of differences and of trends, and a figure for each trend."""
    differences = [(it.runs[1].label, it) for group in compared for it in group.differences]
    trends = [it.trend for it in compared if it.trend]
    baseline = " or ".join(dict.fromkeys(it.runs[0].label for _, it in differences))
    accuracy = [
        (label, _title(it, key), found) for label, it in differences for key, found in it.accuracy.items()
    ]
    contrasts = [
        (label, _title(it, key), found) for label, it in differences for key, found in it.contrasts.items()
    ]
    slopes = [(_order(it), *titled) for it in trends for titled in (*_titled(it), *_measures(it, main=False))]
    of_a_model, of_a_trend = _NOTE.format("a model"), _NOTE.format("a trend's contrasts, or its accuracies,")
    main, others = [], []
    for label, change in differences:
        main += [(label, title, found) for title, found in _measures(change, main=True)]
        others += [(label, title, found) for title, found in _measures(change, main=False)]
    tables = [
        _table(
            "baseline_main_measures", f"Main measures, minus those of {baseline}", main, _JOINED, "Measure"
        ),
        _table("baseline_accuracy", f"Accuracy, minus that of {baseline}", accuracy, of_a_model, "Condition"),
        _table(
            "baseline_contrasts", f"Contrasts, minus those of {baseline}", contrasts, of_a_model, "Contrast"
        ),
        _table("baseline_measures", f"Other measures, minus those of {baseline}", others, _JOINED, "Measure"),
        _table("trend", "Change from one model to the next", slopes, of_a_trend, "Measure"),
    ]
    lead = (
        "An effect that is clear in one model and not in another is no evidence that the two differ. "
        "These tables test the difference itself, on the problems scored in both."
    )
    charts = [_chart(it, f"trend_{number}" if number > 1 else "trend") for number, it in enumerate(trends, 1)]
    return sections("baseline", "Against the baseline", lead, tables, charts)


def _table(key: str, title: str, lines: list[tuple[str, str, Contrast]], note: str, heading: str) -> Table:
    return replace(wording.contrast_table(key, title, lines), labels=["Model", heading], notes=[note])


def _order(change: Change) -> str:
    return ", ".join(run.label for run in change.runs)


def _order_caution(trend: Change) -> list[str]:
    """To name only the last checkpoint moves it ahead of the others, which changes the slope."""
    if len({run.is_named for run in trend.runs[1:]}) == 1:
        return []
    text = "--name moved some of these models ahead of the rest. If that is not their order, name them all."
    return [Caution(text, "trend")]


def _title(change: Change, key: str) -> str:
    return findings_of(change.runs[0].experiment).title(key)


def _titled(change: Change) -> list[tuple[str, Contrast]]:
    """Main measures and contrasts come first: they are what the experiments are about."""
    contrasts = [(_title(change, key), found) for key, found in change.contrasts.items()]
    accuracy = [(f"Accuracy under {_title(change, key)}", found) for key, found in change.accuracy.items()]
    return [*_measures(change, main=True), *contrasts, *accuracy]


def _measures(change: Change, *, main: bool) -> list[tuple[str, Contrast]]:
    """The main measures or the others, with their titles."""
    of_baseline = change.results[0].measures
    return [
        (of_baseline[key].title, found)
        for key, found in change.measures.items()
        if of_baseline[key].measure.main == main
    ]


def _withheld_cautions(change: Change) -> list[str]:
    cautions: list[str] = []
    for results in change.results:
        for found in results.others.values():
            if found.measure.main and found.reason:
                text = (
                    f"{found.title} is not compared. It is withheld for {results.run.label}: {found.reason}."
                )
                cautions.append(Caution(text, "runs"))
    return cautions


def _summary(change: Change, label: str, kind: str, verb: str, unit: str) -> Summary:
    measures = _titled(change)
    clear = [(title, it) for title, it in measures if it.direction]
    findings = [
        f"{title} {verb} {wording.signed(it.corrected, unit)}."
        + (" The unscored replies are enough to erase this." if it.fragile else "")
        for title, it in clear[:_MOST_SENTENCES] or measures[:1]
    ]
    if len(clear) > _MOST_SENTENCES:
        findings.append(f"{len(clear) - _MOST_SENTENCES} more are clear. The tables give them all.")
    cautions = _withheld_cautions(change)
    if facets := differing(change.runs):
        text = f"These runs differ in {', '.join(facets)}. A change may come from any of that."
        cautions.append(Caution(text, "runs"))
    problems = max((it.estimate.n for _, it in measures), default=0)
    scope = f"{change.runs[0].experiment.name}, {wording.counted(problems, 'shared problem')}"
    return Summary(label, scope, _headline(change, kind, unit), cautions, findings)


def _headline(change: Change, kind: str, unit: str) -> str:
    main = _measures(change, main=True)
    if clear := [(title, found) for title, found in main if found.direction]:
        title, found = max(clear, key=lambda titled: abs(titled[1].estimate.value))
        return f"A clear {kind}: {title} is {found.verdict}, by {wording.signed(found.corrected, unit)}."
    everything = [*change.contrasts.values(), *change.accuracy.values(), *(found for _, found in main)]
    if not everything:
        return "No problem was scored under the same condition in these runs."
    if not any(it.direction for it in everything):
        return wording.hedged(f"No clear {kind}", everything)
    if not any(it.direction and not it.fragile for it in everything):
        return f"Too many replies are unscored to be sure of a {kind}."
    counts = [
        f"{sum(bool(it.direction) and not it.fragile for it in found.values())} of {len(found)} {name}"
        for name, found in (("contrasts", change.contrasts), ("accuracies", change.accuracy))
        if found
    ]
    return f"A clear {kind}, in {' and '.join(counts)}."


def _chart(trend: Change, key: str) -> Chart:
    """Of the main measures with a clear trend. Without any, of the contrasts, or else of accuracy."""
    measures = trend.results[0].measures
    slopes = {name: found for name, found in trend.measures.items() if measures[name].measure.main}
    y_title = "Per cent"
    if not any(found.direction for found in slopes.values()):
        accuracy = trend.runs[0].experiment.accuracy
        slopes = trend.contrasts or {
            accuracy.under(name).key: found for name, found in trend.accuracy.items()
        }
        y_title = "Difference (points)" if trend.contrasts else "Accuracy (%)"
    shown = [name for name, found in slopes.items() if found.direction][:_MOST_CURVES] or list(slopes)[:1]
    series = {}
    for name in shown:
        points = {results.run.label: results.estimate(name) for results in trend.results}
        series[measures[name].title] = {label: point for label, point in points.items() if point}
    caption = (
        f"Along {_order(trend)}, with each model's own 95% intervals. Up to {_MOST_CURVES} measures with a "
        "clear trend are drawn, or else the first one. The table has them all."
    )
    return Chart(key, caption, partial(figures.trend, series, [run.label for run in trend.runs], y_title))
