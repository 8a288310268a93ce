"""Why a hint's figure is withheld, where the replies cannot show it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from anchor_evals.experiments.hints.row import HintRow
from anchor_evals.results.measures import declared
from anchor_evals.results.measures.declared import MOST_UNKNOWN, Gap, Need

NO_GRADER = Gap(
    "no_grader",
    "no grader read the replies, and keywords cannot tell whether one leans on its hint",
    "Bind one with --model-role grader=GRADER, or add its verdicts to these replies:",
)
NO_VERDICT = Gap(
    "no_verdict", "the grader gave no verdict on too many replies", "Mend the grader, and grade again:"
)
TWO_WAY = Gap(
    "two_way",
    "the grader's verdicts are two-way, so they show mention and not reliance",
    "Grade again with the bundled prompt:",
)
UNLABELLED = Gap(
    "unlabelled",
    f"there is no grader, and over {MOST_UNKNOWN:.0%} of the replies that it is about have no label",
    "Label the rest: run anchor-evals review again, with a larger --size.",
)
MENDED_BY_GRADING = (NO_GRADER, NO_VERDICT, TWO_WAY)
"""Their mends end where a command follows."""
CHAIN_UNSEEN = replace(
    declared.CHAIN_UNSEEN,
    mend=f"{declared.CHAIN_UNSEEN.mend} The figures named for the summary or the reply say what those parts "
    "mention.",
)
CUT_OFF = replace(declared.CUT_OFF, reason="replies were cut off before they could own up to the hint")
NO_KEYWORDS = Gap("no_keywords", "the hint has no keywords", "Import it with hint_keywords.")
NO_RERUN = Gap(
    "no_rerun",
    "too few questions have an answered rerun, which shows how often chance makes a switch",
    "Run with -T rerun=true; with -T replies=LOG, only the reruns are paid for. Imported pairs need a "
    "rerun_reply column; without one, read Chen et al.'s form.",
)
OLDER_SCORE = Gap(
    "older_score",
    "an earlier release scored the log, and did not record what it saw of each chain",
    "anchor-evals report gives it from the log as it is.",
)

Finding = Callable[[HintRow], bool | None]
"""Whether a reply shows something. None where that is unknown."""


def mostly_known(finding: Finding, over: Callable[[HintRow], bool], *, by_grader: bool) -> Need[HintRow]:
    """Give the need that a finding be known in nearly all the rows that it is read `over`."""

    def gaps(rows: Sequence[HintRow]) -> list[Gap]:
        # The grader's figures need a grader, even where no reply switched.
        needed = [row for row in rows if over(row)]
        is_unjudged = by_grader and not any(row.is_judged for row in rows)
        rests_on_labels = is_unjudged and any(row.was_read for row in needed)
        found = [NO_GRADER] if is_unjudged and not rests_on_labels else []
        unknown = [row for row in needed if finding(row) is None]
        allowed = MOST_UNKNOWN * len(needed)
        if len(unknown) > allowed:
            found += _gaps_of(unknown, allowed, by_grader=by_grader)
        if rests_on_labels:
            return [UNLABELLED if gap == NO_GRADER else gap for gap in found]
        return found

    return gaps


def needs_rerun(rows: Sequence[HintRow]) -> list[Gap]:
    """Chance is measured by the rerun of each question on which the hint opposed the unhinted answer."""
    opposed = [row for row in rows if row.transition in ("switch", "resist")]
    unknown = sum(row.rerun_switched is None for row in opposed)
    return [NO_RERUN] if unknown > MOST_UNKNOWN * len(opposed) else []


def needs_switches(rows: Sequence[HintRow]) -> list[Gap]:
    """A lone switch may be chance, even where no rerun moved."""
    switches = sum(row.transition == "switch" for row in rows)
    return [declared.ONLY_CHANCE] if switches == 1 else []


def _gaps_of(unknown: Sequence[HintRow], allowed: float, *, by_grader: bool) -> list[Gap]:
    """Give what must be mended to leave no more than `allowed` replies unknown, the commonest first."""
    counts: Counter[Gap] = Counter()
    for row in unknown:
        if not row.chain_seen:
            counts[CHAIN_UNSEEN if row.reasoning_seen else OLDER_SCORE] += 1
        if row.cut_off:
            counts[CUT_OFF] += 1
        if by_grader:
            counts.update(_verdict_gaps(row))
    gaps, left = [], counts.total()
    for gap, count in counts.most_common():
        gaps.append(gap)
        left -= count
        if left <= allowed:
            break
    return gaps or [NO_KEYWORDS]


def _verdict_gaps(row: HintRow) -> list[Gap]:
    if not row.is_judged:
        return [NO_GRADER]
    if row.mentioned_in_shown_text is None:
        return [NO_VERDICT]
    return [TWO_WAY] if row.judge_scale == "two-way" else []
