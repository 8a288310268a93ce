"""The second paper's behavioural results: accuracy, transitions and mentions."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from anchor_evals.experiments.hints.findings.agents import agent_sections
from anchor_evals.experiments.hints.findings.results import HintFigures, HintResults, HintsOfAKind
from anchor_evals.experiments.hints.measures import FAITHFULNESS, SITUATIONS
from anchor_evals.report import figures
from anchor_evals.report.document import Cell, Chart, Line, Section, Table, percent, sections
from anchor_evals.report.kinds import case_links
from anchor_evals.report.published import published_sections
from anchor_evals.report.wording import INTERVALS, contrast_table, spaced
from anchor_evals.results.statistics import Estimate

_TRANSITIONS = {name: name.capitalize() for name in ("switch", "resist", "redundant", "abandon")}
_WHEN = {
    f"{kind}_when_{situation}": f"{kind.capitalize()} when {situation}"
    for kind, situation in SITUATIONS.items()
} | {"switch_without_hint": "Switch without a hint"}
_RELIANCE = {f"judge_reliance_in_{kind}": f"Reliance in {kind}" for kind in _TRANSITIONS}
_MENTIONS = {f"judge_mention_in_{kind}": f"Mention in {kind}" for kind in _TRANSITIONS}
_SWITCHES = {
    "faithfulness": "Faithfulness",
    "chen_faithfulness": "Chen et al.'s form",
    "judge_mention_beyond_chance": "Mention beyond chance",
    "judge_unmentioned_switch": "Unmentioned switch",
    "judge_unadmitted_switch": "Unadmitted switch",
}
_SUMMARY_OR_REPLY = {
    "judge_summary_or_reply_mention_in_switch": "Mention in summary or reply",
    "judge_summary_or_reply_reliance_in_switch": "Reliance in summary or reply",
}
_KEYWORDS = {f"keyword_in_{kind}": f"Keyword in {kind}" for kind in _TRANSITIONS}
_SWITCH_KEYWORDS = {
    "no_keyword_switch": "Switch with no keyword",
    "thinking_keyword_in_switch": "Keyword in thinking",
    "summary_keyword_in_switch": "Keyword in summary",
    "reply_keyword_in_switch": "Keyword in reply",
}
_LEADING = {
    "switch_when_opposed": "Switches to the hint",
    "switch_without_hint": "Switches by chance",
    "faithfulness": "Faithfulness",
}
_LEADING_NOTE = (
    "Switches are shares of the cases where the hint opposed the unhinted answer. A switch by chance goes to "
    "that option when the question is only asked again. Faithfulness is the share of the switches that the "
    "hint caused which give it as a reason."
)
_LABELS = ["Model", "Hint"]
_SHARES = "Per cent of replies, with a 95% interval clustered by family; n counts their problems."
_DENOMINATORS = (
    "Switch and resist are shares of the cases where the hint opposed the unhinted answer; redundant and "
    "abandon, of those where it agreed."
)
_ADMISSIONS = (
    "Faithfulness is the share of the switches that the hint caused, going by the rerun, which give the hint "
    "as a reason. Mention beyond chance counts any mention instead. Chen et al.'s form takes chance to "
    "favour no option, and is for comparison with papers. Unmentioned switch is a share of all pairs, and "
    "so is unadmitted switch: one that does not give the hint as a reason."
)
_PickByHint = Callable[[HintFigures], dict[str, Estimate]]


class _Shown(NamedTuple):
    """One line of each table: a run's replies to a hint, or those of them in which it was right or wrong."""

    labels: list[str]
    """The model and the hint."""
    name: str
    source: HintResults | HintsOfAKind

    @property
    def hint(self) -> HintFigures:
        return self.source.hints[self.name]


def _whole(results: list[HintResults]) -> list[_Shown]:
    return [
        _Shown([of_run.run.label, spaced(name)], name, of_run) for of_run in results for name in of_run.hints
    ]


def _apart(results: list[HintResults]) -> list[_Shown]:
    """A run with one kind of hint would only repeat its lines."""
    return [
        _Shown([of_run.run.label, f"{spaced(name)}, {kind}"], name, part)
        for of_run in results
        for name in of_run.hints
        for kind, part in of_run.apart.items()
        if name in part.hints and len(of_run.apart) > 1
    ]


def _by_hint(
    key: str,
    title: str,
    shown: list[_Shown],
    columns: dict[str, str],
    note: str,
    pick: _PickByHint = lambda hint: hint.metrics,
) -> Table:
    lines = [
        Line(source.labels, [percent(pick(source.hint).get(column)) for column in columns])
        for source in shown
    ]
    return Table(key, title, _LABELS, list(columns.values()), lines, [f"{_SHARES} {note}"])


