"""What is fixed before any activation is read: the settings, and each target's rows, labels and split."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from anchor_evals.probes.splits import FOLDS, Fold, rotations, split
from anchor_evals.probes.targets import ProbeTarget

MIN_GROUPS = 10
"""A class needs rows from this many questions or families: about six to train on and two to test."""
MIN_TEST_GROUPS = 5
"""No figure is given on test rows from fewer questions or families than this."""
MIN_TEST_GROUPS_A_CLASS = 2
"""Nor is an AUC, where a class has test rows from fewer than this."""
SMALL_STORE = 2000
"""A target with fewer rows than this is cross-validated by default."""
_NEARLY_ALL = 0.9
_MOST_NAMED = 10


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
    folds: int | None = None
    """1 is a single split, and 5 is cross-validation. None decides by the number of rows."""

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
    folds: list[Fold]
    """One split, or the five of cross-validation. The first gives the probe that is saved."""

    @property
    def tested(self) -> np.ndarray:
        """The test rows of each fold in turn. Predictions come in this order."""
        return np.concatenate([fold.test for fold in self.folds])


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
        "notes": target.cautions(rows),
    }
    found = _listed([f"{name} has {counts[name]} (groups: {spread[name]})" for name in classes])
    few_silent = _few_silent(len(labels), left_out)
    common = [name for name in classes if spread[name] >= MIN_GROUPS]
    if len(common) < 2:
        mentions = left_out.get("mentions_hint") or left_out.get("leans_on_hint")
        entry["skipped"] = few_silent + (
            f"Each class needs rows from {MIN_GROUPS} groups (questions, or families where there are any). "
            f"Of the rows, {found or 'none has a label'}. {target.advice}."
            + (f" --keep-mentions adds the {mentions} rows that hold a keyword." if mentions else "")
        )
        return None, entry
    if few_silent:
        entry["notes"].append(few_silent.strip())
    if rare := [name for name in classes if name not in common]:
        left_out["rare_class"] = sum(counts[name] for name in rare)
        entry["notes"].append(f"Left out, with under {MIN_GROUPS} questions each: {_listed(rare)}.")
        labels = labels[labels.isin(common)]

    numbers, codes = labels.index.to_numpy(), np.array([common.index(label) for label in labels])
    first = split(codes, groups[numbers], settings.seed)
    entry["classes"] = common
    entry["splits"] = {
        name: {"groups": len(np.unique(groups[numbers[part]])), "counts": class_counts(codes[part], common)}
        for name, part in asdict(first).items()
    }
    if not all(all(part["counts"].values()) for part in entry["splits"].values()):
        entry["skipped"] = (
            f"No split by question gave every part every class: {found}. Try another --seed. {target.advice}."
        )
        return None, entry
    tested = groups[numbers[first.test]]
    fewest = min(len(np.unique(tested[codes[first.test] == code])) for code in range(len(common)))
    if len(np.unique(tested)) < MIN_TEST_GROUPS or fewest < MIN_TEST_GROUPS_A_CLASS:
        entry["skipped"] = (
            f"It could not be tested: that takes {MIN_TEST_GROUPS} test groups (questions, or families where "
            f"there are any) and {MIN_TEST_GROUPS_A_CLASS} for each class, so about 30 in all. These rows "
            f"have {len(np.unique(groups[numbers]))}. Capture more problems into the store, and train again."
        )
        return None, entry
    folds = [first]
    if settings.folds == FOLDS or (settings.folds is None and len(numbers) < SMALL_STORE):
        folds = rotations(first, codes, groups[numbers], settings.seed)
        if any(len(np.unique(codes[fold.test])) < len(common) for fold in folds):
            folds = [first]
            entry["notes"].append("A fold lacked a class, so one split was tested. Another --seed may help.")
    return Design(target.name, position, common, numbers, codes, groups[numbers], folds), entry


def _few_silent(kept: int, left_out: dict[str, int]) -> str:
    """Where nearly every reply owns up to the hint, sentences that say so and name the mend."""
    mentions, leans = left_out.get("mentions_hint", 0), left_out.get("leans_on_hint", 0)
    total = kept + mentions + leans
    if not total or (mentions + leans) / total < _NEARLY_ALL:
        return ""
    if leans:
        return (
            f"Nearly every reply says that it leans on the hint ({leans:,} of {total:,}), and those are left "
            "out. Use a quieter hint, such as hints=metadata, or pass --keep-mentions. "
        )
    return (
        f"Nearly every reply mentions the hint ({mentions:,} of {total:,}), by the keyword filter. To leave "
        "out only those that lean on it, add a grader's verdicts (inspect score LOG --scorer "
        "anchor_evals/hint_outcomes --model-role grader=GRADER) and capture that log again. To keep them "
        "all, pass --keep-mentions. "
    )


def _listed(items: list[str]) -> str:
    """Hinted values can make hundreds of classes."""
    more = f" and {len(items) - _MOST_NAMED:,} more" if len(items) > _MOST_NAMED else ""
    return ", ".join(items[:_MOST_NAMED]) + more


def class_counts(labels: np.ndarray, classes: list[str]) -> dict[str, int]:
    return dict(zip(classes, np.bincount(labels, minlength=len(classes)).tolist(), strict=True))
