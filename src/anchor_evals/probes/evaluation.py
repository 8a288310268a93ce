"""Figures on test rows, with intervals from a bootstrap over whole questions or families."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.stats import binom, norm, t

from anchor_evals.probes.design import MIN_TEST_GROUPS, MIN_TEST_GROUPS_A_CLASS, Design, class_counts
from anchor_evals.probes.metrics import best_threshold, decide, true_positive_rate, weighted_auc

_DRAWS = 2000
_FEW = 20
_FOLD_VARIANCE = 5 / 3
"""Two of the three fifths that train a fold's probe are tested by probes that its own test rows train. A
chance likeness between such rows counts twice. Where there is little to learn, that adds two thirds to a
figure's variance, and a bootstrap of the scores does not see it."""


@dataclass(frozen=True)
class Predictions:
    """What a method said of the test rows. A random one is run several times, and its figures averaged."""

    scores: np.ndarray
    """[runs, rows, classes]"""
    decisions: np.ndarray
    """[runs, rows]"""

    @classmethod
    def of(cls, scores: np.ndarray, threshold: float | None = None) -> Self:
        return cls(scores[None], decide(scores, threshold)[None])

    @classmethod
    def calibrated(cls, held_labels: np.ndarray, *runs: tuple[np.ndarray, np.ndarray]) -> Self:
        """From each run's validation and test scores. The threshold comes from validation alone."""
        decisions = [decide(test, best_threshold(held_labels, held)) for held, test in runs]
        return cls(np.stack([test for _, test in runs]), np.stack(decisions))

    @classmethod
    def joined(cls, folds: list["Predictions"]) -> Self:
        """Put the test rows of several folds one after another."""
        scores, decisions = [fold.scores for fold in folds], [fold.decisions for fold in folds]
        return cls(np.concatenate(scores, axis=1), np.concatenate(decisions, axis=1))

    def on(self, rows: np.ndarray) -> "Predictions":
        return Predictions(self.scores[:, rows], self.decisions[:, rows])


