"""The probes of one layer: the unit of a sweep that is kept, resumed or sent to another machine."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from anchor_evals.probes.design import Design, Settings
from anchor_evals.probes.directions import (
    direction_key,
    mean_differences,
    unit_length,
    without_class_differences,
)
from anchor_evals.probes.linear import LinearProbe
from anchor_evals.probes.rfm import RFMClassifier
from anchor_evals.probes.splits import Fold, pooled, pooled_with_headline
from anchor_evals.store.reader import ActivationStore

_SHUFFLES = 5
"""How many probes are fitted to shuffled labels, over all folds."""
_FOLD_THINNING = 3
"""Five kernels of a third of the size take less time than one whole kernel."""
_CHEAP_KERNEL = 750
"""Thinning leaves a kernel at least this many points."""


class FoldScores(NamedTuple):
    """What one probe said of a fold's validation rows and of its test rows, each as [rows, classes]."""

    validation: np.ndarray
    test: np.ndarray


class _FitPoints(NamedTuple):
    train: np.ndarray
    labels: np.ndarray
    held: np.ndarray
    held_labels: np.ndarray


@dataclass(frozen=True)
class LayerResult:
    """One target's scores at one layer. The probes can take hundreds of megabytes, and are not kept."""

    target: str
    layer: int
    arrays: dict[str, np.ndarray]
    """`METHOD/FOLD/validation`, `METHOD/FOLD/test` and `rfm/FOLD/chosen`. The first axis is the position."""

    def scores(self, method: str, fold: int, place: int) -> FoldScores:
        """Return the scores of `rfm` or `linear` at the store's position numbered `place`."""
        name = f"{method}/{fold}"
        return FoldScores(self.arrays[f"{name}/validation"][place], self.arrays[f"{name}/test"][place])

    def chosen(self, fold: int, place: int) -> dict[str, float]:
        """Return the RFM's settings that the fold's validation rows chose."""
        bandwidth, ridge = self.arrays[f"rfm/{fold}/chosen"][place].tolist()
        return {"bandwidth": bandwidth, "ridge": ridge}


