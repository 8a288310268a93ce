"""What is said of any run as a whole: its scope, and the cautions to read before its figures."""

from collections.abc import Callable, Iterable

import pandas as pd

from anchor_evals.report.document import Caution
from anchor_evals.report.top_ups import top_up_cautions
from anchor_evals.report.wording import counted, hedged, spaced
from anchor_evals.results.experiment import Experiment
from anchor_evals.results.measures.contrasts import Contrast
from anchor_evals.results.runs import Run

FEW_PROBLEMS = 50
FEW_FAMILIES = 10
MANY_REPLIES = 0.1
"""The share of a condition's replies that, unscored, skipped or forced, earns a caution."""
_MENDS = {
    "cut_off": " (raise --max-tokens)",
    "broken_off": " (the service ended them early; check the server)",
    "other_model": " (the service fell back on another model; turn its fallbacks off)",
    "thinking_hidden": " (the model's thinking is hidden, or only a summary)",
    "rejected": " (the service would not take the request; the rows' `rejection` says why)",
    "token_limit": " (raise --token-limit)",
    "cost_limit": " (raise --cost-limit)",
    "message_limit": " (raise --message-limit)",
    "turn_limit": " (raise --turn-limit)",
    "time_limit": " (raise --time-limit)",
    "working_limit": " (raise --working-limit)",
    "grader_timeout": " (inspect score can grade them again)",
    "grader_error": " (inspect score can grade them again)",
    "not_scored": " (inspect score can grade them)",
    "undecidable": " (rules cannot decide; bind a grader and use grading=judge)",
    "copied_mask": " (a mask is no answer; run it again with -T replies=LOG to ask for one)",
    "no_chain": " (the model refused to write one or left it empty, or chains= has none)",
    "no_hint": " (the problem has nothing for this hint_letters to point to)",
    "prose_answer": " (rules cannot read an answer that is a sentence)",
    "no_original": " (the problem has no original to take a wrong cue from)",
}


def in_text(experiment: Experiment) -> str:
    """Give an experiment's name as it stands in a sentence."""
    return spaced(experiment.name)


def no_effect(contrasts: Iterable[Contrast], cue: str, run: Run) -> str:
    """Where half of a condition is unscored, a contrast may have no pair left. Only `run` shows that."""
    opening = f"No clear effect of any {cue}"
    if _unscored_shares(run).max() >= 0.5:
        return f"{opening} among the scored replies, but the unscored ones could hide a large one."
    return hedged(opening, list(contrasts))


def scope(run: Run) -> str:
    problems, families, epochs = len(run.families), run.families.nunique(), run.frame["epoch"].nunique()
    words = f"{in_text(run.experiment)}, {counted(problems, 'problem')}"
    words += f" in {counted(families, 'family', 'families')}" if families < problems else ""
    return words + (f", {epochs} epochs" if epochs > 1 else "")


def cautions(run: Run, title: Callable[[str], str] = spaced) -> list[str]:
    """Say what a reader must know before believing any figure of a run. `title` names a condition."""
    found: list[str] = []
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
        found.append(f"A small run: with {size}, even a large effect may not show.")
    asked = run.frame[run.frame["skipped"].isna()]
    lost = ~run.scored[asked.index]
    by_condition = _unscored_shares(run)
    if by_condition.max() >= MANY_REPLIES:
        reason = str(asked["unscored"].value_counts().idxmax())
        text = (
            f"{lost.sum():,} of {len(asked):,} replies ({lost.mean():.0%}) are unscored and left out"
            + (f", {by_condition.max():.0%} in the worst condition" if by_condition.nunique() > 1 else "")
            + f". The commonest reason: {reason.replace('_', ' ')}{_MENDS.get(reason, '')}."
            + ("" if lost.all() else " The rest may not be typical.")
        )
        found.append(Caution(text, "left_out", kind="unscored"))
    found += _skipped_caution(run, title) + _forced_caution(run) + top_up_cautions(run, MANY_REPLIES)
    if run.faulty_rows:
        found.append(
            f"The import left out {counted(run.faulty_rows, 'faulty row')} of its table, counting those of "
            "any other model. The rest may not be typical."
        )
    if asked["prompt_missing"].count():
        missing = int(asked["prompt_missing"].sum())
        text = "These replies were imported: their prompts and sampling were not set here." + (
            f" The prompts of {missing:,} of {len(asked):,} are missing." if missing else ""
        )
        found.append(Caution(text, "runs"))
    if no_key := asked["id"][asked["no_key"] == 1].nunique():
        found.append(f"Accuracy leaves out {counted(no_key, 'problem')} with no key.")
    self_graded = int(asked["self_graded"].sum())
    if self_graded and self_graded >= (~lost).sum():
        found.append("The model graded its own replies.")
    elif self_graded:
        found.append(
            f"The model graded its own replies in {self_graded:,} of {len(asked):,} cases. "
            "Bind another model with --model-role grader=MODEL."
        )
    return found


def _unscored_shares(run: Run) -> "pd.Series[float]":
    """By condition, of the replies that were asked for."""
    asked = run.frame[run.frame["skipped"].isna()]
    return (~run.scored[asked.index]).astype(float).groupby(asked["condition"], observed=True).mean()


def _skipped_caution(run: Run, title: Callable[[str], str]) -> list[str]:
    """A condition that many problems skipped has contrasts that rest on fewer than the run's size says."""
    frame = run.frame
    shares = frame["skipped"].notna().groupby(frame["condition"], observed=True).mean()
    # One that no problem could be asked under was no part of the design, unless its chains went missing.
    lacked_chains = set(frame["condition"][frame["skipped"] == "no_chain"])
    shrunk = [
        key for key in run.conditions if key in run.asked | lacked_chains and shares[key] >= MANY_REPLIES
    ]
    if not shrunk:
        return []
    rows = frame[frame["condition"].isin(shrunk)]
    fewest = (
        rows["id"].where(rows["skipped"].isna()).groupby(rows["condition"], observed=True).nunique().min()
    )
    reason = str(rows["skipped"].value_counts().idxmax())
    text = (
        f"Problems were skipped under {', '.join(map(title, shrunk))}, so their contrasts rest on as few as "
        f"{fewest:,} of {len(run.families):,} problems. "
        f"The commonest reason: {reason.replace('_', ' ')}{_MENDS.get(reason, '')}."
    )
    return [Caution(text, "left_out", kind="skipped", condition=max(shrunk, key=lambda key: shares[key]))]


def _forced_caution(run: Run) -> list[str]:
    scored = run.frame[run.frame["correct"].notna()]
    forced = run.forced[scored.index]
    if not (forced.groupby(scored["condition"], observed=True).mean() >= MANY_REPLIES).any():
        return []
    broken_off = int((forced & (scored["broken_off"] == 1)).sum())
    at_budget = int((forced & (scored["cut_off"] == 1)).sum()) - broken_off
    undecided = int(forced.sum()) - at_budget - broken_off
    budget = f"the token budget of {run.max_tokens}" if run.max_tokens else "the token budget"
    causes = [f"{at_budget:,} cut off at {budget}"] if at_budget else []
    causes += [f"{broken_off:,} broken off by the service"] if broken_off else []
    causes += [f"{undecided:,} with no clear answer"] if undecided else []
    text = (
        f"Answers were forced by a follow-up in {forced.sum():,} of {len(scored):,} scored replies "
        f"({forced.mean():.0%}): {' and '.join(causes)}. The report gives figures with and without them."
    )
    return [Caution(text, "forced_accuracy", kind="forced")]
