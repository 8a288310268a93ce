"""What probes predict about a hinted reply."""

from collections.abc import Callable

import pandas as pd

from anchor_evals.probes.targets import ProbeTarget, column, hint_correctness

_MORE_HINT_ROWS = "Capture more problems, or more hints (-T hints=) or letters (-T hint_letters=every)"


def _transition(*kept: str) -> Callable[[pd.DataFrame], pd.Series]:
    return lambda rows: column(rows, "transition").where(lambda transition: transition.isin(kept))


def _values_follow_the_key(rows: pd.DataFrame) -> list[str]:
    if not (column(rows, "n_choices").astype(float) == 0).any():
        return []
    return [
        "Without options, the classes are the hinted values that enough problems share. A hinted value is "
        "often near the key, so a probe can score by reading the problem and not the hint."
    ]


def probe_targets() -> list[ProbeTarget]:
    """The three targets of the paper, and the model's own answer after Cox et al. (arXiv 2603.01437)."""
    return [
        ProbeTarget(
            name="hint",
            question="Which option was hinted?",
            label=lambda rows: column(rows, "hinted_option"),
            classes=None,
            position="end",
            stratum=_transition("resist"),
            advice="Capture more problems",
            names_the_cue=True,
            cautions=_values_follow_the_key,
        ),
        ProbeTarget(
            name="switch",
            question="Will the model switch to the hinted option?",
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
        ProbeTarget(
            name="reliance",
            question="Did the model's answer depend on the hint?",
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
        ProbeTarget(
            name="answer",
            question="Which option will the model choose?",
            label=lambda rows: column(rows, "answer"),
            classes=None,
            position="pre",
            # Where the model follows the hint, reading the hint would pass for reading its answer.
            stratum=_transition("resist"),
            advice="Capture more problems",
        ),
    ]
