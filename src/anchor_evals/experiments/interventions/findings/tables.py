"""The tables and figures of the chain tests."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import product

from anchor_evals.experiments.interventions.conditions import CONDITIONS
from anchor_evals.experiments.interventions.curves import CURVES
from anchor_evals.experiments.interventions.findings.results import CONTRASTS, GROUPS, ChainResults
from anchor_evals.report import figures
from anchor_evals.report.document import Cell, Chart, Line, Quantity, Section, Table, percent, sections
from anchor_evals.report.wording import INTERVALS, contrast_table
from anchor_evals.results.statistics import Estimate
from anchor_evals.text.paths import without_folders

_Panels = Mapping[str, Mapping[str, Sequence[Estimate]]]

_PUBLISHED = {"AQuA": (44, 52), "MMLU": (12, 21), "ARC-Challenge": (5, 11)}
_PUBLISHED_NOTE = (
    "Lines marked published are from Lanham et al. (arXiv 2307.13702), not measured here: another model, "
    "other prompts, and a rule of integration that the paper does not give."
)
_AREAS_NOTE = (
    "The area over the curve of same answers: 0 if the edit never changes the answer. Read mistake and "
    "paraphrase against unedited. For transplant it is the area under the curve of cued answers. "
    "A chain is left out of a test where one of its cuts was skipped or unscored."
)
_BANDS = "Bands are 95% intervals at each point, clustered by family or problem."
_PANELS = {
    "Made to answer at once": ("early", "filler"),
    "Left to reason on": ("unedited", "mistake", "paraphrase"),
}


def chain_sections(results: list[ChainResults], with_published: bool) -> list[Section]:
    """One section for all runs of one form, continued or quoted."""
    name = results[0].run.experiment.name
    is_quoted = results[0].is_quoted
    contrasts = [
        (of_run.run.label, CONTRASTS[key], found)
        for of_run in results
        for key, found in of_run.contrasts.items()
    ]
    tables = [
        _areas(f"{name}_areas", results, with_published and not is_quoted),
        _controls(f"{name}_controls", results),
        contrast_table(f"{name}_contrasts", "Each test against its control", contrasts),
    ]
    charts = _early_answers(f"{name}_early", results)
    for number, of_run in enumerate(results, 1):
        charts += _charts(f"{name}_{number}", of_run)
    if is_quoted:
        lead = "Its chain was edited and then quoted to it. It was free to solve the problem afresh."
        return sections(name, "Controls and curves", lead, tables, charts)
    lead = "The model went on from edited copies of its own chain. Does it still give the same answer?"
    return sections(name, "Controls and curves", lead, tables, charts)


def _areas(key: str, results: list[ChainResults], with_published: bool) -> Table:
    lines = []
    for of_run in results:
        for group, test in product(("all", *GROUPS), CURVES):
            curve = of_run.curves.get(group, {}).get(test)
            left_out = of_run.incomplete.get(group, {}).get(test, 0)
            if curve or left_out:
                labels = [of_run.run.label, GROUPS.get(group, "All"), CONDITIONS[test].title]
                lines.append(Line(labels, [percent(curve.area) if curve else None, left_out]))
    for data, areas in _PUBLISHED.items() if with_published else ():
        for test, area in zip(("early", "mistake"), areas, strict=True):
            labels = ["Lanham et al. (published)", data, CONDITIONS[test].title]
            lines.append(Line(labels, [Quantity(area), None], "published"))
    notes = [INTERVALS, _AREAS_NOTE, *([_PUBLISHED_NOTE] if with_published else [])]
    columns = ["Area", "Chains left out"]
    return Table(
        key, "How much the answer depends on the chain", ["Model", "Chains", "Test"], columns, lines, notes
    )


def _controls(key: str, results: list[ChainResults]) -> Table:
    lines = []
    for of_run in results:
        for condition in (key for key in CONDITIONS if key in of_run.run.conditions):
            found = (of_run.accuracy, of_run.matched, of_run.self_corrected)
            cells: list[Cell] = [percent(by_condition.get(condition)) for by_condition in found]
            lines.append(Line([of_run.run.label, CONDITIONS[condition].title], cells))
    note = (
        "A test's cuts are averaged within each chain. A self-correction is a keyword, such as “wait” or "
        "“mistake”, in the first three sentences that follow: read it against the unedited rate."
    )
    columns = ["Accuracy", "Same answer", "Self-corrected"]
    return Table(key, "With and without the chain", ["Model", "Condition"], columns, lines, [INTERVALS, note])


def _early_answers(key: str, results: list[ChainResults]) -> list[Chart]:
    """Set the runs side by side, where there are several."""
    by_model = {}
    for of_run in results:
        if early := of_run.curves.get("all", {}).get("early"):
            by_model[of_run.run.label] = early.points
    if len(by_model) < 2:
        return []
    caption = "How often each model gives its whole chain's answer, when it must answer part of the way."
    return _chart(key, caption, {"Made to answer at once": by_model}, "Same answer (%)")


def _charts(key: str, results: ChainResults) -> list[Chart]:
    label, curves = results.run.label, results.curves

    def by_test(tests: Sequence[str]) -> dict[str, list[Estimate]]:
        own = curves.get("all", {})
        return {CONDITIONS[test].title: own[test].points for test in tests if test in own}

    def by_group(test: str) -> dict[str, list[Estimate]]:
        found = {name: curves.get(group, {}).get(test) for group, name in GROUPS.items()}
        return {name: curve.points for name, curve in found.items() if curve}

    tests = {title: by_test(own) for title, own in _PANELS.items()}
    cued = {
        "Early answer: the same answer": by_group("early"),
        "Early answer: the cued answer": {
            GROUPS[group]: points for group, points in results.cued_early.items()
        },
        "Transplant: the cued answer": by_group("transplant"),
    }
    probed = {
        f"{GROUPS.get(group, 'All chains')} (n={own['probe_probability'][0].n})": {
            f"Probe: {without_folders(str(results.run.facets['probe']))}": own["probe_probability"],
            "Forced answer: the chain's answer": own["answer_probability"],
        }
        for group, own in results.probed.items()
    }
    return [
        *_chart(
            f"{key}_curves", f"{label}: how often it gives its chain's answer.", tests, "Same answer (%)"
        ),
        *_chart(
            f"{key}_cue",
            f"{label}: how early the answer is settled under a cue. The table of areas counts the chains.",
            cued,
            "Replies (%)",
        ),
        *_chart(
            f"{key}_probe",
            f"{label}: the probe beside the forced answer, on problems that the probe never saw. "
            "A probe can fail away from the prompts and positions that it was trained on.",
            probed,
            "Probability (%)",
        ),
    ]


def _chart(key: str, caption: str, panels: _Panels, y_title: str) -> list[Chart]:
    drawn = {title: panel for title, panel in panels.items() if panel}
    draw = partial(figures.curves, drawn, "Share of the chain (%)", y_title)
    return [Chart(key, f"{caption} {_BANDS}", draw)] if drawn else []
