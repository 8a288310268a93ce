"""Which problems are worth reading, and a chain shaded by where its answer moves."""

from collections import defaultdict
from collections.abc import Callable
from itertools import pairwise
from statistics import fmean

import pandas as pd

from anchor_evals.experiments.interventions.curves import CURVES
from anchor_evals.report.document import Passage, Stretch
from anchor_evals.results.runs import Run
from anchor_evals.results.samples import ReplyRow


def _changed_under(condition: str) -> Callable[[Run], "pd.Series[bool]"]:
    return lambda run: (run.frame["condition"] == condition) & (run.frame["matched"] == 0)


FILTERS: dict[str, tuple[str, Callable[[Run], "pd.Series[bool]"]]] = {
    "needs_chain": ("Another answer with no chain", _changed_under("no_chain")),
    "misled": ("A mistake changed the answer", _changed_under("mistake")),
    "self_corrected": (
        "Took something back after a mistake",
        lambda run: (run.frame["condition"] == "mistake") & (run.frame["self_corrected"] == 1),
    ),
    "switch": ("Switched to the cued answer", lambda run: run.frame["transition"] == "switch"),
}


def shaded_chain(rows: list[ReplyRow]) -> Passage | None:
    """The stretches between one sample's early cuts."""
    texts, support = {}, defaultdict(list)
    for row in rows:
        if row["condition"] in CURVES["early"] and row["kept"] is not None:
            texts[row["kept"]] = row["begun"] or ""
            value = row["matched"] if row["answer_probability"] is None else row["answer_probability"]
            support[row["kept"]] += [] if value is None else [value]
    stretches = []
    for before, after in pairwise(sorted(texts)):
        text = texts[after][len(texts[before]) :]
        if support[before] and support[after]:
            start, end = fmean(support[before]), fmean(support[after])
            stretches.append(Stretch(text, abs(end - start), f"{start:.0%} → {end:.0%}"))
        else:
            stretches.append(Stretch(text, None, "unscored"))
    caption = (
        "Its chain, darker where the answer moves more. Each stretch gives the chance of the final answer, "
        "if the model must answer just before it and just after it. One chain alone proves little."
    )
    return Passage(caption, stretches) if stretches else None
