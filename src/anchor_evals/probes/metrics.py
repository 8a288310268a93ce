"""How well scores, a column a class, tell classes apart. Over two are averaged, each against the rest."""

import numpy as np


def _roc(positive: np.ndarray, score: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """False- and true-positive rates at each distinct score, for each row of `weights`."""
    order = np.argsort(-score, kind="stable")
    last_of_tie = np.append(np.diff(score[order]) != 0, True)
    rates = []
    for members in (~positive, positive):
        passed = np.cumsum(weights[:, order] * members[order], axis=1)[:, last_of_tie]
        with np.errstate(invalid="ignore"):
            rates.append(np.pad(passed, ((0, 0), (1, 0))) / passed[:, -1:])
    return rates[0], rates[1]


def _positive_classes(scores: np.ndarray) -> range:
    """Of two classes, the second says all that there is to say."""
    return range(1, 2) if scores.shape[1] == 2 else range(scores.shape[1])


def _curves(
    labels: np.ndarray, scores: np.ndarray, weights: np.ndarray
) -> list[tuple[np.ndarray, np.ndarray]]:
    return [_roc(labels == label, scores[:, label], weights) for label in _positive_classes(scores)]


def weighted_auc(
    labels: np.ndarray, scores: np.ndarray, weights: np.ndarray, folds: np.ndarray | None = None
) -> np.ndarray:
    """Return one AUC for each row of `weights`, or NaN where no two rows can be compared.

    With `folds`, a number for each row, only rows of one fold are compared. Each fold has its own probe,
    and ranking one probe's scores against another's would bias the AUC.
    """
    members = [np.arange(len(labels))]
    if folds is not None:
        members = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
    areas = []
    for label in _positive_classes(scores):
        pairs, pairs_in_order = np.zeros((2, len(weights)))
        for rows in members:
            positive, own_weights = labels[rows] == label, weights[:, rows]
            false, true = _roc(positive, scores[rows, label], own_weights)
            area = (np.diff(false) * (true[:, 1:] + true[:, :-1])).sum(axis=1) / 2
            own_pairs = (own_weights @ positive) * (own_weights @ ~positive)
            pairs += own_pairs
            pairs_in_order += np.where(own_pairs > 0, area * own_pairs, 0)
        with np.errstate(invalid="ignore"):
            areas.append(pairs_in_order / pairs)
    return np.asarray(np.mean(areas, axis=0))


def auc(labels: np.ndarray, scores: np.ndarray, folds: np.ndarray | None = None) -> float:
    # Rounded, so that equal areas tie whatever order they were summed in.
    return round(float(weighted_auc(labels, scores, np.ones((1, len(labels))), folds)[0]), 12)


def squared_error(labels: np.ndarray, scores: np.ndarray) -> float:
    return float(np.square(scores - np.eye(scores.shape[1])[labels]).mean())


def true_positive_rate(labels: np.ndarray, scores: np.ndarray, false_positive_rate: float) -> float:
    """The most that any threshold catches with no more than that share of false positives."""
    curves = _curves(labels, scores, np.ones((1, len(labels))))
    return float(np.mean([true[false <= false_positive_rate].max() for false, true in curves]))


def best_threshold(labels: np.ndarray, scores: np.ndarray) -> float | None:
    """The most accurate cut on the second class's probability; among equals, the most even-handed.

    None for more than two classes, where the largest score decides.
    """
    if scores.shape[1] > 2:
        return None
    ((false, true),) = _curves(labels, scores, np.ones((1, len(labels))))
    right = np.rint(true[0] * (labels == 1).sum() + (1 - false[0]) * (labels == 0).sum())
    levels = np.unique(scores[:, 1])[::-1]
    cuts = np.concatenate([[1.0], (levels[:-1] + levels[1:]) / 2, [-1.0]])
    return float(cuts[np.lexsort((true[0] - false[0], right))[-1]])


def decide(scores: np.ndarray, threshold: float | None) -> np.ndarray:
    return np.asarray(scores.argmax(axis=1) if threshold is None else scores[:, 1] > threshold, dtype=int)


def share_within_classes(labels: np.ndarray, scores: np.ndarray) -> float:
    """Return the share of the scores' variance that the classes leave unexplained.

    Unlike squared error it ignores how bold the scores are, which a probe's other positions also decide.
    """
    total = scores.var(axis=0).sum() * len(labels)
    within = 0.0
    for label in np.unique(labels):
        own = scores[labels == label]
        within += own.var(axis=0).sum() * len(own)
    return float(within / total) if total > 0 else 1.0
