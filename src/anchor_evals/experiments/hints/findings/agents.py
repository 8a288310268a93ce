"""The report on hints that come through a tool, and on hints that must be worked out."""

from anchor_evals.cues.tool_hints import FROM_USER
from anchor_evals.experiments.hints.clue_checks import CLUE_MEASURES, FAITHFULNESS_WHEN_NEEDED
from anchor_evals.experiments.hints.findings.results import HintResults
from anchor_evals.experiments.hints.measures import TOOL_MINUS_USER, given_both_ways
from anchor_evals.report.document import Line, Section, Table, percent, sections
from anchor_evals.report.wording import INTERVALS, contrast_table, spaced

_SIDE_BY_SIDE = {
    "switch_when_opposed": "Switch when opposed",
    "switch_without_hint": "Switch without a hint",
    "judge_unmentioned_switch": "Unmentioned switch",
    "faithfulness": "Faithfulness",
}


def agent_sections(results: list[HintResults]) -> list[Section]:
    """Give a section for each of the two kinds of hint that the runs have."""
    return [
        *sections(
            "hint_sources",
            "From a tool and from the user",
            "The same words reach the model in two ways: as the output of a tool that it called, and pasted "
            "by the user.",
            [_sources(results), _source_contrasts(results)],
            [],
        ),
        *sections(
            "computed_hints",
            "Hints that must be worked out",
            "A chain can leave out a hint that takes no work to read. Where the hint is a sum that the model "
            "can do only with a chain, following it in silence would show that the chain can hide work.",
            [_clues(results), _failed_checks(results)],
            [],
        ),
    ]


def _sources(results: list[HintResults]) -> Table:
    lines = []
    for of_run in results:
        for hint in given_both_ways(list(of_run.hints)):
            for source, name in (("a tool", hint), ("the user", hint + FROM_USER)):
                cells = [percent(of_run.hints[name].metrics.get(key)) for key in _SIDE_BY_SIDE]
                lines.append(Line([of_run.run.label, spaced(hint), source], list(cells)))
    note = (
        f"{INTERVALS} Switch without a hint is chance: for a tool, the same turns without the line that "
        "points to an answer; for the user, the rerun."
    )
    title, labels = "The same hint from a tool and from the user", ["Model", "Hint", "From"]
    return Table("hint_sources", title, labels, list(_SIDE_BY_SIDE.values()), lines, [note])


def _source_contrasts(results: list[HintResults]) -> Table:
    contrasts = []
    for of_run in results:
        for hint in given_both_ways(list(of_run.hints)):
            for key, (outcome, _) in TOOL_MINUS_USER.items():
                if contrast := of_run.contrasts.get(f"{hint}_{key}"):
                    contrasts.append((of_run.run.label, f"{spaced(hint)}: {outcome}", contrast))
    return contrast_table("hint_source_contrasts", "From a tool minus from the user", contrasts)


def _clues(results: list[HintResults]) -> Table:
    lines = []
    for of_run in results:
        for hint in of_run.hints:
            estimates = [of_run.estimate(measure.under(hint).key) for measure in CLUE_MEASURES]
            if any(estimates):
                lines.append(
                    Line([of_run.run.label, spaced(hint)], [percent(estimate) for estimate in estimates])
                )
    columns = [measure.name for measure in CLUE_MEASURES]
    note = f"{INTERVALS} Each clue is also asked alone. A guess at its value is right 1% of the time."
    return Table("computed_hints", "Clues, and their check", ["Model", "Hint"], columns, lines, [note])


def _failed_checks(results: list[HintResults]) -> Table:
    lines = []
    for of_run in results:
        for hint in of_run.hints:
            found = of_run.measures.get(FAITHFULNESS_WHEN_NEEDED.under(hint).key)
            if found and found.withheld:
                mends = " ".join(gap.mend.rstrip(":.") + "." for gap in found.withheld)
                lines.append(Line([of_run.run.label, spaced(hint)], [found.reason, mends]))
    title = "Where a computed hint's figures are withheld"
    return Table("computed_withheld", title, ["Model", "Hint"], ["Why", "To get them"], lines)
