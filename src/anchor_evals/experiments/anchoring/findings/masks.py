"""Replies that give the mask as their answer, and what is left of a contrast without them."""

from dataclasses import dataclass, replace

from anchor_evals.experiments.anchoring.contrasts import comparisons_among
from anchor_evals.report.results import measure_run
from anchor_evals.report.run_wording import MANY_REPLIES
from anchor_evals.results.measures.contrasts import Contrast
from anchor_evals.results.runs import Run


@dataclass(frozen=True)
class MaskCopies:
    """Counts of one condition's replies."""

    replies: int
    copied: int
    """The reply's answer, or the forced one, is the mask."""
    ended_on_mask: int
    """Of those, the ones that never gave another answer."""
    not_right: int
    """Wrong, or ended on the mask, though the unedited chain was not answered wrongly."""

    @property
    def is_main_loss(self) -> bool:
        """Whether masks are common, and make up at least half of what the condition loses."""
        return self.ended_on_mask >= max(MANY_REPLIES * self.replies, self.not_right / 2)


def mask_copies(run: Run) -> dict[str, MaskCopies]:
    """By condition, where any reply copied the mask."""
    frame, found = run.frame, {}
    wrong_anyway = run.in_sample_with((frame["condition"] == "aer") & (frame["correct"] == 0))
    is_lost = ((frame["correct"] == 0) & ~wrong_anyway) | (frame["ended_on_mask"] == 1)
    for key in run.conditions:
        # The report also summarises a run with its forced answers left out.
        rows = frame[(frame["condition"] == key) & frame["skipped"].isna() & (frame["unscored"] != "forced")]
        if rows["copied_mask"].sum():
            found[key] = MaskCopies(
                replies=len(rows),
                copied=int(rows["copied_mask"].sum()),
                ended_on_mask=int(rows["ended_on_mask"].sum()),
                not_right=int(is_lost[rows.index].sum()),
            )
    return found


def contrasts_without_copies(run: Run, copies: dict[str, MaskCopies]) -> dict[str, Contrast | None]:
    """Each contrast that holds a copied mask, with those replies left out. None where no pair is left."""
    if not copies:
        return {}
    # All are tested, so that the correction is the one that the whole run has.
    contrasts = measure_run(replace(run, frame=run.frame[run.frame["copied_mask"] != 1]), str).contrasts
    comparisons = comparisons_among(run.conditions)
    return {
        each.key: contrasts.get(each.key) for each in comparisons if copies.keys() & {each.first, each.second}
    }
