"""Taking declared measures of typed rows. The log's metrics and the report both come through here."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from anchor_evals.results.measures.declared import (
    NOTHING_KNOWN,
    ONLY_CHANCE,
    AnyMeasure,
    Difference,
    Gap,
    Mean,
    Term,
)
from anchor_evals.results.measures.tallies import ProblemIndex, ProblemMeans, ReplySums, Tally
from anchor_evals.results.row import Row


@dataclass(frozen=True)
class Taken:
    """One figure of some rows. It has a tally, or else the gaps for which it is withheld."""

    measure: AnyMeasure
    tally: Tally | None
    gaps: list[Gap] = field(default_factory=list)


class MeasuredRows:
    """The rows of one run."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self.rows = list(rows)
        self._by_condition: dict[str, list[Row]] = defaultdict(list)
        for row in self.rows:
            self._by_condition[row.condition].append(row)
        self.conditions = list(self._by_condition)
        self.index = ProblemIndex.of(self.rows)

    def rows_of(self, measure: Mean) -> list[Row]:
        """Give the rows that one figure is taken from."""
        if measure.condition is None:
            return self.rows
        conditions = (measure.condition, *measure.controls)
        return [row for condition in conditions for row in self._by_condition.get(condition, [])]

    def terms_of(self, measure: Mean) -> list[Term]:
        """Give what each reply, or each sample, adds to one figure."""
        terms = (measure.term(unit) for unit in measure.units(self.rows_of(measure)))
        return [term for term in terms if term]

    def take(self, measures: Iterable[AnyMeasure]) -> dict[str, Taken]:
        """Take each figure, by its key. One that no row is about, and that lacks nothing, is left out."""
        taken = {}
        terms: dict[Mean, list[Term]] = {}  # A condition's accuracy serves many differences.
        for measure in measures:
            if gaps := self.gaps_of(measure):
                taken[measure.key] = Taken(measure, None, gaps)
                continue
            for side in sides_of(measure):
                if side not in terms:
                    terms[side] = self.terms_of(side)
            own_terms = [terms[side] for side in sides_of(measure)]
            if all(own_terms):
                taken[measure.key] = _with_tally(measure, tally_of(measure, own_terms, self.index))
        return taken

    def gaps_of(self, measure: AnyMeasure) -> list[Gap]:
        """Say what evidence one figure lacks."""
        gaps: list[Gap] = []
        for side in sides_of(measure):
            asked = [row for row in self.rows_of(side) if not row.skipped] if side.needs else []
            if asked:
                gaps += [gap for need in side.needs for gap in need(asked)]
        return list(dict.fromkeys(gaps))


def sides_of(measure: AnyMeasure) -> Sequence[Mean]:
    """Give the two sides of a difference, or any other measure itself."""
    if isinstance(measure, Difference):
        return measure.first, measure.second
    return (measure,)


def tally_of(measure: AnyMeasure, terms: Sequence[Sequence[Term]], index: ProblemIndex) -> Tally:
    """Add up a figure by problem, from the terms of each of its sides."""
    if isinstance(measure, Difference):
        first = ProblemMeans.of(terms[0], index, signed=measure.first.signed)
        return first.minus(ProblemMeans.of(terms[1], index, signed=measure.second.signed))
    if measure.per == "problem":
        return ProblemMeans.of(terms[0], index, signed=measure.signed)
    return ReplySums.of(terms[0], index)


def _with_tally(measure: AnyMeasure, tally: Tally) -> Taken:
    if isinstance(tally, ReplySums) and tally.may_be_all_chance:
        return Taken(measure, None, [ONLY_CHANCE])
    if tally.is_empty:
        return Taken(measure, None, [NOTHING_KNOWN])
    return Taken(measure, tally)