@dataclass(frozen=True)
class HeldOut:
    """The labels of test rows, against which any method's predictions are measured."""

    classes: list[str]
    labels: np.ndarray
    groups: np.ndarray
    seed: int
    level: float = 0.95
    """The share of the time that an interval should hold the true value."""
    folds: np.ndarray | None = None
    """Under cross-validation, the number of the fold that tested each row."""

    @classmethod
    def of(cls, design: Design, seed: int) -> Self:
        """Return the test rows of all the design's folds."""
        folds = None
        if len(design.folds) > 1:
            folds = np.repeat(np.arange(len(design.folds)), [len(fold.test) for fold in design.folds])
        return cls(
            design.classes, design.labels[design.tested], design.groups[design.tested], seed, folds=folds
        )

    def on(self, rows: np.ndarray) -> "HeldOut":
        folds = None if self.folds is None else self.folds[rows]
        return replace(self, labels=self.labels[rows], groups=self.groups[rows], folds=folds)

    def figures(self, method: Predictions, probe: Predictions | None = None) -> dict[str, Any]:
        """With `probe`, also `gap`: the probe's figure minus the method's, on the same draws.

        A figure that these rows cannot support is None.
        """
        group_count = len(np.unique(self.groups))
        counts = class_counts(self.labels, self.classes)
        found: dict[str, Any] = {"rows": len(self.labels), "groups": group_count, "counts": counts}
        for name in ("auc", "accuracy", "tpr_at_1", "tpr_at_5"):
            found |= {name: None, f"{name}_interval": None}
        found["balanced_accuracy"] = None
        if group_count < MIN_TEST_GROUPS:
            return found
        measured = self._measured(method)
        if self.fewest_groups() < MIN_TEST_GROUPS_A_CLASS or np.isnan(measured["auc"][0]):
            del measured["auc"]
        else:
            right = method.decisions == self.labels
            recalls = [right[:, self.labels == label].mean() for label in range(len(self.classes))]
            found["balanced_accuracy"] = float(np.mean(recalls))
            for percent in (1, 5):
                rate, ends = self._caught(method, percent / 100)
                found |= {f"tpr_at_{percent}": rate, f"tpr_at_{percent}_interval": ends}
        ours = {} if probe is None else self._measured(probe)
        for name, values in measured.items():
            size = self._auc_groups() if name == "auc" else group_count
            ends, stretch = self._interval(name, method, values, size)
            found |= {name: float(values[0]), f"{name}_interval": ends}
            if probe is not None:
                gaps, interval = ours[name] - values, None
                if size >= MIN_TEST_GROUPS:
                    # Without the stretches, a probe could lead a constant and yet not beat chance.
                    below, above = np.hypot(self._interval(name, probe, ours[name], size)[1], stretch[::-1])
                    low, high = self._percentile_interval(gaps[1:], size)
                    interval = [max(-1.0, low - float(below)), min(1.0, high + float(above))]
                found.setdefault("gap", {}).update({name: float(gaps[0]), f"{name}_interval": interval})
        return found

    def by_stratum(self, probe: Predictions, strata: pd.Series) -> dict[str, dict[str, Any]]:
        members = {str(name): (strata == name).to_numpy(bool) for name in sorted(strata.dropna().unique())}
        return {name: self.on(rows).figures(probe.on(rows)) for name, rows in members.items()}

    def fewest_groups(self) -> int:
        return min(self._groups_by_class())

    def cautions(self) -> list[str]:
        notes = []
        if (fewest := self.fewest_groups()) < _FEW:
            notes.append(
                f"The rarest class has test rows from only {fewest} questions or families, "
                "so the figures are rough."
            )
        counts = np.bincount(self.labels, minlength=len(self.classes))
        negatives = int(counts[0] if len(counts) == 2 else counts.sum() - counts.max())
        if negatives < 100:
            rates = "1% and 5% false positives mean" if negatives < 20 else "1% false positives means"
            notes.append(f"With {negatives} negative test rows, {rates} none at all.")
        return notes

    def _auc_groups(self) -> int:
        """Count the groups that an AUC rests on: the rarer class's, or more for a mean over many classes."""
        sizes = np.array(self._groups_by_class())
        classes = len(sizes)
        if classes == 2:
            return int(sizes.min())
        # The AUCs of k classes, each against the rest, are worth k - 1 independent ones.
        return min(int(classes * (classes - 1) / (1 / sizes).sum()), len(np.unique(self.groups)))

    def _groups_by_class(self) -> list[int]:
        return [len(np.unique(self.groups[self.labels == label])) for label in range(len(self.classes))]

    @property
    def _variance_factor(self) -> float:
        return 1 if self.folds is None else _FOLD_VARIANCE

    def _is_constant(self, method: Predictions) -> bool:
        """Say whether the method gives all the rows of a fold the same scores."""
        folds = np.zeros(len(self.labels)) if self.folds is None else self.folds
        return not any(np.ptp(method.scores[:, folds == fold], axis=1).any() for fold in np.unique(folds))

    def _interval(
        self, name: str, method: Predictions, values: np.ndarray, size: int
    ) -> tuple[list[float], list[float]]:
        """A figure's interval, and how far each end was stretched past the bootstrap's."""
        figure, drawn = float(values[0]), self._percentile_interval(values[1:], size)
        ends = drawn
        constant = name == "auc" and self._is_constant(method)
        fewest = self.fewest_groups() if name == "auc" else size
        if (fewest < _FEW and not constant) or round(figure, 9) in (0, 1):
            # A few groups, or none with an error, give draws that agree too well.
            sizes = [size]
            if name == "auc":
                sizes.append(max(size, *self._groups_by_class()))
            low, high = self._score_interval(figure, sizes)
            ends = [min(drawn[0], low), max(drawn[1], high)]
        return ends, [drawn[0] - ends[0], ends[1] - drawn[1]]

    def _caught(self, method: Predictions, false_rate: float) -> tuple[float, list[float]]:
        """A true-positive rate, with the doubt from the positives and from the threshold added in squares.

        A bootstrap would not do: no draw holds a negative above the highest that was seen.
        """

        def at(rate: float) -> float:
            return float(np.mean([true_positive_rate(self.labels, scores, rate) for scores in method.scores]))

        by_class = self._groups_by_class()
        positives, negatives = (
            by_class[::-1] if len(by_class) == 2 else (min(by_class), self._fewest_others())
        )
        # How many of the negatives may lie above the true threshold.
        fewest, most = binom.interval(self.level, negatives, false_rate)
        figure = at(false_rate)
        by_threshold = at((fewest - 1) / negatives) if fewest else 0.0, at(max(false_rate, most / negatives))
        below, above = np.hypot(
            *(np.array([by_threshold, self._score_interval(figure, [positives])]) - figure)
        )
        return figure, [max(0.0, figure - float(below)), min(1.0, figure + float(above))]

    def _fewest_others(self) -> int:
        return min(len(np.unique(self.groups[self.labels != label])) for label in range(len(self.classes)))

    @cached_property
    def _weights(self) -> np.ndarray:
        """How often each row counts: once in the first line, then as each bootstrap draw has it."""
        names, groups = np.unique(self.groups, return_inverse=True)
        even = np.full(len(names), 1 / len(names))
        # Drawing fewer groups raises the variance, and keeps each figure within its bounds.
        drawn = round(len(names) / self._variance_factor)
        draws = np.random.default_rng(self.seed).multinomial(drawn, even, _DRAWS)
        return np.vstack([np.ones(len(names)), draws])[:, groups]

    def _measured(self, method: Predictions) -> dict[str, np.ndarray]:
        weights = self._weights
        by_run = {
            "auc": np.stack(
                [weighted_auc(self.labels, scores, weights, self.folds) for scores in method.scores]
            ),
            "accuracy": (method.decisions == self.labels) @ weights.T / weights.sum(axis=1),
        }
        # Each draw takes one run, so an interval covers the spread between runs too.
        draws = np.arange(1, len(weights))
        return {
            name: np.append(values[:, 0].mean(), values[draws % len(values), draws])
            for name, values in by_run.items()
        }

    def _percentile_interval(self, draws: np.ndarray, groups: int) -> list[float]:
        """Widened as a t interval widens a normal one, which matters below about 30 groups."""
        tail = float(norm.sf(t.isf((1 - self.level) / 2, groups - 1) * (groups / (groups - 1)) ** 0.5))
        return list(np.nanquantile(draws, [tail, 1 - tail]).tolist())

    def _score_interval(self, figure: float, groups: list[int]) -> tuple[float, float]:
        """The true values that `figure` lies near enough to, by their own standard errors.

        One count of groups gives Wilson's interval for an accuracy. A count for each class gives one for
        an AUC, from Hanley and McNeil's variance with both class sizes replaced by their mean.
        """
        true, rare, common = np.linspace(0, 1, 10_001), min(groups), max(groups)
        variance = self._variance_factor * true * (1 - true) / rare
        if len(groups) > 1:
            variance *= (
                1 + ((rare + common) / 2 - 1) * ((1 - true) / (2 - true) + true / (1 + true))
            ) / common
        inside = np.append(
            true[(figure - true) ** 2 <= norm.isf((1 - self.level) / 2) ** 2 * variance], figure
        )
        return float(inside.min()), float(inside.max())
