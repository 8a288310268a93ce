"""The probes of one layer: the unit of a sweep that is kept, resumed or sent to another machine."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from anchor_evals.probes.design import Design, Settings
from anchor_evals.probes.directions import direction_key, linear_steps, mean_differences, unit_length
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
        vectors, headline = self._read(layer, design.rows), self.store.positions.index(design.position)
        runs = []
        for labels in self._shuffles(design):
            model = self._refit(fitted, *self._headline_points(design, labels, vectors))
            runs.append(
                {part: model.predict_proba(vectors[headline, design.parts[part]]) for part in _SCORED_PARTS}
            )
        return runs

    def directions(self, design: Design, layer: int, fitted: Fitted) -> dict[str, np.ndarray]:
        """Each method's unit directions from the training rows, with true labels and with shuffled ones."""
        vectors, train = self._read(layer, design.rows), design.parts["train"]
        at_headline = vectors[self.store.positions.index(design.position), train]
        found: dict[str, np.ndarray] = {}
        for is_shuffled, labels in ((False, design.labels), (True, self._shuffles(design)[0])):
            points = self._headline_points(design, labels, vectors)
            machine = self._refit(fitted, *points).machine_ if is_shuffled else fitted.machine
            scaler, linear = _linear_probe(*points)
            steps = {
                "rfm": np.stack([machine.direction(column) for column in range(len(design.classes))]),
                "linear": linear_steps(linear.coef_, scaler.scale_),
                "means": mean_differences(at_headline, labels[train]),
            }
            found |= {direction_key(method, is_shuffled): unit_length(it) for method, it in steps.items()}
        return found

    def _shuffles(self, design: Design) -> list[np.ndarray]:
        random = np.random.default_rng(self.settings.seed)
        shuffles = [design.labels.copy() for _ in range(_SHUFFLES)]
        for labels, part in product(shuffles, ("train", "validation")):
            labels[design.parts[part]] = random.permutation(design.labels_of(part))
        return shuffles

    def _headline_points(self, design: Design, labels: np.ndarray, vectors: np.ndarray) -> list[np.ndarray]:
        """As `_points`, for the probe that is saved. `vectors` are those of the design's rows alone."""
        headline = self.store.positions.index(design.position)
        (places,) = (places for places in self._pools() if headline in places)
        return self._points(design, labels, vectors, np.arange(len(design.rows)), places)

    def _refit(
        self, fitted: Fitted, train: np.ndarray, labels: np.ndarray, held: np.ndarray, held_labels: np.ndarray
    ) -> RFMClassifier:
        model: RFMClassifier = self._classifier().set_params(bandwidth=fitted.bandwidth, ridge=fitted.ridge)
        return model.fit(train, labels, X_val=held, y_val=held_labels)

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
            scaler, linear = _linear_probe(train, labels, held, held_labels)
            for part, place in product(_SCORED_PARTS, places):
                points = vectors[place, rows[design.parts[part]]]
                scores[f"rfm/{part}"].append(rfm.predict_proba(points))
                # In float32, confident probabilities round to 1 and tie, which would lower the AUC.
                scaled = scaler.transform(points.astype(np.float64))
                scores[f"linear/{part}"].append(linear.predict_proba(scaled))
        stacked = {name: np.stack(each) for name, each in scores.items()}
        return LayerResult(design.target, layer, stacked, fitted)


def _linear_probe(
    train: np.ndarray, labels: np.ndarray, held: np.ndarray, held_labels: np.ndarray
) -> tuple[StandardScaler, LogisticRegression]:
    scaler = StandardScaler().fit(train)
    scaled_train, scaled_held = scaler.transform(train), scaler.transform(held)
    return scaler, fit_linear(scaled_train, labels, scaled_held, held_labels, _LINEAR_STRENGTHS)
