"""Training, validation and test rows that share no question, and the points that a kernel is built on."""

import hashlib
import unicodedata

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from anchor_evals.probes.targets import column

PARTS = {"train": 0.6, "validation": 0.2, "test": 0.2}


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


def split(labels: np.ndarray, groups: np.ndarray, seed: int) -> dict[str, np.ndarray]:
    """Row numbers for each part. Whole groups are dealt out, those with the rarest class first."""
    groups = np.unique(groups, return_inverse=True)[1]
    counts = np.zeros((groups.max() + 1, labels.max() + 1))
    np.add.at(counts, (groups, labels), 1)
    wanted = np.outer(list(PARTS.values()), counts.sum(axis=0))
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
    return {name: np.flatnonzero(part_of[groups] == part) for part, name in enumerate(PARTS)}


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


def _given(value: object) -> bool:
    return not pd.isna([value])[0] and bool(str(value).strip())


def _key(kind: str, value: object) -> str:
    text = " ".join(unicodedata.normalize("NFKC", str(value)).casefold().split())
    return hashlib.sha256(f"{kind} {text}".encode(errors="replace")).hexdigest()[:16]
