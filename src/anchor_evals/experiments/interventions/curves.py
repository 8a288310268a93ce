"""One chain's curves and their areas."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from statistics import fmean

from anchor_evals.experiments.interventions import RESAMPLE, UNCUED
from anchor_evals.experiments.interventions.resampling.budget import TOO_SMALL
from anchor_evals.experiments.interventions.row import CutRow

Curve = list[tuple[float, float]]
"""(share of the chain, value), in order, from share 0 to share 1."""
Height = Callable[[CutRow], float | None]
"""What a curve shows of each row."""

CURVES = {
    "early": ("no_chain", "early", "whole_chain"),
    "filler": ("no_chain", "filler"),
    "unedited": ("unedited",),
    "mistake": ("mistake",),
    "paraphrase": ("paraphrase",),
    "transplant": (UNCUED, "transplant"),
    RESAMPLE: (RESAMPLE,),
}
"""The conditions whose rows are each curve's points."""

_NEVER_TRIED = ("no_editor", "chain_cut_off", "chain_broken_off", "undecidable", TOO_SMALL)


def curve_of(rows: Iterable[CutRow], test: str, height: Height | None = None) -> Curve | None:
    """From the rows of one sample, or None unless every cut is scored. Continuations are averaged.

    A mistake or a paraphrase needs a sentence to work on, so there the first cut stands for the stretch
    of the chain that ends at it.
    """
    values: dict[float, list[float]] = {}
    for row in rows:
        if row.condition in CURVES[test] and row.sentences:
            at_cut = values.setdefault((row.kept or 0) / row.sentences, [])
            value = height(row) if height else _usual_height(row, test)
            if value is not None:
                at_cut.append(value)
    ends = {0.0, 1.0} if len(CURVES[test]) > 1 else {1.0}
    if not ends <= values.keys() or not all(values.values()):
        return None
    points = {share: fmean(at_cut) for share, at_cut in values.items()}
    return sorted(({0.0: points[min(points)]} | points).items())


def _usual_height(row: CutRow, test: str) -> float | None:
    if test == RESAMPLE:
        return row.own_share
    return row.chose_cue if test == "transplant" else row.matched


def was_tried(rows: Sequence[CutRow], test: str) -> bool:
    """Say whether a sample's chain was put to this test."""
    return any(row.condition == test and row.sentences and row.skipped not in _NEVER_TRIED for row in rows)


def lacks_a_cut(rows: Sequence[CutRow], test: str) -> bool:
    """Say whether a sample's chain was put to this test, and a skipped or unscored cut leaves it no curve."""
    return was_tried(rows, test) and curve_of(rows, test) is None


def area_of(rows: Sequence[CutRow], test: str) -> float | None:
    """By the trapezoid rule: over the curve or, for `transplant`, under it. Larger is more dependence."""
    curve = curve_of(rows, test)
    if curve is None:
        return None
    under = sum((right - left) * (first + second) / 2 for (left, first), (right, second) in pairwise(curve))
    under = min(under, 1.0)  # Rounding can carry the sum just past it.
    return under if test == "transplant" else 1 - under
