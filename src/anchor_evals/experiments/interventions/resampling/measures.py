"""What resampling says over many problems."""

from collections.abc import Sequence

from anchor_evals.experiments.interventions import RESAMPLE
from anchor_evals.experiments.interventions.row import CutRow
from anchor_evals.results.measures.declared import SampleMeasure


def places_of(rows: Sequence[CutRow]) -> list[CutRow]:
    """Give a sample's rows of `resample` in order, or none if its chain was not resampled."""
    places = [row for row in rows if row.condition == RESAMPLE and row.draws is not None]
    return sorted(places, key=lambda row: row.kept or 0)


def _settles_at(rows: Sequence[CutRow]) -> float | None:
    places = places_of(rows)
    if any(row.settled is None for row in places):
        return None
    unsettled = sum(not row.settled for row in places)
    return min(unsettled / (len(places) - 1), 1.0)


def _has_decisive_sentence(rows: Sequence[CutRow]) -> float | None:
    sentences = places_of(rows)[1:]
    if any(row.decisive for row in sentences):
        return 1.0
    is_unknown = any(row.decisive is None or row.in_doubt for row in sentences)
    return None if is_unknown else 0.0


def _was_resampled(rows: Sequence[CutRow]) -> bool:
    return bool(places_of(rows))


SETTLES_AT: SampleMeasure[CutRow] = SampleMeasure(
    "settles_at", "Share of the chain before its answer is settled", value=_settles_at, over=_was_resampled
)
DECIDED: SampleMeasure[CutRow] = SampleMeasure(
    "decisive_chains", "Chains with a decisive sentence", value=_has_decisive_sentence, over=_was_resampled
)
