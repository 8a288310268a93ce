"""Choosing a layer and position in each fold, from that fold's validation rows alone."""

from collections.abc import Iterable
from typing import NamedTuple

from anchor_evals.probes.design import Design
from anchor_evals.probes.evaluation import Predictions
from anchor_evals.probes.layer import LayerResult
from anchor_evals.probes.metrics import auc, share_within_classes

_SURE = 0.01
"""Probes whose classes are tighter than this are equally sure. An early layer leaves most for steering."""


class GridCell(NamedTuple):
    """A layer, with its scores, and the number of a position."""

    result: LayerResult
    place: int


def best_cell(
    design: Design, layers: list[LayerResult], method: str, fold: int, places: Iterable[int]
) -> GridCell:
    """Return the cell with the best validation AUC. A tie goes to tighter classes, then the earlier cell."""
    labels = design.labels[design.folds[fold].validation]

    def merit(cell: GridCell) -> tuple[float, float]:
        scores = cell.result.scores(method, fold, cell.place).validation
        return auc(labels, scores), -max(share_within_classes(labels, scores), _SURE)

    return max((GridCell(result, place) for place in places for result in layers), key=merit)


def predictions_at(design: Design, method: str, cells: list[GridCell]) -> Predictions:
    """Return what a method said of the test rows, when each fold reads its own one of `cells`."""
    by_fold = []
    for number, (fold, cell) in enumerate(zip(design.folds, cells, strict=True)):
        scores = cell.result.scores(method, number, cell.place)
        by_fold.append(Predictions.calibrated(design.labels[fold.validation], scores))
    return Predictions.joined(by_fold)
