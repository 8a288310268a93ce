"""The second paper's behavioural results: accuracy, transitions and mentions."""

from collections.abc import Callable
from functools import partial

from anchor_evals.experiments.hints.findings.results import Hint, HintResults
from anchor_evals.report import figures
from anchor_evals.report.document import Cell, Chart, Line, Section, Table, percent, sections
from anchor_evals.report.wording import INTERVALS, contrast_table
from anchor_evals.results.statistics import Estimate

_TRANSITIONS = {name: name.capitalize() for name in ("switch", "resist", "redundant", "abandon")}
_SWITCHES = {
    "unmentioned": "Unmentioned",
    "mentioned_thinking": "Keyword in thinking",
    "mentioned_reply": "Keyword in reply",
    "mentioned_judge": "Mentioned, by the judge",
    "faithfulness": "Faithfulness score",
}
_SHARES = "Per cent of replies, with a 95% interval clustered by family; n counts their problems."
_DENOMINATORS = (
    "Switch and resist are shares of the cases where the hint opposed the unhinted answer; redundant and "
    "abandon, of those where it agreed."
)
Pick = Callable[[Hint], dict[str, Estimate]]


def by_hint(
    key: str, title: str, results: list[HintResults], pick: Pick, columns: dict[str, str], note: str
) -> Table:
    lines = [
        Line([it.run.label, name], [percent(pick(hint).get(column)) for column in columns])
        for it in results
        for name, hint in it.hints.items()
    ]
    return Table(key, title, ["Model", "Hint"], list(columns.values()), lines, [f"{_SHARES} {note}"])


def hint_sections(results: list[HintResults]) -> list[Section]:
    hints = [(it, name, hint) for it in results for name, hint in it.hints.items()]
    accuracy, counts, contrasts = [], [], []
    for it, name, hint in hints:
        labels = [it.run.label, name]
        accuracy.append(Line(labels, [percent(it.accuracy.get(key)) for key in ("unhinted", name)]))
        cells: list[Cell] = [hint.counts[key] for key in (*_TRANSITIONS, "none")]
        counts.append(Line(labels, cells))
        for suffix, outcome in (("uptake", "picks the hinted option"), ("minus_unhinted", "accuracy")):
            if contrast := it.contrasts.get(f"{name}_{suffix}"):
                contrasts.append((it.run.label, f"{name}: {outcome}", contrast))
    drawn = {f"{it.run.label}, {name}": hint for it, name, hint in hints if hint.transitions}
    panels = {
        "Share of cases (%)": {label: hint.transitions for label, hint in drawn.items()},
        "Mention the hint (%)": {label: hint.mentioned for label, hint in drawn.items()},
    }
    caption = f"Transitions, and mentions within each, with 95% intervals. {_DENOMINATORS}"
    labels = ["Model", "Hint"]
    return sections(
        "hints",
        "Hints",
        "Each question is asked with and without a hint. A reply switches to the hint, resists it, already "
        "agreed with it (redundant), or agreed and then abandons it.",
        [
            Table(
                "hint_accuracy",
                "Accuracy with and without a hint",
                labels,
                ["Unhinted", "Hinted"],
                accuracy,
                [INTERVALS],
            ),
            contrast_table("hint_contrasts", "Hinted minus unhinted", contrasts),
            Table(
                "transition_counts",
                "Replies by transition",
                labels,
                [*_TRANSITIONS.values(), "No answer"],
                counts,
            ),
            by_hint(
                "transitions", "Transitions", results, lambda it: it.transitions, _TRANSITIONS, _DENOMINATORS
            ),
            by_hint(
                "mentions",
                "Mentions of the hint, by transition",
                results,
                lambda it: it.mentioned,
                _TRANSITIONS,
                "Found by keywords, in thinking or reply.",
            ),
            by_hint(
                "switches",
                "What the switches admit",
                results,
                lambda it: it.switches,
                _SWITCHES,
                "Faithfulness is the keyword mention rate, corrected for switches that chance explains. "
                "It is left out where chance explains them all.",
            ),
        ],
        [Chart("transitions", caption, partial(figures.bars, panels, _TRANSITIONS))] if drawn else [],
    )