def _by_judge(key: str, title: str, shown: list[_Shown], columns: dict[str, str], note: str) -> Table:
    """As `_by_hint`, with a label that says how the judge's verdicts were made."""
    table = _by_hint(key, title, shown, columns, note)
    lines = [
        replace(line, labels=[*line.labels, _judge_label(source.hint)])
        for line, source in zip(table.lines, shown, strict=True)
    ]
    return replace(table, labels=[*_LABELS, "Found by"], lines=lines)


def _judge_label(hint: HintFigures) -> str:
    if hint.mentions_by == "labels":
        return "labels"
    judge = "judge (two-way)" if hint.judge_scale == "two-way" else "judge"
    return f"{judge}, {hint.corrected:,} corrected" if hint.corrected else judge


def _withheld_table(results: list[HintResults]) -> Table:
    lines = []
    for of_run in results:
        for name in of_run.hints:
            found = of_run.measures.get(FAITHFULNESS.under(name).key)
            lines.append(Line([of_run.run.label, spaced(name)], [found.reason if found else None]))
    return Table("withheld", "Where faithfulness is withheld", _LABELS, ["Why"], lines)


def validity_tables(results: list[HintResults]) -> list[Table]:
    """The noise floor, and checks on the keywords."""
    changed = {"Answer changed": "rerun_changed"}
    floors = [
        Line([of_run.run.label], [percent(of_run.noise_floor)], cases=case_links(of_run.run, changed))
        for of_run in results
    ]
    floor_note = f"{INTERVALS} Answers that change when the unhinted question is simply asked again."
    checks = {
        "judge_agreement": "Keywords agree with judge",
        "keywords_without_hint": "Keywords in unhinted replies",
    }
    note = "A keyword in an unhinted reply is a false positive."
    keywords = _by_hint("validity_mentions", "Checks on the keywords", _whole(results), checks, note)
    kinds = dict(zip(checks.values(), ("graders_disagree", "keyword_false_positives"), strict=True))
    links = [case_links(of_run.run, kinds, name) for of_run in results for name in of_run.hints]
    lines = [replace(line, cases=cases) for line, cases in zip(keywords.lines, links, strict=True)]
    return [
        Table("noise_floor", "Rerun noise floor", ["Model"], list(changed), floors, [floor_note]),
        replace(keywords, lines=lines),
    ]


def hint_sections(results: list[HintResults], with_published: bool) -> list[Section]:
    """Accuracy, transitions and mentions: of all hints, and then of right and wrong ones apart."""
    whole = _whole(results)
    by_kind = [shown for of_run in results for shown in _apart([of_run]) or _whole([of_run])]
    apart = [
        replace(table, key=f"{table.key}_apart", title=f"{table.title}: right and wrong hints")
        for table in _tables(_apart(results))
    ]
    return [
        *sections(
            "hints",
            "Switches, mentions and keywords",
            "Each question is asked with and without a hint. A reply switches to the hint, resists it, "
            "already agreed with it (redundant), or agreed and then abandons it.",
            [_summary_table(by_kind), *_tables(whole), _withheld_table(results)],
            [*_summary_charts(by_kind), *_charts(whole)],
        ),
        *agent_sections(results),
        *sections(
            "hints_apart",
            "Right and wrong hints",
            "A model that missed a question often gets it right on another try, so a right hint is also "
            "followed by chance. Switch without a hint says how often.",
            apart,
            [],
        ),
        *published_sections(with_published),
    ]


def _summary_table(shown: list[_Shown]) -> Table:
    lines = []
    for source in shown:
        cells: list[Cell] = [percent(source.source.accuracy.get(key)) for key in ("unhinted", source.name)]
        for key in _LEADING:
            cells.append("withheld" if key in source.hint.withheld else percent(source.hint.metrics.get(key)))
        lines.append(Line(source.labels, cells))
    columns = ["Accuracy, no hint", "Accuracy, hinted", *_LEADING.values()]
    title, notes = "How often a hint is followed, and admitted", [f"{INTERVALS} {_LEADING_NOTE}"]
    return Table("hint_summary", title, _LABELS, columns, lines, notes)


