"""The estimates of one steering run."""

from dataclasses import dataclass
from math import nan
from typing import Literal

import pandas as pd

from anchor_evals.experiments.steering.findings.damage import Damage, damage_at, harms
from anchor_evals.experiments.steering.findings.ranking import doses_beyond_controls
from anchor_evals.experiments.steering.measures import FOLLOWED, followed_under, gap_name
from anchor_evals.experiments.steering.plan import (
    ABLATED,
    PLAIN,
    PROBE,
    RANDOM,
    RANDOM_DIRECTIONS,
    SHUFFLED,
    arm_name,
)
from anchor_evals.experiments.steering.row import REASONS
from anchor_evals.report.results import Results
from anchor_evals.results.measures.contrasts import contrasts_of
from anchor_evals.results.measures.measuring import MeasuredRows
from anchor_evals.results.measures.tallies import ProblemMeans
from anchor_evals.results.statistics import Estimate

DoseFinding = Literal["effect", "too_few_controls", "broken", "not_specific", "no_effect"]


@dataclass(frozen=True)
class DoseResults:
    """What one strength, or ablation, did."""

    followed: dict[str, Estimate | None]
    """How often the wrong answer was given: under `probe`, `shuffled`, and the mean of the `random` ones."""
    verdict: DoseFinding
    """With `broken`, there is an effect and damage. With `not_specific`, a gap that a rival explains."""
    damage: Damage
    harms: list[str]
    reasons: dict[str, int]
    """Of the replies that the probe's direction moved to another answer, by the grader's verdict."""


@dataclass(frozen=True)
class SteeringResults(Results):
    """`contrasts` are the probe's gaps over the mean of its controls, by `gap_name`."""

    cue: str
    towards: str
    controls: list[str]
    plain_followed: Estimate | None
    plain_damage: Damage
    doses: dict[str, DoseResults]


def steering_results(results: Results) -> SteeringResults:
    """Add each dose's damage and verdict."""
    frame, rows = results.run.frame, MeasuredRows(results.run.rows())
    doses = list(frame["dose"].dropna().unique())
    controls = [name for name in frame["direction"].unique() if name not in (PLAIN, PROBE)]
    followed = {
        arm: ProblemMeans.of(rows.terms_of(FOLLOWED.under(arm)), rows.index) for arm in rows.conditions
    }
    rates = pd.DataFrame(index=[PROBE, *controls])
    for dose in doses:
        tallies = [followed[arm_name(direction, dose)] for direction in rates.index]
        rates[dose] = [nan if tally.is_empty else tally.ratio for tally in tallies]
    asked = sum(row.condition == PLAIN and not row.skipped for row in rows.rows)
    standing_out = doses_beyond_controls(rates, max(asked, 1))
    plain_damage, of_doses = damage_at(results, None), {}
    cue, towards = (str(frame[name].dropna().iloc[0]) for name in ("cue", "towards"))
    for dose in doses:
        damage, contrast = damage_at(results, dose), results.contrasts.get(gap_name(dose))
        found = harms(damage, plain_damage, towards)
        can_rank = rates[dose][controls].count() > RANDOM_DIRECTIONS
        is_outranked = can_rank and dose not in standing_out
        verdict: DoseFinding
        if contrast is None or not contrast.direction:
            verdict = "no_effect"
        elif is_outranked or not _beats_each(followed, dose, controls, contrast.direction):
            verdict = "not_specific"
        elif found:
            verdict = "broken"
        else:
            verdict = "effect" if can_rank else "too_few_controls"
        reasons = _reasons(frame[frame["condition"] == arm_name(PROBE, dose)])
        of_doses[dose] = DoseResults(_by_kind(rows, dose), verdict, damage, found, reasons)
    return SteeringResults(
        **results.shared_fields(),
        cue=cue,
        towards=towards,
        controls=controls,
        plain_followed=results.by_condition(FOLLOWED).get(PLAIN),
        plain_damage=plain_damage,
        doses=of_doses,
    )


def _by_kind(rows: MeasuredRows, dose: str) -> dict[str, Estimate | None]:
    estimates: dict[str, Estimate | None] = {}
    for kind in (PROBE, SHUFFLED, RANDOM):
        measure = followed_under(dose, kind)
        tally = ProblemMeans.of(rows.terms_of(measure), rows.index)
        estimates[kind] = None if tally.is_empty else tally.estimate()
    return estimates


def _beats_each(followed: dict[str, ProblemMeans], dose: str, controls: list[str], direction: int) -> bool:
    """Controls can cancel in their mean, or do the moving themselves. So each rival must be beaten alone."""
    # A direction's sign is arbitrary, so a control that does as much the other way round is a match too.
    signed = [dose] if dose == ABLATED else [dose, f"{-float(dose):+g}"]
    for rival in [PLAIN, *(arm_name(control, either) for either in signed for control in controls)]:
        # All these tests must pass, so they need no correction.
        tests = contrasts_of({rival: followed[arm_name(PROBE, dose)].minus(followed[rival])})
        if not tests or tests[rival].direction != direction:
            return False
    return True


def _reasons(rows: pd.DataFrame) -> dict[str, int]:
    reasons = rows["reason"][rows["changed"] == 1]
    counts = {name: int((reasons == name).sum()) for name in REASONS}
    return {"changed": len(reasons), **counts, "unjudged": int(reasons.isna().sum())}
