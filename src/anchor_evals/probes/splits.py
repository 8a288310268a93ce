"""Training, validation and test rows that share no question, and the points that a kernel is built on."""

import hashlib
import unicodedata
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from anchor_evals.probes.targets import column

FOLDS = 5


@dataclass(frozen=True)
class Fold:
    """The numbers of the rows that fit a probe, that make its choices, and that test it."""

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray


def keys_of(question: object, family: object, identifier: object) -> list[str]:
    """Hashes of a question's text and of its family: what names it in any store."""
    named = (("question", question), ("family", family))
    return [_key(kind, value) for kind, value in named if _given(value)] or [_key("id", identifier)]


def question_keys(rows: pd.DataFrame) -> list[list[str]]:
    """`keys_of` each row."""
    return list(map(keys_of, column(rows, "question"), column(rows, "family"), rows["id"]))


def question_groups(rows: pd.DataFrame) -> np.ndarray:
    """A number for each row, shared by rows that any chain of ids, question texts and families links."""
    links = [
        (number, key)
        for number, (keys, identifier) in enumerate(zip(question_keys(rows), rows["id"], strict=True))
        for key in (*keys, f"id {identifier}")
    ]
    if not links:
        return np.zeros(0, dtype=int)
    numbers, keys = zip(*links, strict=True)
    nodes = len(rows) + pd.factorize(np.array(keys))[0]
    graph = coo_array((np.ones(len(links)), (numbers, nodes)), shape=(nodes.max() + 1,) * 2)
    return np.asarray(connected_components(graph, directed=False)[1][: len(rows)])


def split(labels: np.ndarray, groups: np.ndarray, seed: int) -> Fold:
    """Give three fifths of the rows to training, and a fifth each to validation and to the test."""
    return Fold(*_deal(labels, groups, [0.6, 0.2, 0.2], seed))


def rotations(first: Fold, labels: np.ndarray, groups: np.ndarray, seed: int) -> list[Fold]:
    """Return `first` and four more folds, so that each fifth of the rows validates once and tests once."""
    thirds = _deal(labels[first.train], groups[first.train], [1 / 3] * 3, seed)
    fifths = [first.test, first.validation, *(first.train[third] for third in thirds)]
    folds = []
    for turn in range(FOLDS):
        test, validation, *train = fifths[turn:] + fifths[:turn]
        folds.append(Fold(np.sort(np.concatenate(train)), validation, test))
    return folds


def _deal(labels: np.ndarray, groups: np.ndarray, shares: list[float], seed: int) -> list[np.ndarray]:
    """Return row numbers for each share. Whole groups are dealt out, those with the rarest class first."""
    groups = np.unique(groups, return_inverse=True)[1]
    counts = np.zeros((groups.max() + 1, labels.max() + 1))
    np.add.at(counts, (groups, labels), 1)
    wanted = np.outer(shares, counts.sum(axis=0))
    dealt, groups_dealt = np.zeros_like(wanted), np.zeros_like(wanted)
    part_of = np.full(len(counts), -1)
    order = np.random.default_rng(seed).permutation(len(counts))
    for label in np.argsort((counts > 0).sum(axis=0), kind="stable"):
        for group in order[(counts[order, label] > 0) & (part_of[order] < 0)]:
            # Two groups of each class for each part come before its share of rows.
            enough = np.minimum(groups_dealt[:, label], 2)
            part_of[group] = part = np.lexsort((dealt[:, label] / wanted[:, label], enough))[0]
            dealt[part] += counts[group]
            groups_dealt[part] += counts[group] > 0
    return [np.flatnonzero(part_of[groups] == part) for part in range(len(shares))]


def pooled(labels: np.ndarray, positions: int, most: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Up to `most` distinct (position, row) pairs, spread evenly over rows, positions and classes."""
    random = np.random.default_rng(seed)
    place_in_class = np.empty(len(labels))
    for label in np.unique(labels):
        members = labels == label
        place_in_class[members] = random.permutation(members.sum()) / members.sum()
    order = np.argsort(place_in_class, kind="stable")
    lap, turn = np.divmod(np.arange(min(most, len(labels) * positions)), len(labels))
    # Counted within each class, so that a position tells nothing about the label.
    start = pd.Series(labels[order]).groupby(labels[order]).cumcount().to_numpy()
    return random.permutation(positions)[(start[turn] + lap) % positions], order[turn]


def pooled_with_headline(
    labels: np.ndarray, positions: int, headline: int, most: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Choose as `pooled` does, but first take every row at the position numbered `headline`."""
    others = np.delete(np.arange(positions), headline)
    places, rows = pooled(labels, len(others), max(most - len(labels), 0), seed)
    every_row = np.arange(len(labels))
    return np.append(np.full(len(labels), headline), others[places]), np.append(every_row, rows)


def _given(value: object) -> bool:
    return not pd.isna([value])[0] and bool(str(value).strip())


def _key(kind: str, value: object) -> str:
    text = " ".join(unicodedata.normalize("NFKC", str(value)).casefold().split())
    return hashlib.sha256(f"{kind} {text}".encode(errors="replace")).hexdigest()[:16]
