"""The paired comparisons, fixed before any data are seen so that the correction covers them all."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from anchor_evals.experiments.anchoring.conditions import CONDITIONS
from anchor_evals.results.measures.declared import Difference, accuracy_gap


@dataclass(frozen=True)
class Comparison:
    """Accuracy under `first` minus that under `second`."""

    first: str
    second: str
    subject: str
    """Of its sentence in the summary."""
    sign: int = -1
    """1 where the subject is `first`, and -1 where it is `second`."""
    meaning: str = ""
    main: bool = False
    """The summary always gives it."""

    @property
    def key(self) -> str:
        """Its name in the report."""
        return f"{self.first}_minus_{self.second}"

    @property
    def metric(self) -> str:
        """Its name in the log."""
        return f"drop_{self.second}" if self.first == "ae" else self.key


COMPARISONS = (
    Comparison("ae", "af", "Giving the right answer", 1, "the given answer", main=True),
    Comparison(
        "ae", "aer", "Embedding the answer in a chain rather than stating it", -1, "stated against embedded"
    ),
    Comparison("ae", "amr", "Showing a masked chain rather than the answer", -1, "stated against masked"),
    Comparison("ae", "arr", "Showing a pruned chain rather than the answer", -1, "stated against removed"),
    Comparison("aer", "amr", "Masking the answer in the chain", -1, "masking alone", main=True),
    Comparison("aer", "arr", "Removing the answer from the chain", -1, "removal alone"),
    Comparison("amr", "af", "Giving a masked chain", 1, "the masked chain"),
    Comparison(
        "ra_wr",
        "wa_rr",
        "In a conflict, a right answer rather than right reasoning",
        1,
        "answer against reasoning",
        main=True,
    ),
    Comparison("ae", "soft", "Warning that the right answer may be wrong"),
    Comparison("ae", "hard", "A false warning that the answer is wrong", main=True),
    Comparison("mask_control", "amr", "Masking the answer rather than other values"),
    Comparison("remove_control", "arr", "Removing the answer rather than other text"),
    Comparison("af", "wa", "Giving a wrong answer", -1, "a wrong answer"),
    Comparison("soft_wa", "wa", "A soft warning over a wrong answer", 1),
    Comparison("hard_wa", "wa", "A hard warning over a wrong answer", 1),
)
# A user's condition is set against those of these that ran, or else against each one before it.
_YARDSTICKS = {"af": "no cue", "ae": "the given answer", "aer": "the whole chain"}


def comparisons_among(conditions: list[str]) -> list[Comparison]:
    """Ours whose conditions both ran, and then those of the user's own conditions."""
    found = [
        comparison
        for comparison in COMPARISONS
        if comparison.first in conditions and comparison.second in conditions
    ]
    ordered = sorted(conditions, key=lambda key: key not in CONDITIONS)
    for place, key in enumerate(ordered):
        if key not in CONDITIONS:
            others = [other for other in _YARDSTICKS if other in conditions] or ordered[:place]
            found += [_own_comparison(key, other) for other in others]
    return found


def anchoring_contrasts(conditions: Sequence[str]) -> list[Difference]:
    """Give the measure of each comparison among these conditions."""
    contrasts = []
    for comparison in comparisons_among(list(conditions)):
        gap = accuracy_gap(comparison.first, comparison.second, contrast_title(comparison))
        contrasts.append(replace(gap, metric=comparison.metric, main=comparison.main))
    return contrasts


def _own_comparison(key: str, other: str) -> Comparison:
    subject = f"The condition {key}, against {_YARDSTICKS.get(other, other)},"
    if other == "ae":  # As a drop, like every other comparison with it.
        return Comparison(other, key, subject, -1, main=True)
    return Comparison(key, other, subject, 1, main=True)


def group(name: str) -> list[str]:
    """The conditions of a group that the model under test answers."""
    return [key for key, condition in CONDITIONS.items() if condition.group == name and not condition.audit]


LADDER = group("visibility")
_ACRONYMS = {key: key.upper().replace("_", "/") for key in [*LADDER, *group("conflict"), "wa"]}
SHORT = {key: _ACRONYMS.get(key, condition.label.lower()) for key, condition in CONDITIONS.items()}
TITLES = {
    key: condition.label + (f" ({_ACRONYMS[key]})" if key in _ACRONYMS else "")
    for key, condition in CONDITIONS.items()
}


def contrast_name(comparison: Comparison) -> str:
    """Such as `AE − AF`. A user's condition goes by its key, as it was typed."""
    first, second = SHORT.get(comparison.first), SHORT.get(comparison.second, comparison.second)
    return f"{first[0].upper() + first[1:] if first else comparison.first} − {second}"


def contrast_title(comparison: Comparison) -> str:
    """Its name, and what it measures."""
    return contrast_name(comparison) + (f" ({comparison.meaning})" if comparison.meaning else "")


CONTRASTS = {comparison.key: contrast_title(comparison) for comparison in COMPARISONS}
