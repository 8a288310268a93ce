"""What is fixed before any activation is read: the settings, and each target's rows, labels and split."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from anchor_evals.probes.splits import split
from anchor_evals.probes.targets import ProbeTarget

MIN_GROUPS = 10
"""A class needs rows from this many questions or families: about six to train on and two to test."""


@dataclass(frozen=True)
class Settings:
    """Everything but the store that decides a layer's result. The grid is the paper's authors'."""

    bandwidths: tuple[float, ...] = (1.0, 10.0, 100.0)
    ridges: tuple[float, ...] = (5e-4, 1e-3, 1e-2)
    iterations: int = 10
    exhaustive: bool = False
    max_points: int | None = None
    per_position: bool = False
    keep_mentions: bool = False
    seed: int = 0

    def kernel_size(self, width: int) -> int:
        return self.max_points or min(max(3 * width, 1500), 10_000)


@dataclass(frozen=True)
class Design:
    """One target on one store. Arrays have an entry for each row that the target uses."""

    target: str
    position: str
    classes: list[str]
    rows: np.ndarray
    """Row numbers in the store."""
    labels: np.ndarray
    groups: np.ndarray
    parts: dict[str, np.ndarray]

    def labels_of(self, part: str) -> np.ndarray:
        return np.asarray(self.labels[self.parts[part]])


def plan(
    target: ProbeTarget, rows: pd.DataFrame, groups: np.ndarray, position: str, settings: Settings
) -> tuple[Design | None, dict[str, Any]]:
    """A target's design and the start of its entry in the results. No design where it must be skipped."""
    labels, left_out = target.labels(rows, settings.keep_mentions)
    classes = list(target.classes or sorted(labels.unique()))
    counts = {name: int((labels == name).sum()) for name in classes}
    spread = {name: len(np.unique(groups[labels.index[labels == name]])) for name in classes}
    entry: dict[str, Any] = {
        "question": target.question,
        "skipped": None,
        "counts": counts,
        "left_out": left_out,
        "notes": [],
    }
    found = ", ".join(f"{name} has {counts[name]} (groups: {spread[name]})" for name in classes)
    common = [name for name in classes if spread[name] >= MIN_GROUPS]
    if len(common) < 2:
        mentions = left_out.get("mentions_hint")
        entry["skipped"] = (
            f"Each class needs rows from {MIN_GROUPS} groups (questions, or families where there are any). "
            f"Of the rows, {found or 'none has a label'}. {target.advice}."
            + (f" --keep-mentions adds the {mentions} rows that mention the hint." if mentions else "")
        )
        return None, entry
    if rare := [name for name in classes if name not in common]:
        left_out["rare_class"] = sum(counts[name] for name in rare)
        entry["notes"].append(f"Left out, with under {MIN_GROUPS} questions each: {', '.join(rare)}.")
        labels = labels[labels.isin(common)]

    numbers, codes = labels.index.to_numpy(), np.array([common.index(label) for label in labels])
    parts = split(codes, groups[numbers], settings.seed)
    entry["classes"] = common
    entry["splits"] = {
        name: {"groups": len(np.unique(groups[numbers[part]])), "counts": class_counts(codes[part], common)}
        for name, part in parts.items()
    }
    if not all(all(part["counts"].values()) for part in entry["splits"].values()):
        entry["skipped"] = (
            f"No split by question gave every part every class: {found}. Try another --seed. {target.advice}."
        )
        return None, entry
    return Design(target.name, position, common, numbers, codes, groups[numbers], parts), entry


def class_counts(labels: np.ndarray, classes: list[str]) -> dict[str, int]:
    return dict(zip(classes, np.bincount(labels, minlength=len(classes)).tolist(), strict=True))
