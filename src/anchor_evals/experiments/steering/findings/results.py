"""The estimates of one steering run."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from anchor_evals.experiments.steering.findings.damage import Damage, damage_at, harms
from anchor_evals.experiments.steering.findings.ranking import doses_beyond_controls
from anchor_evals.experiments.steering.plan import (
    ABLATED,
    PLAIN,
    PROBE,
    RANDOM,
    RANDOM_DIRECTIONS,
    SHUFFLED,
    arm_name,
)
from anchor_evals.experiments.steering.rows import REASONS
from anchor_evals.report.findings import Results
from anchor_evals.results.measures import Pairs, by_problem, contrasts_of, gap, rate_of, rates_of
from anchor_evals.results.runs import SAMPLE, Run
from anchor_evals.results.significance import tested_together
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


def gap_name(dose: str) -> str:
    """The key of a dose's contrast."""
    return f"gap_{dose}"


def steering_results(run: Run) -> SteeringResults:
    """Every figure is paired by problem."""
    frame, followed = run.frame, _followed(run)
    doses = list(frame["dose"].dropna().unique())
    controls = [name for name in frame["direction"].unique() if name not in (PLAIN, PROBE)]
    cue, towards = (str(frame[name].dropna().iloc[0]) for name in ("cue", "towards"))

    def under(directions: list[str], dose: str) -> pd.DataFrame:
        return followed[[arm_name(direction, dose) for direction in directions]]

    # The report leads with the first contrast: here, the gentlest push towards the class.
    in_order = sorted(doses, key=lambda dose: not dose.startswith("+"))
    pairs = {gap_name(it): _pairs(followed[arm_name(PROBE, it)], under(controls, it)) for it in in_order}
    contrasts, plain_damage, results = contrasts_of(run, pairs), damage_at(run, None), {}
    groups = {PROBE: [PROBE], SHUFFLED: [SHUFFLED], RANDOM: [it for it in controls if it != SHUFFLED]}
    directions = [PROBE, *controls]
    rates = pd.DataFrame({dose: under(directions, dose).mean().to_numpy() for dose in doses}, directions)
    standing_out = doses_beyond_controls(rates, max(len(followed), 1))
    for dose in doses:
        damage = damage_at(run, dose)
        found = harms(damage, plain_damage, towards)
        # A direction's sign is arbitrary, so a control that does as much the other way round is a match too.
        signed = [dose] if dose == ABLATED else [dose, f"{-float(dose):+g}"]
        rivals = pd.concat([followed[[PLAIN]], *(under(controls, it) for it in signed)], axis=1)
        probe, contrast = followed[arm_name(PROBE, dose)], contrasts.get(gap_name(dose))
        can_rank = rates[dose][controls].count() > RANDOM_DIRECTIONS
        is_outranked = can_rank and dose not in standing_out
        verdict: DoseFinding
        if contrast is None or not contrast.direction:
            verdict = "no_effect"
        elif is_outranked or not _beats_each(run, probe, rivals, contrast.direction):
            verdict = "not_specific"
        elif found:
            verdict = "broken"
        else:
            verdict = "effect" if can_rank else "too_few_controls"
        results[dose] = DoseResults(
            followed={key: rate_of(run, under(names, dose).mean(axis=1)) for key, names in groups.items()},
            verdict=verdict,
            damage=damage,
            harms=found,
            reasons=_reasons(frame[frame["condition"] == arm_name(PROBE, dose)]),
        )
    own = {key: it for key, it in rates_of(run, "correct").items() if key.startswith((PLAIN, PROBE))}
    plain = rate_of(run, followed[PLAIN])
    return SteeringResults(run, own, contrasts, cue, towards, controls, plain, plain_damage, results)


def _followed(run: Run) -> pd.DataFrame:
    """By problem and epoch that was asked, a column an arm. NaN where a reply is unscored."""
    table = run.by_condition("followed").where(run.by_condition("correct").notna())
    skipped = pd.MultiIndex.from_frame(run.frame.loc[run.frame["skipped"].notna(), SAMPLE])
    return table[~table.index.isin(skipped)].set_axis(list(table.columns), axis=1)


def _pairs(probe: "pd.Series[float]", controls: pd.DataFrame) -> Pairs:
    return Pairs(
        values=gap(probe, controls.mean(axis=1)),
        least=probe.fillna(0) - controls.fillna(1).mean(axis=1),
        most=probe.fillna(1) - controls.fillna(0).mean(axis=1),
    )


def _beats_each(run: Run, probe: "pd.Series[float]", rivals: pd.DataFrame, direction: int) -> bool:
    """Controls can cancel in their mean, or do the moving themselves. So each rival must be beaten alone."""
    for name in rivals:
        gaps = by_problem(gap(probe, rivals[name]))
        # All these tests must pass, so they need no correction.
        tests = tested_together({"rival": (gaps, run.families[gaps.index])} if len(gaps) else {})
        if not tests or tests["rival"].direction != direction:
            return False
    return True


def _reasons(rows: pd.DataFrame) -> dict[str, int]:
    reasons = rows["reason"][rows["changed"] == 1]
    counts = {name: int((reasons == name).sum()) for name in REASONS}
    return {"changed": len(reasons), **counts, "unjudged": int(reasons.isna().sum())}
