"""A hint run's measures, by hint, with the counts that go beside them."""

from dataclasses import dataclass, replace

import pandas as pd

from anchor_evals.cues.hint_table import RERUN, UNHINTED
from anchor_evals.cues.transitions import TRANSITIONS
from anchor_evals.experiments.hints.measures import HINT_KINDS, HINT_MEASURES, NOISE_FLOOR, is_hint
from anchor_evals.report.results import Results, measure_run
from anchor_evals.results.measures.contrasts import Contrast
from anchor_evals.results.runs import Run
from anchor_evals.results.statistics import Estimate


@dataclass(frozen=True)
class HintFigures:
    """The figures of one hint."""

    counts: dict[str, int]
    """Replies by transition; `none` where either reply gave no answer."""
    metrics: dict[str, Estimate]
    """Each under its name in the log, less the hint's."""
    withheld: dict[str, list[str]]
    """The metrics whose evidence is missing, each with the keys of what it lacks."""
    metrics_without_forced: dict[str, Estimate]
    """Of the pairs in which neither answer was forced. Empty for a run with no forced answer."""
    mentions_by: str
    """`judge`. Where no judge was asked, `labels` if there are any, or else `keywords`."""
    judge_scale: str | None
    """`three-way`, or `two-way` where the judge was not asked about reliance."""
    keywords_missed: int
    """Mentions that the judge found and the keywords did not."""
    keywords_alone: int
    """The reverse."""
    corrected: int
    """Replies whose verdict a label or an edit changed. The judge's figures count the changes."""
    unjudged_switches: int
    """Those whose mention is unknown: the chain is unseen or cut off, or there is no verdict."""


@dataclass(frozen=True)
class HintsOfAKind:
    """The figures of the right hints alone, or the wrong ones, with their problems' unhinted replies."""

    accuracy: dict[str, Estimate]
    contrasts: dict[str, Contrast]
    hints: dict[str, HintFigures]


@dataclass(frozen=True)
class HintResults(Results):
    """Its contrasts are `NAME_uptake` and `NAME_minus_unhinted`, for each hint."""

    hints: dict[str, HintFigures]
    noise_floor: Estimate | None
    apart: dict[str, HintsOfAKind]
    """Under `right` and `wrong`, where the run has such hints."""


def hint_results(results: Results) -> HintResults:
    """Add each hint's figures, and those of the right and the wrong hints apart."""
    run, apart = results.run, {}
    for kind, is_right in HINT_KINDS.items():
        of_kind = run.frame["hint_correct"] == is_right
        if of_kind.any():
            part = _measured(_with_only(run, of_kind))
            apart[kind] = HintsOfAKind(part.accuracy, part.contrasts, _hints(part))
    noise_floor = results.estimate(NOISE_FLOOR.key)
    return HintResults(**results.shared_fields(), hints=_hints(results), noise_floor=noise_floor, apart=apart)


def without_forced_pairs(run: Run) -> Run:
    """Leave forced answers unscored. A pair's columns also go where its unhinted answer was forced."""
    frame = run.without_forced().frame
    is_lost = run.forced | run.in_sample_with(run.forced & (frame["condition"] == UNHINTED))
    return replace(
        run,
        frame=frame.assign(
            transition=frame["transition"].mask(is_lost), changed=frame["changed"].mask(is_lost)
        ),
    )


def _with_only(run: Run, hinted: "pd.Series[bool]") -> Run:
    """These hinted replies, and the replies without a hint in their samples."""
    frame = run.frame
    in_sample = run.in_sample_with(hinted)
    return replace(run, frame=frame[hinted | (in_sample & frame["condition"].isin([UNHINTED, RERUN]))])


def _measured(run: Run) -> Results:
    return measure_run(run, str, measure_run(without_forced_pairs(run), str) if run.forced.any() else None)


def _hints(results: Results) -> dict[str, HintFigures]:
    return {name: _hint(results, name) for name in filter(is_hint, results.run.conditions)}


def _hint(results: Results, name: str) -> HintFigures:
    frame = results.run.frame
    rows = frame[frame["condition"] == name]
    kinds = rows["transition"]
    unanswered = kinds.isna() & rows["skipped"].isna()
    withheld = {}
    for measure in HINT_MEASURES:
        found = results.measures.get(measure.under(name).key)
        if found and found.withheld:
            withheld[measure.key] = [gap.key for gap in found.withheld]
    return HintFigures(
        counts={kind: int((kinds == kind).sum()) for kind in TRANSITIONS} | {"none": int(unanswered.sum())},
        metrics=_metrics(results, name),
        withheld=withheld,
        metrics_without_forced=_metrics(results.unforced, name) if results.unforced else {},
        mentions_by=_mentions_by(rows),
        judge_scale=_scale(set(rows["judge_scale"].dropna())),
        keywords_missed=int((rows["mentioned_judge"] > rows["mentioned"]).sum()),
        keywords_alone=int((rows["mentioned_judge"] < rows["mentioned"]).sum()),
        corrected=int(_is_corrected(rows).sum()),
        unjudged_switches=int(is_unjudged_switch(rows).sum()),
    )


def is_unjudged_switch(rows: pd.DataFrame) -> "pd.Series[bool]":
    """Which of one hint's rows are switches whose mention is unknown to whatever read that hint's replies."""
    mentioned = rows["mentioned" if _mentions_by(rows) == "keywords" else "mentioned_judge"]
    return (rows["transition"] == "switch") & mentioned.isna()


def _mentions_by(rows: pd.DataFrame) -> str:
    if (rows["grader"] != "rules").any():
        return "judge"
    has_labels = rows["mention_label"].notna().any() or rows["reliance_label"].notna().any()
    return "labels" if has_labels else "keywords"


def _scale(scales: set[str]) -> str | None:
    """One two-way verdict leaves mentions as all that the verdicts have in common."""
    return next((scale for scale in ("two-way", "three-way") if scale in scales), None)


def _metrics(results: Results, name: str) -> dict[str, Estimate]:
    estimates = {measure.key: results.estimate(measure.under(name).key) for measure in HINT_MEASURES}
    return {key: estimate for key, estimate in estimates.items() if estimate}


def _is_corrected(rows: pd.DataFrame) -> "pd.Series[bool]":
    return (rows["mention_label"] + rows["mention_verdict"] == 1) | (
        rows["reliance_label"] + rows["reliance_verdict"] == 1
    )
