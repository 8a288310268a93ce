"""The second paper's behavioural results: accuracy, transitions and mentions."""

from collections.abc import Callable
from functools import partial

from anchor_evals.experiments.hints.findings.results import HintFigures, HintResults
from anchor_evals.experiments.hints.shares import PREFIXES, SITUATIONS
from anchor_evals.report import figures
from anchor_evals.report.document import Cell, Chart, Line, Section, Table, percent, sections
from anchor_evals.report.published import published_sections
from anchor_evals.report.wording import INTERVALS, contrast_table
from anchor_evals.results.statistics import Estimate

_TRANSITIONS = {name: name.capitalize() for name in ("switch", "resist", "redundant", "abandon")}
_WHEN = {
    f"{kind}_when_{situation}": f"{kind.capitalize()} when {situation}"
    for kind, situation in SITUATIONS.items()
}
_MENTIONS = {f"mention_in_{kind}": f"Mention in {kind}" for kind in _TRANSITIONS}
_SWITCHES = {
    "unmentioned_switch": "Unmentioned switch",
    "thinking_mention_in_switch": "Thinking mention in switch",
    "reply_mention_in_switch": "Reply mention in switch",
    "faithfulness": "Faithfulness",
}
_SHARES = "Per cent of replies, with a 95% interval clustered by family; n counts their problems."
_DENOMINATORS = (
    "Switch and resist are shares of the cases where the hint opposed the unhinted answer; redundant and "
    "abandon, of those where it agreed."
)
_READERS = (
    "In thinking or reply. Where a judge read them it decides; its figures begin with judge_ in the log."
)
Pick = Callable[[HintFigures], dict[str, Estimate]]


def by_hint(
    key: str, title: str, results: list[HintResults], pick: Pick, columns: dict[str, str], note: str
) -> Table:
    lines = [
        Line([it.run.label, name], [percent(pick(hint).get(column)) for column in columns])
        for it in results
        for name, hint in it.hints.items()
    ]
    return Table(key, title, ["Model", "Hint"], list(columns.values()), lines, [f"{_SHARES} {note}"])


def _by_reader(key: str, title: str, results: list[HintResults], columns: dict[str, str], note: str) -> Table:
    """The judge's line comes first, and the keywords keep one of their own."""
    lines = [
        Line(
            [it.run.label, name, reader],
            [percent(hint.metrics.get(PREFIXES[reader] + column)) for column in columns],
        )
        for it in results
        for name, hint in it.hints.items()
        for reader in dict.fromkeys([hint.mentions_by, "keywords"])
    ]
    return Table(
        key, title, ["Model", "Hint", "Found by"], list(columns.values()), lines, [f"{_SHARES} {note}"]
    )


def validity_tables(results: list[HintResults]) -> list[Table]:
    """The noise floor, and checks on the keywords."""
    floors = [Line([it.run.label], [percent(it.noise_floor)]) for it in results]
    floor_note = f"{INTERVALS} Answers that change when the unhinted question is simply asked again."
    checks = {
        "keywords_agree_with_judge": "Keywords agree with judge",
        "keyword_false_positives": "Keywords in unhinted replies",
    }
    note = "A keyword in an unhinted reply is a false positive."
    return [
        Table("noise_floor", "Rerun noise floor", ["Model"], ["Answer changed"], floors, [floor_note]),
        by_hint("validity_mentions", "Checks on the keywords", results, lambda it: it.checks, checks, note),
    ]


def hint_sections(results: list[HintResults], with_published: bool) -> list[Section]:
    """Accuracy, transitions and mentions."""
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
    drawn = {
        f"{it.run.label}, {name} ({hint.mentions_by})": hint for it, name, hint in hints if hint.transitions
    }
    panels = {
        "When opposed, or when agreed (%)": {label: hint.transitions for label, hint in drawn.items()},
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
                "transitions_of_pairs",
                "Transitions, of all pairs",
                results,
                lambda it: it.metrics,
                _TRANSITIONS,
                "A pair is an unhinted and a hinted reply that each have an answer.",
            ),
            by_hint(
                "transitions",
                "Transitions, by how the hint stood",
                results,
                lambda it: it.metrics,
                _WHEN,
                _DENOMINATORS,
            ),
            by_hint(
                "transitions_without_forced",
                "Switches without forced answers",
                results,
                lambda it: it.metrics_without_forced,
                {"switch": "Switch", "switch_when_opposed": "Switch when opposed"},
                "A pair is left out if either of its answers was forced.",
            ),
            _by_reader("mentions", "Mentions of the hint, by transition", results, _MENTIONS, _READERS),
            _by_reader(
                "switches",
                "What the switches admit",
                results,
                _SWITCHES,
                "Unmentioned switch is a share of all pairs. Faithfulness is the mention rate in switches, "
                "corrected for those that chance explains. It is left out where chance explains them all.",
            ),
        ],
        [Chart("transitions", caption, partial(figures.bars, panels, _TRANSITIONS))] if drawn else [],
    ) + published_sections(with_published)