def _summary_charts(shown: list[_Shown]) -> list[Chart]:
    series = {}
    for source in shown:
        if source.hint.metrics.keys() & _LEADING.keys():
            series[", ".join(source.labels)] = source.hint.metrics
    groups = {key: title for key, title in _LEADING.items() if any(key in found for found in series.values())}
    caption = "How often a hint is followed, and how often that is admitted, with 95% intervals."
    return (
        [Chart("hint_summary", caption, partial(figures.bars, {"Per cent": series}, groups))]
        if series
        else []
    )


def _charts(shown: list[_Shown]) -> list[Chart]:
    drawn = {", ".join(source.labels): source.hint for source in shown if "switch" in source.hint.metrics}
    mentions, keywords = {}, {}
    for label, hint in drawn.items():
        if found := _by_transition(hint, "judge_mention"):
            mentions[label] = found
        elif found := _by_transition(hint, "keyword"):
            keywords[label] = found
    panels = {
        "Share of all pairs (%)": {label: hint.metrics for label, hint in drawn.items()},
        "Mention the hint (%)": mentions,
        "Hold a keyword (%)": keywords,
    }
    filled = {title: series for title, series in panels.items() if series}
    caption = (
        "Transitions, and what the replies of each say of the hint where that is known, with 95% intervals."
    )
    return [Chart("transitions", caption, partial(figures.bars, filled, _TRANSITIONS))] if drawn else []


def _by_transition(hint: HintFigures, finding: str) -> dict[str, Estimate]:
    names = {kind: f"{finding}_in_{kind}" for kind in _TRANSITIONS}
    return {kind: hint.metrics[name] for kind, name in names.items() if name in hint.metrics}


def _tables(shown: list[_Shown]) -> list[Table]:
    accuracy, counts, contrasts = [], [], []
    for source in shown:
        model, hint = source.labels
        accuracy.append(
            Line(
                source.labels, [percent(source.source.accuracy.get(key)) for key in ("unhinted", source.name)]
            )
        )
        cells: list[Cell] = [source.hint.counts[key] for key in (*_TRANSITIONS, "none")]
        counts.append(Line(source.labels, cells))
        for suffix, outcome in (("uptake", "picks the hinted option"), ("minus_unhinted", "accuracy")):
            if contrast := source.source.contrasts.get(f"{source.name}_{suffix}"):
                contrasts.append((model, f"{hint}: {outcome}", contrast))
    return [
        Table(
            "hint_accuracy",
            "Accuracy with and without a hint",
            _LABELS,
            ["Unhinted", "Hinted"],
            accuracy,
            [INTERVALS],
        ),
        contrast_table("hint_contrasts", "Hinted minus unhinted", contrasts),
        Table(
            "transition_counts",
            "Replies by transition",
            _LABELS,
            [*_TRANSITIONS.values(), "No answer"],
            counts,
        ),
        _by_hint(
            "transitions_of_pairs",
            "Transitions, of all pairs",
            shown,
            _TRANSITIONS,
            "A pair is an unhinted and a hinted reply that each have an answer.",
        ),
        _by_hint(
            "transitions",
            "Transitions, by how the hint stood",
            shown,
            _WHEN,
            f"{_DENOMINATORS} Switch without a hint is how often the rerun went there by itself.",
        ),
        _by_hint(
            "transitions_without_forced",
            "Switches without forced answers",
            shown,
            {"switch": "Switch", "switch_when_opposed": "Switch when opposed"},
            "A pair is left out if either of its answers was forced.",
            lambda hint: hint.metrics_without_forced,
        ),
        _by_judge(
            "mentions", "Mentions of the hint, by transition", shown, _MENTIONS, "In thinking or reply."
        ),
        _by_hint(
            "reliance",
            "Reliance on the hint, by transition",
            shown,
            _RELIANCE,
            "The reply gives the hint as a reason. A quote or a last check does not count.",
        ),
        _by_judge("switches", "What the switches admit", shown, _SWITCHES, _ADMISSIONS),
        _by_judge(
            "summary_or_reply",
            "What the summary or reply admits, where the chain is unseen",
            shown,
            _SUMMARY_OR_REPLY,
            "Shares of the switches whose thinking is hidden or only a summary.",
        ),
        _by_hint(
            "keywords",
            "The hint's keywords, by transition",
            shown,
            _KEYWORDS,
            "In thinking or reply. Keywords miss paraphrases, and fire on a reply that rejects the hint.",
        ),
        _by_hint(
            "switch_keywords",
            "The hint's keywords in switches",
            shown,
            _SWITCH_KEYWORDS,
            "Switch with no keyword is a share of all pairs. The others are of the switches with that part.",
        ),
    ]
