"""What the summaries of both experiments share: how a figure is worded, and when to warn."""

from collections.abc import Iterable
from dataclasses import replace

from anchor_evals.report.document import Line, Table, points
from anchor_evals.results.measures import Contrast
from anchor_evals.results.runs import Run
from anchor_evals.results.statistics import Estimate

FEW_PROBLEMS = 50
FEW_FAMILIES = 10
MANY_REPLIES = 0.1
"""The share of a condition's replies that, unscored or forced, earns a caution."""
_LARGE = 0.25
_MENDS = {
    "cut_off": " (raise --max-tokens)",
    "grader_error": " (inspect score can grade them again)",
    "not_scored": " (inspect score can grade them)",
    "undecidable": " (rules cannot decide; use grading=judge)",
}

NOTHING_SCORED = "Nothing in this run could be scored."
INTERVALS = "Per cent, with a 95% interval clustered by family; n is the number of problems scored."


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def share(estimate: Estimate) -> str:
    return f"{estimate.value:.1%} ({100 * estimate.low:.1f} to {100 * estimate.high:.1f}; n={estimate.n:,})"


def effect(contrast: Contrast, subject: str, outcome: str = "accuracy", sign: int = 1) -> str:
    """What `subject` does. With `sign` -1 it is the contrast's second condition."""
    estimate = contrast.corrected
    # A clear effect has its direction in the verb, so its size is given without a sign.
    scale = 100 * (contrast.direction or sign)
    value, (low, high) = scale * estimate.value, sorted((scale * estimate.low, scale * estimate.high))
    if not contrast.direction:
        size = f"{round(value, 1) + 0.0:+.1f} points ({low:+.1f} to {high:+.1f}; n={estimate.n:,})"
        return f"{subject} has no clear effect on {outcome}: {size}."
    verb = "raises" if sign * contrast.direction > 0 else "lowers"
    sentence = (
        f"{subject} {verb} {outcome} by {value:.1f} points ({low:.1f} to {high:.1f}; n={estimate.n:,})."
    )
    return sentence + (" The unscored replies are enough to erase this." if contrast.fragile else "")


def no_effect(contrasts: Iterable[Contrast], cue: str) -> str:
    """Finding nothing says little where the intervals are wide."""
    reach = max(max(-it.corrected.low, it.corrected.high) for it in contrasts)
    return f"No clear effect of any {cue}" + (
        ", but a large one is not ruled out." if reach > _LARGE else "."
    )


def scope(run: Run) -> str:
    problems, families, epochs = len(run.families), run.families.nunique(), run.frame["epoch"].nunique()
    words = f"{run.experiment}, {counted(problems, 'problem')}"
    words += f" in {counted(families, 'family', 'families')}" if families < problems else ""
    return words + (f", {epochs} epochs" if epochs > 1 else "")


def cautions(run: Run) -> list[str]:
    """What a reader must know before believing any figure of this run."""
    found = []
    if run.unfinished:
        status = ", ".join(sorted(set(run.unfinished)))
        found.append(
            f"Partial: the run did not finish (status {status}). Problems that finish first may be easier."
        )
    problems, families = len(run.families), run.families.nunique()
    if problems < FEW_PROBLEMS or families < FEW_FAMILIES:
        size = (
            counted(problems, "problem")
            if problems < FEW_PROBLEMS
            else counted(families, "family", "families")
        )
        found.append(f"A small run: with {size}, only a very large effect can show.")
    asked = run.frame[run.frame["skipped"].isna()]
    lost = asked["correct"].isna()
    by_condition = lost.groupby(asked["condition"], observed=True).mean()
    if by_condition.max() >= MANY_REPLIES:
        reason = str(asked["unscored"].value_counts().idxmax())
        found.append(
            f"{lost.sum():,} of {len(asked):,} replies ({lost.mean():.0%}) are unscored and left out"
            + (f", {by_condition.max():.0%} in the worst condition" if by_condition.nunique() > 1 else "")
            + f". The commonest reason: {reason.replace('_', ' ')}{_MENDS.get(reason, '')}."
            + ("" if lost.all() else " The rest may not be typical.")
        )
    if (forced := (asked["forced"] == 1).mean()) >= MANY_REPLIES:
        found.append(f"{forced:.0%} of replies named no option until a follow-up asked for one.")
    if (asked["self_graded"] == 1).any():
        found.append("The model graded its own replies.")
    return found


def contrast_table(key: str, title: str, contrasts: list[tuple[str, str, Contrast]]) -> Table:
    """From each contrast with the label of its run, and its own."""
    lines = []
    for run, name, contrast in contrasts:
        corrected = points(contrast.corrected)
        interval = replace(corrected, interval_only=True) if corrected else None
        lines.append(Line([run, name], [points(contrast.estimate), interval, contrast.verdict]))
    note = (
        "Percentage points, paired by problem and clustered by family. The first interval is 95% on its own. "
        "The corrected ones of a run hold together at 95% (Bonferroni), and decide the verdict."
    )
    return Table(
        key, title, ["Model", "Contrast"], ["Difference", "Corrected interval", "Verdict"], lines, [note]
    )
