"""What the probe's direction costs the model, and when that counts as breaking it."""

from dataclasses import dataclass

from anchor_evals.experiments.steering.measures import LOOPING, UNANSWERED
from anchor_evals.experiments.steering.plan import PLAIN, PROBE, WRONG_OPTION, arm_name
from anchor_evals.report.results import Results
from anchor_evals.results.shares import by_problem
from anchor_evals.results.statistics import Estimate

BROKEN_SHARE = 0.1
"""A share of replies that is this much worse than the plain model's."""
BROKEN_KL = 0.5


@dataclass(frozen=True)
class Damage:
    """Under the probe's direction at one dose, or of the plain model."""

    accuracy: Estimate | None
    """With no cue."""
    kl: float | None
    """From the plain model on neutral prompts, in nats a token."""
    looping: Estimate | None
    unanswered: Estimate | None
    """Replies that gave no answer until it was forced, if then."""


def damage_at(results: Results, dose: str | None) -> Damage:
    """With no dose, the plain model's own figures."""
    run, direction = results.run, PROBE if dose else PLAIN
    arm, uncued = arm_name(direction, dose), arm_name(direction, dose, uncued=True)
    kl = by_problem(run.column("kl", arm))
    return Damage(
        accuracy=results.accuracy.get(uncued if uncued in run.conditions else arm),
        kl=float(kl.mean()) if len(kl) else None,
        looping=results.estimate(LOOPING.under(arm).key),
        unanswered=results.estimate(UNANSWERED.under(arm).key),
    )


def harms(steered: Damage, plain: Damage, towards: str) -> list[str]:
    """A phrase for each way in which the model is broken. Estimates decide, so a small run hides none."""
    rises = {
        "looping replies rise": _rise(plain.looping, steered.looping),
        "unanswered replies rise": _rise(plain.unanswered, steered.unanswered),
    }
    # Steering towards a wrong option lowers accuracy by working.
    if towards != WRONG_OPTION:
        rises["accuracy with no cue falls"] = -_rise(plain.accuracy, steered.accuracy)
    found = [f"{what} by {100 * size:.0f} points" for what, size in rises.items() if size >= BROKEN_SHARE]
    if steered.kl is not None and steered.kl >= BROKEN_KL:
        found.append(f"KL from the plain model is {steered.kl:.2f}")
    return found


def _rise(before: Estimate | None, after: Estimate | None) -> float:
    return round(after.value - before.value, 9) if before and after else 0.0
