"""The probes of one layer: the unit of a sweep that is kept, resumed or sent to another machine."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from sklearn.preprocessing import StandardScaler

from anchor_evals.probes.design import Design, Settings
from anchor_evals.probes.linear import fit_linear
from anchor_evals.probes.machine import Machine
from anchor_evals.probes.rfm import RFMClassifier
from anchor_evals.probes.splits import pooled
from anchor_evals.store.reader import ActivationStore

_LINEAR_STRENGTHS = (1e-3, 1e-2, 1e-1, 1.0)
_SHUFFLES = 5
_SCORED_PARTS = ("validation", "test")


@dataclass(frozen=True)
class Fitted:
    machine: Machine
    bandwidth: float
    ridge: float
    iteration: int


@dataclass(frozen=True)
class LayerResult:
    target: str
    layer: int
    scores: dict[str, np.ndarray]
    """`rfm/validation`, `rfm/test`, `linear/validation`, `linear/test`: [positions, rows, classes]."""
    fitted: Fitted | None = None
    """The probe for the headline position. A result read back from disk has none."""


@dataclass(frozen=True)
class LayerFitter:
    store: ActivationStore
    settings: Settings
    device: str

    def __call__(self, job: tuple[int, Sequence[Design]]) -> list[LayerResult]:
        layer, designs = job
        rows = np.unique(np.concatenate([design.rows for design in designs]))
        vectors = self._read(layer, rows)
        return [self._fit(design, layer, vectors, np.searchsorted(rows, design.rows)) for design in designs]

    def shuffled(self, design: Design, layer: int, fitted: Fitted) -> list[dict[str, np.ndarray]]:
        """Headline scores of the chosen settings, with training and validation labels shuffled."""
        vectors, rows = self._read(layer, design.rows), np.arange(len(design.rows))
        headline = self.store.positions.index(design.position)
        (places,) = (places for places in self._pools() if headline in places)
        random, runs = np.random.default_rng(self.settings.seed), []
        for _ in range(_SHUFFLES):
            labels = design.labels.copy()
            for part in ("train", "validation"):
                labels[design.parts[part]] = random.permutation(design.labels_of(part))
            train, train_labels, held, held_labels = self._points(design, labels, vectors, rows, places)
            model = self._classifier().set_params(bandwidth=fitted.bandwidth, ridge=fitted.ridge)
            model.fit(train, train_labels, X_val=held, y_val=held_labels)
            runs.append(
                {part: model.predict_proba(vectors[headline, design.parts[part]]) for part in _SCORED_PARTS}
            )
        return runs

    def _read(self, layer: int, rows: np.ndarray) -> np.ndarray:
        vectors = np.empty((len(self.store.positions), len(rows), self.store.manifest.width), np.float32)
        for place, position in enumerate(self.store.positions):
            vectors[place] = self.store.read(layer=layer, position=position, rows=rows)
        return vectors

    def _pools(self) -> list[np.ndarray]:
        """The positions, by place, that each of a layer's probes is trained and scored on."""
        places = np.arange(len(self.store.positions))
        return list(places[:, None]) if self.settings.per_position else [places]

    def _classifier(self) -> RFMClassifier:
        settings = self.settings
        model = RFMClassifier(settings.bandwidths, settings.ridges, settings.iterations, device=self.device)
        return model.set_params(patience=None) if settings.exhaustive else model

    def _points(
        self, design: Design, labels: np.ndarray, vectors: np.ndarray, rows: np.ndarray, places: np.ndarray
    ) -> list[np.ndarray]:
        """Training points and labels, then validation points and labels."""
        most, points = self.settings.kernel_size(vectors.shape[2]), []
        for part, size in (("train", most), ("validation", most // 2)):
            members = design.parts[part]
            place, member = pooled(labels[members], len(places), size, self.settings.seed)
            points += [vectors[places[place], rows[members[member]]], labels[members[member]]]
        return points

    def _fit(self, design: Design, layer: int, vectors: np.ndarray, rows: np.ndarray) -> LayerResult:
        scores: dict[str, list[np.ndarray]] = defaultdict(list)
        fitted = None
        for places in self._pools():
            train, labels, held, held_labels = self._points(design, design.labels, vectors, rows, places)
            rfm = self._classifier().fit(train, labels, X_val=held, y_val=held_labels)
            if self.store.positions.index(design.position) in places:
                fitted = Fitted(rfm.machine_, rfm.bandwidth_, rfm.ridge_, rfm.iteration_)
            scaler = StandardScaler().fit(train)
            linear = fit_linear(
                scaler.transform(train), labels, scaler.transform(held), held_labels, _LINEAR_STRENGTHS
            )
            for part, place in product(_SCORED_PARTS, places):
                points = vectors[place, rows[design.parts[part]]]
                scores[f"rfm/{part}"].append(rfm.predict_proba(points))
                # In float32, confident probabilities round to 1 and tie, which would lower the AUC.
                scaled = scaler.transform(points.astype(np.float64))
                scores[f"linear/{part}"].append(linear.predict_proba(scaled))
        stacked = {name: np.stack(each) for name, each in scores.items()}
        return LayerResult(design.target, layer, stacked, fitted)
