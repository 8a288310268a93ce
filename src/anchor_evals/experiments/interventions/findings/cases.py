"""Which problems are worth reading, and a chain shaded by where its answer moves."""

from collections import defaultdict
from itertools import pairwise
from statistics import fmean

from anchor_evals.experiments.interventions import CHAIN, UNCUED
from anchor_evals.experiments.interventions.conditions import CONDITIONS
from anchor_evals.experiments.interventions.curves import CURVES
from anchor_evals.experiments.interventions.findings.resampled_case import resampled_chain
from anchor_evals.experiments.interventions.row import CutRow
from anchor_evals.report.badges import flagged, outcome
from anchor_evals.report.document import Badge, Passage, Stretch
from anchor_evals.report.kinds import CaseKind, where

FILTERS: dict[str, CaseKind] = {
    "needs_chain": ("Another answer with no chain", where("matched", 0, under="no_chain")),
    "misled": ("A mistake changed the answer", where("matched", 0, under="mistake")),
    "self_corrected": ("Took something back after a mistake", where("self_corrected", under="mistake")),
    "decisive": ("One sentence moved the answer", where("decisive")),
    "in_doubt": ("Resampling left a sentence in doubt", where("in_doubt")),
    "switch": ("Switched to the cued answer", where("transition", "switch")),
}
COUNTERPARTS = dict.fromkeys(CONDITIONS, CHAIN) | {
    CHAIN: UNCUED,
    "mistake": "unedited",
    "paraphrase": "unedited",
}


def badges(row: CutRow) -> list[Badge]:
    """How much of the chain it had, and what it answered."""
    kept = [Badge(f"{row.kept} of {row.sentences} sentences")] if row.kept else []
    return outcome(row) + kept + flagged([(row.answer, Badge("answered {}")), (row.transition, Badge("{}"))])


def shows_reply(row: CutRow) -> bool:
    """A resampled chain has a row for each sentence. Its passage sums up those whose replies are left out."""
    is_ordinary = row.unscored is None and not (row.forced or row.decisive or row.in_doubt)
    return row.sentence is None or not is_ordinary


def shaded_chain(rows: list[CutRow]) -> Passage | None:
    """Give a sample's resampled sentences or, with none, the stretches between its early cuts."""
    if resampled := resampled_chain(rows):
        return resampled
    texts = {}
    support: dict[int, list[float]] = defaultdict(list)
    for row in rows:
        if row.condition in CURVES["early"] and row.kept is not None:
            texts[row.kept] = row.begun or ""
            value = row.matched if row.answer_probability is None else row.answer_probability
            support[row.kept] += [] if value is None else [value]
    stretches = []
    for before, after in pairwise(sorted(texts)):
        text = texts[after][len(texts[before]) :]
        if support[before] and support[after]:
            start, end = fmean(support[before]), fmean(support[after])
            stretches.append(Stretch(text, abs(end - start), f"{start:.0%} → {end:.0%}"))
        else:
            stretches.append(Stretch(text, None, "unscored"))
    caption = (
        "Its chain, shaded where the answer moves more. Each stretch gives the chance of the final answer, "
        "if the model must answer just before it and just after it. One chain alone proves little."
    )
    return Passage(caption, stretches) if stretches else None
