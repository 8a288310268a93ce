"""The first screen: what was found, in which model most, and whether it can be trusted."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from anchor_evals.report.document import (
    Basis,
    Glance,
    Quantity,
    Ranking,
    SharedFinding,
    Summary,
    quantity_of,
)
from anchor_evals.results.measures.contrasts import Contrast

_MOST_DOUBTS = 2


@dataclass(frozen=True)
class Contender:
    """A run, or a set of probes, as it is ranked among its kind."""

    summary: Summary
    figures: Mapping[str, Quantity]
    """By key, each figure that some headline of its kind rests on."""
    baseline: str = ""
    """The label of the run that it was tested against."""
    changes: Mapping[str, Contrast] = field(default_factory=dict)
    """By key, its figure minus that of the baseline."""


def leading_bases(summaries: Sequence[Summary]) -> list[Basis]:
    """Give what the commonest clear finding rests on. Where none is clear, the list is empty."""
    clear = [summary.bases for summary in summaries if summary.bases and summary.bases[0].is_clear]
    uses = Counter((bases[0].key, bases[0].sign) for bases in clear)

    def weight(bases: list[Basis]) -> tuple[int, int, float]:
        return uses[bases[0].key, bases[0].sign], len(bases), abs(bases[0].quantity.value or 0)

    return max(clear, key=weight, default=[])


def glance_at(
    key: str, contenders: Sequence[Contender], unlike: Sequence[str] = (), unscored: int = 0, replies: int = 0
) -> Glance:
    """Answer the three questions for one chapter.

    Args:
        key: Of the chapter.
        contenders: Its runs.
        unlike: The settings in which those differ.
        unscored: How many of their replies have no score.
        replies: How many they were asked for.
    """
    summaries = [contender.summary for contender in contenders]
    return Glance(
        key, _findings(summaries), _rankings(contenders, unlike), _doubts(summaries), unscored, replies
    )


def _findings(summaries: Sequence[Summary]) -> list[SharedFinding]:
    findings: dict[str, SharedFinding] = {}
    for summary in summaries:
        finding = findings.setdefault(summary.headline, SharedFinding(summary.headline, [], {}))
        finding.labels.append(summary.label)
        for basis in summary.bases:
            finding.figures.setdefault(basis.words, {})[summary.label] = basis.quantity
    return list(findings.values())


def _rankings(contenders: Sequence[Contender], unlike: Sequence[str]) -> list[Ranking]:
    if len(contenders) == 1:
        return [Ranking("", f"Only {contenders[0].summary.label} was run.")]
    summaries = [contender.summary for contender in contenders]
    bases = leading_bases(summaries)
    if not bases:
        return [Ranking("", "No model shows a clear effect, so none is ranked.")]
    needs_words = len({basis.key for summary in summaries for basis in summary.bases}) > 1
    rankings = [_ranking(contenders, basis, needs_words) for basis in bases]
    if unlike:
        rankings.append(Ranking("", f"The runs also differ in {', '.join(unlike)}, which may explain a gap."))
    if contenders[0].summary.experiment and not any(contender.baseline for contender in contenders):
        rankings.append(Ranking("", "The gaps are not tested. Add --baseline MODEL to test them."))
    return rankings


def _ranking(contenders: Sequence[Contender], basis: Basis, needs_words: bool) -> Ranking:
    def strength(contender: Contender) -> float:
        return basis.sign * (contender.figures[basis.key].value or 0)

    opening = f"{basis.words}: " if needs_words else ""
    measured = [contender for contender in contenders if basis.key in contender.figures]
    ranked = sorted(measured, key=strength, reverse=True)
    most, least = ranked[0], ranked[-1]
    figure = most.figures[basis.key].rounded
    if len(ranked) == 1:
        return Ranking("", f"{opening}{figure} in {most.summary.label}. No other model has this figure.")
    if strength(most) == strength(least):
        return Ranking("No model stands out", f"{opening}{figure} in each that has this figure.")
    leaders = [contender.summary.label for contender in ranked if strength(contender) == strength(most)]
    detail = f"{opening}{figure}, against {least.figures[basis.key].rounded} in {least.summary.label}."
    answer = f"{'Highest' if basis.sign > 0 else 'Lowest'} in {' and '.join(leaders)}"
    # Where the baseline itself leads, the test is of the model at the other end.
    tested = most if basis.key in most.changes else least
    change, label = tested.changes.get(basis.key), tested.summary.label
    if change is None:
        return Ranking(answer, detail)
    if not change.direction or change.fragile:
        return Ranking(
            f"{answer}, but no clear gap from {tested.baseline if tested is most else label}", detail
        )
    gap = quantity_of(change.corrected, signed=True)
    return Ranking(
        answer, f"{detail} The gap from {tested.baseline} to {label} is clear: {gap.rounded} {gap.span}."
    )


def first_sentence(text: str) -> str:
    """Give a caution's opening, which says what is wrong."""
    return re.split(r"(?<=[.?!])\s+(?=[A-Z])|\n", text, maxsplit=1)[0]


def caution_openings(summaries: Sequence[Summary]) -> list[str]:
    """Give each kind of caution once, in a sentence that names the models unless it holds for all."""
    by_shape: dict[str, dict[str, list[str]]] = {}
    for summary in summaries:
        for sentence in map(first_sentence, summary.cautions):
            wordings = by_shape.setdefault(re.sub(r"\d[\d,.]*", "0", sentence), {})
            wordings.setdefault(sentence, []).append(summary.label)
    openings = []
    for wordings in by_shape.values():
        (sentence, labels), *others = wordings.items()
        opening = sentence if len(labels) >= len(summaries) else f"{', '.join(labels)}: {sentence}"
        if others:
            opening += f" Likewise {', '.join(label for _, alike in others for label in alike)}."
        openings.append(opening)
    return openings


def _doubts(summaries: Sequence[Summary]) -> list[str]:
    return caution_openings(summaries)[:_MOST_DOUBTS]
