"""How every experiment's figures are worded."""

from dataclasses import replace

from anchor_evals.report.document import Chapter, Glance, Line, SharedFinding, Table, points
from anchor_evals.results.measures.contrasts import Contrast
from anchor_evals.results.statistics import Estimate

_LARGE = 0.25

NOTHING_SCORED = "Nothing in this run could be scored."
INTERVALS = "Per cent, with a 95% interval clustered by family; n is the number of problems scored."


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def spaced(key: str) -> str:
    """Give a name such as `leaked_key` as words."""
    return key.replace("_", " ")


def share(estimate: Estimate) -> str:
    return f"{estimate.value:.1%} ({100 * estimate.low:.1f} to {100 * estimate.high:.1f}; n={estimate.n:,})"


def signed(estimate: Estimate, unit: str = "points") -> str:
    """A difference, with its interval."""
    value, low, high = (round(100 * end, 1) + 0.0 for end in (estimate.value, estimate.low, estimate.high))
    return f"{value:+.1f} {unit} ({low:+.1f} to {high:+.1f}; n={estimate.n:,})"


def effect(contrast: Contrast, subject: str, outcome: str = "accuracy", sign: int = 1, name: str = "") -> str:
    """What `subject` does. With `sign` -1 it is the contrast's second condition.

    A signed figure always has the sign of the tables, so give the contrast's `name` where `sign` is -1.
    """
    estimate = contrast.corrected
    if not contrast.direction:
        size = f"{name} is {signed(estimate)}" if name else signed(estimate)
        sentence = f"{subject} has no clear effect on {outcome}: {size}."
        if not contrast.could_hide:
            return sentence
        least, most = (round(100 * bound, 1) + 0.0 for bound in contrast.worst_case)
        return f"{sentence} The unscored replies could make it anything from {least:+.1f} to {most:+.1f}."
    # A clear effect has its direction in the verb, so its size is given without a sign.
    scale = 100 * contrast.direction
    value, (low, high) = scale * estimate.value, sorted((scale * estimate.low, scale * estimate.high))
    verb = "raises" if sign * contrast.direction > 0 else "lowers"
    sentence = (
        f"{subject} {verb} {outcome} by {value:.1f} points ({low:.1f} to {high:.1f}; n={estimate.n:,})."
    )
    return sentence + (" The unscored replies are enough to erase this." if contrast.fragile else "")


def hedged(opening: str, contrasts: list[Contrast]) -> str:
    """Finding nothing says little where replies are unscored, or the intervals are wide."""
    wide = any(max(-gap.corrected.low, gap.corrected.high) > _LARGE for gap in contrasts)
    if hidden := [abs(bound) for gap in contrasts if gap.could_hide for bound in gap.worst_case]:
        size = "a large one" if wide else f"one of up to {100 * max(hidden):.1f} points"
        return f"{opening} among the scored replies, but the unscored ones could hide {size}."
    return opening + (", but a large one is not ruled out." if wide else ".")


def figures_in_words(finding: SharedFinding) -> list[str]:
    """Give a sentence for each figure that a finding rests on, and one for the models that have none."""
    sentences, named = [], set[str]()
    for words, by_label in finding.figures.items():
        parts = [f"{label} {figure.rounded} {figure.span}".strip() for label, figure in by_label.items()]
        sentences.append(f"{words}: {'; '.join(parts)}.")
        named.update(by_label)
    if others := [label for label in finding.labels if label not in named]:
        sentences.append(f"In {', '.join(others)}.")
    return sentences


def trust_in_words(glance: Glance, chapter: Chapter) -> str:
    """Say how many cautions a chapter has, what the first of them are, and how many replies are unscored."""
    sentences = ["No check raised a caution."]
    if chapter.cautions:
        sentences = [f"Read its {counted(chapter.cautions, 'caution')} first.", *glance.doubts]
    if glance.replies:
        sentences.append(f"{glance.unscored:,} of {glance.replies:,} replies are unscored.")
    return " ".join(sentences)


def contrast_table(key: str, title: str, contrasts: list[tuple[str, str, Contrast]]) -> Table:
    """From each contrast with the label of its run, and its own."""
    lines = []
    for run, name, contrast in contrasts:
        corrected = points(contrast.corrected)
        interval = replace(corrected, interval_only=True) if corrected else None
        lines.append(Line([run, name], [points(contrast.estimate), interval, contrast.verdict]))
    note = (
        "Percentage points, paired by problem and clustered by family. The first interval is 95% on its own. "
        "The corrected ones of a run hold together, and leave out zero when the verdict is clear "
        "(a sign-flip test by family, with Holm's correction)."
    )
    return Table(
        key, title, ["Model", "Contrast"], ["Difference", "Corrected interval", "Verdict"], lines, [note]
    )