@dataclass(frozen=True)
class LayerFitter:
    """Fits probes on a store. A `place` is a position's number, and vectors are [places, rows, width]."""

    store: ActivationStore
    settings: Settings
    device: str

    def __call__(self, job: tuple[int, Sequence[Design]]) -> list[LayerResult]:
        layer, designs = job
        rows = np.unique(np.concatenate([design.rows for design in designs]))
        vectors = self._read(layer, rows)
        return [self._fit(design, layer, vectors, np.searchsorted(rows, design.rows)) for design in designs]

    def shuffled(
        self, design: Design, number: int, result: LayerResult, places: set[int]
    ) -> dict[int, list[FoldScores]]:
        """Refit the probes of the fold `number` on shuffled labels, and score them at `places`."""
        fold, vectors, rows = design.folds[number], self._read(result.layer, design.rows), _own_rows(design)
        runs = defaultdict(list)
        for pool, labels in product(self._pools(), self._shuffles(design, fold)):
            wanted = places.intersection(pool)
            if not wanted:
                continue
            points = self._points(design, fold, labels, vectors, rows, pool, thin=len(design.folds) > 1)
            model = self._rfm(points, **result.chosen(number, pool[0]))
            for place in wanted:
                held, test = vectors[place, fold.validation], vectors[place, fold.test]
                runs[place].append(FoldScores(model.predict_proba(held), model.predict_proba(test)))
        return runs

    def final(self, design: Design, result: LayerResult) -> tuple[RFMClassifier, dict[str, np.ndarray]]:
        """Fit the probe to save: the first fold's, with a whole kernel.

        Returns:
            The classifier, and each method's unit directions, with true labels and with shuffled ones.
        """
        fold, vectors, rows = design.folds[0], self._read(result.layer, design.rows), _own_rows(design)
        headline = self.store.positions.index(design.position)
        (pool,) = (pool for pool in self._pools() if headline in pool)
        models, directions = [], {}
        differences = mean_differences(vectors[headline, fold.train], design.labels[fold.train])
        for is_shuffled, labels in ((False, design.labels), (True, self._shuffles(design, fold)[0])):
            points = self._points(design, fold, labels, vectors, rows, pool, thin=False)
            model = self._rfm(points, **result.chosen(0, headline))
            models.append(model)
            steps = {
                "rfm": np.stack([model.machine_.direction(label) for label in range(len(design.classes))]),
                "linear": LinearProbe(*points).directions(),
                "means": mean_differences(vectors[headline, fold.train], labels[fold.train]),
            }
            for method, step in steps.items():
                if is_shuffled:
                    step = without_class_differences(step, differences)
                directions[direction_key(method, is_shuffled)] = unit_length(step)
        return models[0], directions

    def _fit(self, design: Design, layer: int, vectors: np.ndarray, rows: np.ndarray) -> LayerResult:
        found = defaultdict(list)
        for (number, fold), pool in product(enumerate(design.folds), self._pools()):
            points = self._points(
                design, fold, design.labels, vectors, rows, pool, thin=len(design.folds) > 1
            )
            rfm, linear = self._rfm(points), LinearProbe(*points)
            for place in pool:
                found[f"rfm/{number}/chosen"].append(np.array([rfm.bandwidth_, rfm.ridge_]))
                for part, members in (("validation", fold.validation), ("test", fold.test)):
                    scored = vectors[place, rows[members]]
                    found[f"rfm/{number}/{part}"].append(rfm.predict_proba(scored))
                    found[f"linear/{number}/{part}"].append(linear.predict_proba(scored))
        return LayerResult(design.target, layer, {name: np.stack(arrays) for name, arrays in found.items()})

    def _rfm(self, points: _FitPoints, **chosen: float) -> RFMClassifier:
        """Fit an RFM on the whole grid of settings, or on the `chosen` ones."""
        settings = self.settings
        model = RFMClassifier(settings.bandwidths, settings.ridges, settings.iterations, device=self.device)
        model.set_params(**chosen)
        if settings.exhaustive:
            model.set_params(patience=None)
        return model.fit(points.train, points.labels, X_val=points.held, y_val=points.held_labels)

    def _points(
        self,
        design: Design,
        fold: Fold,
        labels: np.ndarray,
        vectors: np.ndarray,
        rows: np.ndarray,
        pool: list[int],
        *,
        thin: bool,
    ) -> _FitPoints:
        """Pick the vectors that one probe is fitted on.

        Args:
            design: The target's rows and position.
            fold: Which of those rows train and validate.
            labels: A label for each of those rows, true or shuffled.
            vectors: One layer's.
            rows: Where each of those rows lies in `vectors`.
            pool: The places that the probe reads.
            thin: Take fewer points, to pay for cross-validation. None is lost at the headline position.
        """
        most, seed = self.settings.kernel_size(vectors.shape[2]), self.settings.seed
        whole = min(most, len(fold.train) * len(pool))
        thinned = max(whole // _FOLD_THINNING, _CHEAP_KERNEL, len(fold.train))
        arrays = []
        for members, divisor in ((fold.train, 1), (fold.validation, 2)):
            if thin and thinned < whole and self.settings.max_points is None:
                headline = pool.index(self.store.positions.index(design.position))
                size = thinned // divisor
                places, picked = pooled_with_headline(labels[members], len(pool), headline, size, seed)
            else:
                places, picked = pooled(labels[members], len(pool), most // divisor, seed)
            arrays += [vectors[np.take(pool, places), rows[members[picked]]], labels[members[picked]]]
        return _FitPoints(*arrays)

    def _shuffles(self, design: Design, fold: Fold) -> list[np.ndarray]:
        """Return copies of the labels, shuffled within the fold's training and validation rows."""
        random = np.random.default_rng(self.settings.seed)
        shuffles = [design.labels.copy() for _ in range(_SHUFFLES // len(design.folds))]
        for labels, members in product(shuffles, (fold.train, fold.validation)):
            labels[members] = random.permutation(labels[members])
        return shuffles

    def _read(self, layer: int, rows: np.ndarray) -> np.ndarray:
        vectors = np.empty((len(self.store.positions), len(rows), self.store.manifest.width), np.float32)
        for place, position in enumerate(self.store.positions):
            vectors[place] = self.store.read(layer=layer, position=position, rows=rows)
        return vectors

    def _pools(self) -> list[list[int]]:
        """List the places that each of a layer's probes is trained and scored on."""
        places = list(range(len(self.store.positions)))
        if self.settings.per_position:
            return [[place] for place in places]
        return [places]


def _own_rows(design: Design) -> np.ndarray:
    """Say where the design's rows lie in vectors that were read for it alone."""
    return np.arange(len(design.rows))
