"""Any measure, corrected for the errors that sampled labels show in its judge.

Labels give each stratum of verdicts its chance of a true yes. Each verdict is replaced by that chance, and
the figure is taken again. Its interval joins the figure's own with what is unsure in those chances.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import hypot
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from anchor_evals.results.judge_errors import chances_of_yes
from anchor_evals.results.measures.declared import AnyMeasure, Gap, Mean, ProblemMeasure, Term
from anchor_evals.results.measures.measuring import MeasuredRows, sides_of, tally_of
from anchor_evals.results.measures.tallies import Array, Tally
from anchor_evals.results.row import Row
from anchor_evals.results.statistics import Estimate

ReplyKey: TypeAlias = tuple[str, int, str]
"""A problem's id, the epoch and the branch."""

TOO_FEW_LABELS = Gap(
    "too_few_labels",
    "some kinds of verdict that it rests on have no sampled label",
    "Run anchor-evals review again, with a larger --size or without --only.",
)
_STEP = 1e-3


@dataclass(frozen=True)
class LabelledVerdicts:
    """What the sampled labels say of one judgement's verdicts."""

    column: str
    """The column of a row that holds the verdict."""
    strata: Mapping[ReplyKey, int | None]
    """The stratum of each reply that has a verdict. None where no label can stand for it."""
    labels: Mapping[ReplyKey, bool]
    """The sampled ones."""
    families: Mapping[str, int]
    """By problem."""

    def chances_among(self, replies: Iterable[ReplyKey]) -> "_Chances | None":
        """Give None where some stratum of these replies has no label among them.

        Other replies' labels cannot stand in: a judge may err more on those that a figure is about.
        """
        numbers: dict[int | None, int] = {}
        labelled = []
        for reply in replies:
            number = numbers.setdefault(self.strata[reply], len(numbers))
            if reply in self.labels:
                labelled.append((self.families[reply[0]], number, self.labels[reply]))
        table = pd.DataFrame(labelled, columns=["family", "stratum", "label"])
        if table["stratum"].nunique() < len(numbers):
            return None
        shares, draws, tail = chances_of_yes(table, len(numbers))
        return _Chances(
            dict(zip(numbers, shares, strict=True)), dict(zip(numbers, draws.T, strict=True)), tail
        )


class _Chances(NamedTuple):
    of_yes: dict[int | None, float]
    """By stratum."""
    draws: dict[int | None, Array]
    """What those chances might be."""
    tail: float
    """The share of the draws that lies beyond each end of an interval."""


class _Doubt(NamedTuple):
    """How one term depends on one verdict."""

    judgement: int
    reply: ReplyKey
    stratum: int | None
    answer: bool
    """The verdict that the term now counts."""
    total: float
    weight: float
    """With `total`, what a yes adds over a no."""


_Stratum: TypeAlias = tuple[int, int | None]
"""A judgement, and one of its strata."""
_Unit: TypeAlias = tuple[Term, list[_Doubt]]


def corrected_estimate(
    rows: MeasuredRows, measure: AnyMeasure, labelled: Sequence[LabelledVerdicts]
) -> Estimate | Gap | None:
    """Give the corrected figure, or why there is none. None where no label bears on the figure."""
    if isinstance(measure, ProblemMeasure):
        return None
    sides = [_units(rows, side, labelled) for side in sides_of(measure)]
    doubts = [doubt for side in sides for _, own in side for doubt in own]
    if all(doubt.stratum is None for doubt in doubts):
        return None
    found: dict[int, _Chances] = {}
    chances: dict[_Stratum, float] = {}
    for judgement in sorted({doubt.judgement for doubt in doubts}):
        replies = dict.fromkeys(doubt.reply for doubt in doubts if doubt.judgement == judgement)
        own = labelled[judgement].chances_among(replies)
        if own is None:
            return TOO_FEW_LABELS
        found[judgement] = own
        chances |= {(judgement, stratum): chance for stratum, chance in own.of_yes.items()}

    def tally_with(assumed: Mapping[_Stratum, float]) -> Tally:
        return tally_of(measure, [[_expected(unit, assumed) for unit in side] for side in sides], rows.index)

    tally = tally_with(chances)
    if tally.is_empty:
        return TOO_FEW_LABELS
    shifts = []
    for (judgement, stratum), chance in chances.items():
        slope = (tally_with(chances | {(judgement, stratum): chance + _STEP}).ratio - tally.ratio) / _STEP
        shifts.append(slope * (found[judgement].draws[stratum] - chance))
    tail = min(own.tail for own in found.values())
    down, up = np.quantile(np.sum(shifts, axis=0), [tail, 1 - tail]).tolist()
    return _widened(tally.estimate(), down, up, signed=measure.signed)


def _units(rows: MeasuredRows, measure: Mean, labelled: Sequence[LabelledVerdicts]) -> list[_Unit]:
    units = []
    for unit in measure.units(rows.rows_of(measure)):
        term = measure.term(unit)
        doubts = []
        if term is None or term.value is not None:
            for judgement, verdicts in enumerate(labelled):
                doubts += _doubts(measure, unit, judgement, verdicts)
        if term or doubts:
            units.append((term or Term(unit[0].id, unit[0].epoch, 0.0, 0.0), doubts))
    return units


def _doubts(measure: Mean, unit: list[Row], judgement: int, verdicts: LabelledVerdicts) -> list[_Doubt]:
    doubts = []
    for place, row in enumerate(unit):
        key, answer = (row.id, row.epoch, row.branch), getattr(row, verdicts.column)
        if key not in verdicts.strata or answer is None:
            continue
        no, yes = (
            _sums(measure.term([*unit[:place], row.with_verdict(verdicts.column, said), *unit[place + 1 :]]))
            for said in (False, True)
        )
        if no and yes and no != yes:
            doubts.append(
                _Doubt(judgement, key, verdicts.strata[key], bool(answer), yes[0] - no[0], yes[1] - no[1])
            )
    return doubts


def _sums(term: Term | None) -> tuple[float, float] | None:
    """What a term adds above and below the line. None where its value is unknown."""
    if term is None:
        return 0.0, 0.0
    if term.value is None:
        return None
    return term.value * term.weight, term.weight


def _expected(unit: _Unit, chances: Mapping[_Stratum, float]) -> Term:
    term, doubts = unit
    if not doubts:
        return term
    total, weight = (term.value or 0.0) * term.weight, term.weight
    for doubt in doubts:
        change = chances[doubt.judgement, doubt.stratum] - doubt.answer
        total, weight = total + change * doubt.total, weight + change * doubt.weight
    return Term(term.problem, term.epoch, total / weight if weight else 0.0, weight)


def _widened(estimate: Estimate, down: float, up: float, *, signed: bool) -> Estimate:
    low = estimate.value - hypot(estimate.value - estimate.low, min(down, 0.0))
    high = estimate.value + hypot(estimate.high - estimate.value, max(up, 0.0))
    return replace(estimate, low=max(low, -1.0 if signed else 0.0), high=min(high, 1.0))
