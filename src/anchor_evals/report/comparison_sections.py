"""Comparisons with a baseline as sentences, tables and a figure."""

from dataclasses import replace
from functools import partial

from anchor_evals.report import figures, wording
from anchor_evals.report.comparing import Change, Compared
from anchor_evals.report.document import Basis, Caution, Chapter, Chart, Section, Summary, Table, sections
from anchor_evals.report.findings import findings_of, name_of
from anchor_evals.results.measures.contrasts import Contrast
from anchor_evals.results.runs import differing

_MOST_SENTENCES = 4
_MOST_CURVES = 4
_LEAD = (
    "An effect that is clear in one model and not in another is no evidence that the two differ. "
    "These tables test the difference itself, on the problems scored in both."
)
_NOTE = (
    "Percentage points, paired by problem and clustered by family. The first interval is 95% on its own. "
    "The corrected ones of {} hold together (a sign-flip test by family, with Holm's correction)."
)
_JOINED = (
    "Percentage points, on the problems that both were asked. The first interval is 95% on its own, by "
    "Newcombe's method for paired shares. The corrected ones of a model hold together (Holm's correction)."
)
_LEADING = (
    "Percentage points, on the problems that both were asked. The first interval is 95% on its own. The "
    "second is corrected for the other figures that are compared, and decides the verdict."
)

_Lines = list[tuple[str, str, Contrast]]
"""Each difference, after its model's label and its own title."""


def comparison_summaries(compared: list[Compared], bases: list[Basis]) -> list[Summary]:
    """Give each of one experiment's runs against the baseline, and each trend."""
    summaries = []
    for group in compared:
        for change in group.differences:
            base, run = change.runs
            label, kind = f"{run.label} against {base.label}", f"difference from {base.label}"
            summaries.append(_summary(change, bases, label, kind, "differs by", "points"))
        if group.trend:
            label = f"Trend along {_order(group.trend)}"
            summary = _summary(group.trend, bases, label, "trend", "moves by", "points a step")
            summaries.append(replace(summary, cautions=[*_order_caution(group.trend), *summary.cautions]))
    return summaries


def comparison_chapter(summaries: list[Summary], tables: list[Section]) -> Chapter:
    """Gather the comparisons of all experiments."""
    open_keys = ("baseline_findings", "baseline_accuracy")
    return Chapter("comparison", "Comparison", _LEAD, tables, summaries, open_keys)


def comparison_sections(compared: list[Compared], bases: list[Basis]) -> list[Section]:
    """Give one experiment's differences and trends. Those of `bases`, which its finding rests on, lead."""
    if not compared:
        return []
    leading, main, accuracy, contrasts, others, slopes = (_Lines() for _ in range(6))
    for change in (change for group in compared for change in group.differences):
        label, changed = change.runs[1].label, change.figures
        leading += [(label, basis.words, changed[basis.key]) for basis in bases if basis.key in changed]
        main += [(label, title, found) for title, found in _measures(change, main=True)]
        accuracy += [(label, _title(change, key), found) for key, found in change.accuracy.items()]
        contrasts += [(label, _title(change, key), found) for key, found in change.contrasts.items()]
        others += [(label, title, found) for title, found in _measures(change, main=False)]
    trends = [group.trend for group in compared if group.trend]
    for trend in trends:
        slopes += [(_order(trend), *titled) for titled in (*_titled(trend), *_measures(trend, main=False))]
    baseline = compared[0].differences[0].runs[0].name
    of_a_model, of_a_trend = _NOTE.format("a model"), _NOTE.format("a trend's contrasts, or its accuracies,")
    tables = [
        _table(
            "baseline_findings",
            f"What the findings rest on, minus that of {baseline}",
            leading,
            _LEADING,
            "Measure",
        ),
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
    return sections(
        "baseline", "Against the baseline", "", tables, [_chart(trend, bases) for trend in trends]
    )


def _table(key: str, title: str, lines: _Lines, note: str, heading: str) -> Table:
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


def _summary(change: Change, bases: list[Basis], label: str, kind: str, verb: str, unit: str) -> Summary:
    measures = _titled(change)
    clear = [(title, contrast) for title, contrast in measures if contrast.direction]
    findings = [
        f"{title} {verb} {wording.signed(contrast.corrected, unit)}."
        + (" The unscored replies are enough to erase this." if contrast.fragile else "")
        for title, contrast in clear[:_MOST_SENTENCES] or measures[:1]
    ]
    if len(clear) > _MOST_SENTENCES:
        findings.append(f"{len(clear) - _MOST_SENTENCES} more are clear. The tables give them all.")
    cautions = _withheld_cautions(change)
    if facets := differing(change.runs):
        text = f"These runs differ in {', '.join(facets)}. A change may come from any of that."
        cautions.append(Caution(text, "runs"))
    problems = max((contrast.estimate.n for _, contrast in measures), default=0)
    scope = f"{name_of(change.runs[0].experiment).lower()}, {wording.counted(problems, 'shared problem')}"
    return Summary(label, scope, _headline(change, bases, kind, unit), cautions, findings)


def _is_firm(contrast: Contrast) -> bool:
    return bool(contrast.direction) and not contrast.fragile


def _headline(change: Change, bases: list[Basis], kind: str, unit: str) -> str:
    main = _measures(change, main=True)
    if clear := [(title, found) for title, found in main if found.direction]:
        title, found = max(clear, key=lambda titled: abs(titled[1].estimate.value))
        return f"A clear {kind}: {title} is {found.verdict}, by {wording.signed(found.corrected, unit)}."
    for basis in bases:
        leading = change.contrasts.get(basis.key)
        if leading and _is_firm(leading):
            return f"A clear {kind}: {wording.signed(leading.corrected, unit)} in “{basis.words}”."
    everything = [*change.contrasts.values(), *change.accuracy.values(), *(found for _, found in main)]
    if not everything:
        return "No problem was scored under the same condition in these runs."
    if not any(contrast.direction for contrast in everything):
        return wording.hedged(f"No clear {kind}", everything)
    if not any(map(_is_firm, everything)):
        return f"Too many replies are unscored to be sure of a {kind}."
    counts = [
        f"{sum(map(_is_firm, found.values()))} of {len(found)} {name}"
        for name, found in (("contrasts", change.contrasts), ("accuracies", change.accuracy))
        if found
    ]
    return f"A clear {kind}, in {' and '.join(counts)}."


def _chart(trend: Change, bases: list[Basis]) -> Chart:
    """Draw what the finding rests on, and any other main measure with a clear trend."""
    measures, accuracy = trend.results[0].measures, trend.runs[0].experiment.accuracy
    titles = {basis.key: basis.words for basis in bases if basis.key in trend.figures}
    for key, slope in trend.measures.items():
        if slope.direction and measures[key].measure.main:
            titles.setdefault(key, measures[key].title)
    if not titles:
        titles = {key: _title(trend, key) for key in trend.contrasts}
    if not titles:
        titles = {accuracy.under(key).key: f"Accuracy under {_title(trend, key)}" for key in trend.accuracy}
    shown = list(titles)[:_MOST_CURVES]
    series = {}
    for key in shown:
        points = {results.run.label: results.estimate(key) for results in trend.results}
        series[titles[key]] = {label: point for label, point in points.items() if point}
    units = {"points" if measures[key].measure.signed else "per cent" for key in shown}
    y_title = " or ".join(sorted(units)).capitalize()
    caption = f"The main figures along {_order(trend)}, with each model's own 95% intervals."
    return Chart("trend", caption, partial(figures.trend, series, [run.label for run in trend.runs], y_title))
