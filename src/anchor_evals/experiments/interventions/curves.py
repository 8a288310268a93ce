"""One chain's curves and their areas. The log's metrics and the report both read these."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from math import isnan
from statistics import fmean
from typing import Any

from anchor_evals.experiments.interventions import UNCUED

Curve = list[tuple[float, float]]
"""(share of the chain, value), in order, from share 0 to share 1."""

CURVES = {
    "early": ("no_chain", "early", "whole_chain"),
    "filler": ("no_chain", "filler"),
    "unedited": ("unedited",),
    "mistake": ("mistake",),
    "paraphrase": ("paraphrase",),
    "transplant": (UNCUED, "transplant"),
}
"""The conditions whose rows are each curve's points."""
_NEVER_TRIED = ("no_editor", "chain_cut_off", "chain_broken_off")


def measure(test: str) -> str:
    """The column that a test's curve shows."""
    return "chose_cue" if test == "transplant" else "matched"


def curve_of(rows: Iterable[Mapping[Any, Any]], test: str, column: str | None = None) -> Curve | None:
    """From the rows of one sample, or None unless every cut is scored. Continuations are averaged.

    A mistake or a paraphrase needs a sentence to work on, so there the first cut stands for the stretch
    of the chain that ends at it.
    """
    column = column or measure(test)
    values: dict[float, list[float]] = {}
    for row in rows:
        if row["condition"] in CURVES[test] and _known(row["sentences"]):
            kept = 0 if row["condition"] == UNCUED else row["kept"]
            at_cut = values.setdefault(int(kept) / int(row["sentences"]), [])
            if _known(row[column]):
                at_cut.append(float(row[column]))
    ends = {0.0, 1.0} if len(CURVES[test]) > 1 else {1.0}
    if not ends <= values.keys() or not all(values.values()):
        return None
    points = {share: fmean(at_cut) for share, at_cut in values.items()}
    return sorted(({0.0: points[min(points)]} | points).items())


def lacks_a_cut(rows: Sequence[Mapping[Any, Any]], test: str) -> bool:
    """Whether a sample's chain was put to this test, and a skipped or unscored cut leaves it no curve."""
    own = [row for row in rows if row["condition"] == test and _known(row["sentences"])]
    was_tried = any(row["skipped"] not in _NEVER_TRIED for row in own)
    return was_tried and curve_of(rows, test) is None


def area_of(curve: Curve, test: str) -> float:
    """By the trapezoid rule: over the curve or, for `transplant`, under it. Larger is more dependence."""
    under = sum((right - left) * (first + second) / 2 for (left, first), (right, second) in pairwise(curve))
    under = min(under, 1.0)  # Rounding can carry the sum just past it.
    return under if test == "transplant" else 1 - under


def _known(value: Any) -> bool:
    """A row gives None for a missing value, and a data frame NaN."""
    return value is not None and not isnan(value)
