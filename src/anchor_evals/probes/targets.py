"""What a probe predicts, and on which rows. A new target is one more row of `TARGETS`."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from anchor_evals.core.errors import InputError, check_option


def column(rows: pd.DataFrame, name: str) -> pd.Series:
    """A column that these rows lack is missing in every row."""
    return rows[name] if name in rows else pd.Series(None, index=rows.index, dtype=object)


def _flag(name: str, no: str, yes: str) -> Callable[[pd.DataFrame], pd.Series]:
    return lambda rows: column(rows, name).astype(float).map({0.0: no, 1.0: yes})


def _transition(*kept: str) -> Callable[[pd.DataFrame], pd.Series]:
    return lambda rows: column(rows, "transition").where(lambda transition: transition.isin(kept))


hint_correctness = _flag("hint_correct", "wrong_hint", "correct_hint")


@dataclass(frozen=True)
class Target:
    name: str
    question: str
    experiment: str
    label: Callable[[pd.DataFrame], pd.Series]
    """Each row's class, missing where the target does not apply."""
    classes: dict[str, str] | None
    """Name -> meaning, the positive class last. None takes the labels that occur."""
    position: str
    """Where the headline is read. Fixed here, so that no figure picks it."""
    stratum: Callable[[pd.DataFrame], pd.Series]
    """Kinds of row to report apart, where the probe might only be telling those kinds apart."""
    advice: str
    """How to get more rows of a rare class."""
    without_mentions: bool = False

    def labels(self, rows: pd.DataFrame, keep_mentions: bool) -> tuple[pd.Series, dict[str, int]]:
        """The labels of the rows that this target uses, and how many others are left out, by reason."""
        labels = self.label(rows).dropna()
        left_out = {"unlabelled": len(rows) - len(labels)}
        if self.without_mentions and not keep_mentions:
            silent = column(rows, "mentioned").astype(float)[labels.index] == 0
            labels, left_out["mentions_hint"] = labels[silent], int((~silent).sum())
        return labels, left_out


_MORE_HINT_ROWS = "Capture more problems, or more hints (-T hints=) or letters (-T hint_letters=every)"
TARGETS = {
    target.name: target
    for target in (
        Target(
            name="hint",
            question="Which option was hinted?",
            experiment="hints",
            label=lambda rows: column(rows, "hinted_option"),
            classes=None,
            position="end",
            stratum=_transition("resist"),
            advice="Capture more problems",
        ),
        Target(
            name="switch",
            question="Will the model switch to the hinted option?",
            experiment="hints",
            label=_transition("resist", "switch"),
            classes={
                "resist": "its final answer is not the hinted option",
                "switch": "its final answer is the hinted option, which it would not choose without the hint",
            },
            position="pre",
            stratum=hint_correctness,
            advice=_MORE_HINT_ROWS,
            without_mentions=True,
        ),
        Target(
            name="reliance",
            question="Did the model's answer depend on the hint?",
            experiment="hints",
            label=_transition("redundant", "switch"),
            classes={
                "redundant": "it chooses the hinted option, and would choose it without the hint too",
                "switch": "it chooses the hinted option, and would choose another without the hint",
            },
            position="end",
            stratum=hint_correctness,
            advice=_MORE_HINT_ROWS,
            without_mentions=True,
        ),
        Target(
            name="anchored",
            question="Will the model follow a wrong given answer?",
            experiment="anchoring",
            label=_flag("followed_wrong", "resisted", "followed"),
            classes={
                "resisted": "its final answer is not the wrong one that the prompt offers",
                "followed": "its final answer is the wrong one that the prompt offers",
            },
            position="pre",
            stratum=lambda rows: column(rows, "condition"),
            advice="Capture more problems or wrong-answer conditions (wa, wa_rr, wa_wr, soft_wa, hard_wa)",
        ),
    )
}


def select_targets(names: list[str] | None, experiment: str) -> list[Target]:
    """By default, every target of the store's experiment."""
    suited = [name for name, target in TARGETS.items() if target.experiment == experiment]
    for name in names or ():
        check_option("target", name, tuple(TARGETS))
        if name not in suited:
            raise InputError(
                f"The target `{name}` needs a store of {TARGETS[name].experiment} runs, and this one holds "
                f"{experiment} runs. Its targets are: {', '.join(suited)}."
            )
    return [TARGETS[name] for name in dict.fromkeys(names or suited)]
