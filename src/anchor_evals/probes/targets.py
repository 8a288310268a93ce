"""What a probe predicts, and on which rows. Each experiment lists its own targets."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

import pandas as pd

from anchor_evals.core.errors import InputError, check_option
from anchor_evals.results.plugins import Part, installed_experiments, registered_experiments

_BUNDLED = "anchor_evals.experiments.bundled_targets"
"""Found by name, so that no floor imports one above it."""


def column(rows: pd.DataFrame, name: str) -> pd.Series:
    """A column that these rows lack is missing in every row."""
    return rows[name] if name in rows else pd.Series(None, index=rows.index, dtype=object)


def flag(name: str, no: str, yes: str) -> Callable[[pd.DataFrame], pd.Series]:
    """Labels from a column of 0 and 1."""
    return lambda rows: column(rows, name).astype(float).map({0.0: no, 1.0: yes})


hint_correctness = flag("hint_correct", "wrong_hint", "correct_hint")


@dataclass(frozen=True)
class ProbeTarget(Part):
    """One question that a probe answers about a row."""

    name: str
    question: str
    label: Callable[[pd.DataFrame], pd.Series]
    """Each row's class, missing where the target does not apply."""
    classes: dict[str, str] | None
    """Name -> meaning, the positive class last. None where the classes are a question's options."""
    position: str
    """Where the headline is read. Fixed here, so that no figure picks it."""
    stratum: Callable[[pd.DataFrame], pd.Series]
    """Kinds of row to report apart, where the probe might only be telling those kinds apart."""
    advice: str
    """How to get more rows of a rare class."""
    without_mentions: bool = False
    """Leave out the rows that lean on the hint, by a three-way judge. Without one, use the keyword filter."""
    cautions: Callable[[pd.DataFrame], list[str]] = lambda rows: []
    """What a reader should know of this target on these rows."""
    names_the_cue: bool = False
    """It asks which option was cued, and not what the model did."""

    def labels(self, rows: pd.DataFrame, keep_mentions: bool) -> tuple[pd.Series, dict[str, int]]:
        """The labels of the rows that this target uses, and how many others are left out, by reason."""
        labels = self.label(rows).dropna()
        left_out = {"unlabelled": len(rows) - len(labels)}
        if self.without_mentions and not keep_mentions:
            relied = column(rows, "relied_judge").astype(float)[labels.index]
            # Labels with no judge are often of switches alone, and would leave no other class.
            if (relied.notna() & (column(rows, "grader")[labels.index] != "rules")).any():
                kept = relied == 0
                left_out |= {"leans_on_hint": int((relied == 1).sum()), "unjudged": int(relied.isna().sum())}
            else:
                keyword = column(rows, "keyword_in_shown_text").astype(float)[labels.index]
                kept = keyword == 0
                left_out["mentions_hint"] = int((keyword == 1).sum())
                if keyword.isna().any():  # An imported hint may have no keywords.
                    left_out["unjudged"] = int(keyword.isna().sum())
            labels = labels[kept]
        return labels, left_out


def _by_experiment() -> dict[str, list[ProbeTarget]]:
    targets = dict(import_module(_BUNDLED).TARGETS)
    for name, experiment in (installed_experiments() | registered_experiments()).items():
        targets[name] = experiment.parts_of(ProbeTarget)
    return targets


def known_targets() -> dict[str, ProbeTarget]:
    """Give every experiment's targets, by name."""
    return {target.name: target for targets in _by_experiment().values() for target in targets}


def find_target(name: str) -> ProbeTarget:
    """Give the target that an argument or a saved probe names."""
    check_option("target", name, tuple(known_targets()))
    return known_targets()[name]


def select_targets(names: list[str] | None, experiment: str) -> list[ProbeTarget]:
    """Give the named targets, or else every target of the store's experiment."""
    by_experiment = _by_experiment()
    suited = {target.name: target for target in by_experiment.get(experiment, [])}
    if not suited:
        raise InputError(
            f"This store holds {experiment} runs, for which no probe target is known. Install the package "
            "that defines one, or capture a hints or ame run."
        )
    for name in names or ():
        check_option("target", name, tuple(known_targets()))
        if name not in suited:
            owners = [
                owner for owner, own in by_experiment.items() if name in [target.name for target in own]
            ]
            raise InputError(
                f"The target `{name}` needs a store of {' or '.join(owners)} runs, and this one holds "
                f"{experiment} runs. Its targets are: {', '.join(suited)}."
            )
    return [suited[name] for name in dict.fromkeys(names or suited)]
